"""Finds a projector as one finds a camera, from points and where they are in its picture.

A point is (x/z, y/z, 1, 1/z) in the depth camera's frame, so that all of its noise is in its last
number. A place is in the picture, in widths from its middle. The 3 by 4 matrix between them has all
eleven degrees of freedom. So it also takes up any keystone, and errors in the camera's own lens.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import null_space

from sensepipe.geometry import Floats
from sensepipe_plugins.calibrate.fitting import Mask

AGREEMENT = 0.01
"""A sample that misses by more widths than this is an outlier, such as a reflection."""
UNTRUSTED_RELIEF = 0.01
"""A depth camera may bend a plane by this share of its distance, so that much is no evidence."""
TRIALS, ROUNDS, TILES = 300, 8, 12
MEDIAN_TO_SIGMA = 1.4826


class Resection(NamedTuple):
    """A projection, and how well the samples decide it."""

    matrix: Floats
    """Its last row is positive in front of the lens."""
    covariance: Floats
    """Of its twelve numbers."""
    agrees: Mask
    error: float
    """The root mean square miss of the samples that agree, in widths."""
    unevenness: float
    """The part of that which neighbours share, as they do a lens's distortion."""

    def uncertainty_at(self, points: Floats) -> Floats:
        """The standard deviation of where each point is drawn, in widths."""
        jacobian = _jacobian(self.matrix, points)
        return np.asarray(np.sqrt(abs((jacobian @ self.covariance * jacobian).sum(axis=(1, 2)))))


def projected(matrix: Floats, points: Floats) -> Floats:
    homogeneous = points @ matrix.T
    return homogeneous[:, :2] / homogeneous[:, 2:]


def plane_through(points: Floats) -> Floats:
    """The three numbers whose product with a ray is the best plane's inverse depth."""
    return np.asarray(np.linalg.lstsq(points[:, :3], points[:, 3])[0], np.float64)


def resect(points: Floats, places: Floats) -> Resection | None:
    """None if no projection suits even a few of the samples."""
    matrix = _ransac(points, places)
    for _ in range(ROUNDS):
        agrees = np.linalg.norm(projected(matrix, points) - places, axis=1) < AGREEMENT
        if agrees.sum() < 50:
            return None
        noise = _Noise(matrix, points[agrees], places[agrees])
        matrix = _gauss_newton_step(matrix, noise)
    points, places = points[agrees], places[agrees]
    matrix = matrix * np.sign(np.median(points @ matrix[2]))
    misses, tiles = projected(matrix, points) - places, _tiles(places)
    means = np.array([misses[tiles == tile].mean(axis=0) for tile in range(tiles.max() + 1)])
    error, unevenness = (float(np.sqrt((m**2).sum(axis=1).mean())) for m in (misses, means[tiles]))
    return Resection(matrix, _covariance(matrix, points, places, tiles), agrees, error, unevenness)


def _ransac(points: Floats, places: Floats) -> Floats:
    """Half of each draw favours points off the plane, or a small box would count as outliers."""
    rng = np.random.default_rng(0)
    relief = abs(points[:, 3] - points[:, :3] @ plane_through(points))
    odds = np.minimum(relief, 0.1 * points[:, 3]) ** 2 + 1e-12
    anywhere = rng.integers(len(points), size=(TRIALS, 4))
    draws = np.hstack([anywhere, rng.choice(len(points), (TRIALS, 4), p=odds / odds.sum())])
    system = _design(points[draws.ravel()], places[draws.ravel()]).reshape(TRIALS, -1, 12)
    candidates = np.linalg.svd(system)[2][:, -1].reshape(-1, 3, 4)
    test_set = rng.integers(len(points), size=3000)
    points, places = points[test_set], places[test_set]

    def cost(matrix: Floats) -> float:
        with np.errstate(all="ignore"):
            squares = ((projected(matrix, points) - places) ** 2).sum(axis=1)
        return float(np.fmin(squares, AGREEMENT**2).sum())

    return np.asarray(min(candidates, key=cost))


def _design(points: Floats, places: Floats) -> Floats:
    """The direct linear transform's two equations for each sample."""
    rows = np.zeros((len(points), 2, 3, 4))
    rows[:, 0, 0] = rows[:, 1, 1] = points
    rows[:, :, 2] = -places[:, :, None] * points[:, None]
    return rows.reshape(-1, 2, 12)


def _jacobian(matrix: Floats, points: Floats) -> Floats:
    """The derivatives of each point's place in the picture, by the matrix's twelve numbers."""
    distances: Floats = points @ matrix[2]
    return _design(points, projected(matrix, points)) / distances[:, None, None]


class _Noise:
    """Misses come from reading the fringes, in any direction, and from depth, along the parallax.

    To ignore the second would draw the projector toward the camera, where depth does not matter.
    """

    def __init__(self, matrix: Floats, points: Floats, places: Floats) -> None:
        landed = projected(matrix, points)
        parallax = (matrix[:2, 3] - landed * matrix[2, 3]) / (points @ matrix[2])[:, None]
        (x, y), size = parallax.T, np.linalg.norm(parallax, axis=1) + 1e-12
        axes = np.stack([x, y, -y, x], axis=1).reshape(-1, 2, 2) / size[:, None, None]
        misses = np.einsum("nij,nj->ni", axes, landed - places)
        along, across = (MEDIAN_TO_SIGMA * np.median(abs(misses), axis=0)) ** 2 + 1e-12
        self.depth_variance = max(along - across, 0) / np.median(size) ** 2
        variances = across + np.outer(self.depth_variance * size**2, [1, 0])
        weights = 1 / (1 + (misses**2 / variances).sum(axis=1, keepdims=True) / 9)  # Cauchy's
        self.whitening: Floats = axes * np.sqrt(weights / variances)[..., None]
        self.residuals: Floats = misses * np.sqrt(weights / variances)
        self.likeliest = points.copy()
        """The points, with the depths that the fringes and the camera together suggest."""
        self.likeliest[:, 3] -= self.depth_variance * size * misses[:, 0] / variances[:, 0]


def _gauss_newton_step(matrix: Floats, noise: _Noise) -> Floats:
    """A better matrix, allowing for errors in both the places and the depths."""
    jacobian = (noise.whitening @ _jacobian(matrix, noise.likeliest)).reshape(-1, 12)
    free = null_space(matrix.reshape(1, 12))  # its scale means nothing
    normal = free.T @ (jacobian.T @ jacobian) @ free
    gradient = noise.residuals.ravel() @ jacobian @ free
    return np.asarray(matrix - (free @ np.linalg.lstsq(normal, gradient)[0]).reshape(3, 4))


def _tiles(places: Floats) -> NDArray[np.intp]:
    cells = ((places - places.min(axis=0)) / (np.ptp(places, axis=0) + 1e-9) * TILES).astype(int)
    return np.unique(cells @ (TILES, 1), return_inverse=True)[1]


def _covariance(matrix: Floats, points: Floats, places: Floats, tiles: NDArray[np.intp]) -> Floats:
    """By a jackknife over tiles of the picture, since neighbours' errors are not independent."""
    noise, trusted = _Noise(matrix, points, places), points.copy()
    relief = points[:, 3] - points[:, :3] @ plane_through(points)
    margin = UNTRUSTED_RELIEF * points[:, 3] + 2 * np.sqrt(noise.depth_variance)
    trusted[:, 3] -= relief.clip(-margin, margin)
    free = null_space(matrix.reshape(1, 12))
    jacobian = noise.whitening @ _jacobian(matrix, trusted) @ free
    parts = [
        (jacobian[tiles == tile].reshape(-1, 11), noise.residuals[tiles == tile].ravel())
        for tile in range(tiles.max() + 1)
    ]
    whole = sum(rows.T @ rows for rows, _ in parts)
    whole = whole + np.eye(11) * 1e-14 * np.trace(whole)
    jumps = np.array([np.linalg.solve(whole - rows.T @ rows, r @ rows) for rows, r in parts])
    return np.asarray(free @ (jumps.T @ jumps + np.linalg.inv(whole)) @ free.T)
