"""Robust fits of a screen, a rigid motion and a floor to samples. Lengths are in metres."""

from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from sensepipe import SensepipeError
from sensepipe.geometry import Floats, unit

T = TypeVar("T")
Mask = NDArray[np.bool_]

OUTLIER_MEDIANS, OUTLIER_METRES, MOST_LEFT_OUT = 4.0, 0.015, 0.25
"""A sample that misses by this many medians, and metres, is left out; up to this share of all."""
FLOOR_TILT, FLOOR_SHARE, FLOOR_THICKNESS = np.radians(60), 0.03, 0.008
"""A floor's greatest tilt from where it is expected, its least share of the readings, and how far
a reading may be from it. That is in inverse metres, in which a depth camera's noise is even."""
MIDDLE = 0.2
"""The radius of a picture's middle, in focal lengths."""
STEEP = np.radians([45, 70])
"""Between these pitches, where a camera looks ceases to tell which way it faces."""


class PoorFit(SensepipeError):
    """Nothing has been written."""


def require_within_tolerance(metres: float, tolerance_mm: float) -> None:
    if not 1000 * metres <= tolerance_mm:
        raise PoorFit(
            f"the fit is too poor: the limit is {tolerance_mm:g} mm. Nothing was written. "
            "Try again, or raise --tolerance."
        )


class Fit(NamedTuple, Generic[T]):
    """A solution, and how well the samples agree with it."""

    answer: T
    error: float
    """The root mean square, of the samples that were kept."""
    left_out: dict[int, float]
    """By how much each missed."""


def _fit_without_outliers(
    solve: Callable[[Mask], tuple[T, Floats]], count: int, fewest: int
) -> Fit[T]:
    """`solve` fits the samples that are flagged, and gives by how much each of them all misses."""
    if count < fewest:
        raise PoorFit(f"there are {count} samples, and it needs at least {fewest}.")
    # Start from the subset that suits most samples, as wild ones would drag a fit of them all.
    rng, size = np.random.default_rng(0), max(fewest - 1, min(count // 2, 8))
    subsets = [np.ones(count, bool)] + [rng.permutation(count) < size for _ in range(40)]
    misses = min((solve(subset)[1] for subset in subsets), key=lambda m: np.quantile(m, 0.7))
    for _ in range(3):
        kept = misses <= max(OUTLIER_MEDIANS * np.median(misses), OUTLIER_METRES)
        answer, misses = solve(kept)
    if kept.sum() < max(fewest, (1 - MOST_LEFT_OUT) * count):
        raise PoorFit(f"only {kept.sum()} of the {count} samples agree with each other.")
    left_out = {int(index): float(misses[index]) for index in np.flatnonzero(~kept)}
    return Fit(answer, float(np.sqrt(np.mean(misses[kept] ** 2))), left_out)


def _spread(points: Floats) -> float:
    """The points' standard deviation across their longest direction, which is 0 for a line."""
    return float(np.sqrt(abs(np.linalg.eigvalsh(np.cov(points.T, bias=True))[-2])))


def _without(values: Floats, fit: Fit[T]) -> Floats:
    return np.delete(values, list(fit.left_out), axis=0)


def fit_screen(marks: Floats, points: Floats, ways: Floats | None) -> Fit[tuple[Floats, float]]:
    """The lower left, lower right and upper left corners, and how unsure the worst of four is.

    `marks` are shares of the picture, across and up. Each lies at its point or, with `ways`, on the
    line from its point that way.
    """
    count = len(marks)
    across = np.tile(np.eye(3), (count, 1, 1))
    if ways is not None:
        ways = ways / np.linalg.norm(ways, axis=1, keepdims=True)
        across -= ways[:, :, None] * ways[:, None]
    weights = np.column_stack([np.ones(count), marks])

    def offsets(plane: Floats) -> Floats:
        return np.asarray(np.einsum("nij,nj->ni", across, weights @ plane - points))

    def solve_affine(kept: Mask) -> tuple[Floats, Floats]:
        system = np.einsum("nk,nij->nikj", weights[kept], across[kept]).reshape(-1, 9)
        wanted = np.einsum("nij,nj->ni", across[kept], points[kept]).ravel()
        plane = np.linalg.lstsq(system, wanted)[0].reshape(3, 3)
        return plane, np.linalg.norm(offsets(plane), axis=1)

    rough = _fit_without_outliers(solve_affine, count, 5 if ways is None else 8)
    origin, right, up = rough.answer
    if _spread(_without(marks, rough)) < 0.1 or np.linalg.norm(np.cross(right, up)) < 0.002:
        raise PoorFit("the samples lie in a line, or at one place. Spread them over the screen.")
    turn = Rotation.align_vectors([unit(right), unit(up)], np.eye(3)[:2])[0]

    def plane_of(numbers: Floats) -> Floats:
        axes = (Rotation.from_rotvec(numbers[3:6]) * turn).as_matrix().T
        return np.vstack([numbers[:3], axes[:2] * numbers[6:, None]])

    start = np.array([*origin, 0, 0, 0, np.linalg.norm(right), np.linalg.norm(up)])
    found = least_squares(
        lambda numbers: _without(offsets(plane_of(numbers)), rough).ravel(), start
    )
    kept = count - len(rough.left_out)
    variance = 2 * found.cost / (kept * (3 if ways is None else 2) - len(start))
    corners = np.array([(1, 0, 0), (1, 1, 0), (1, 0, 1), (1, 1, 1)])
    best = corners @ plane_of(found.x)
    jacobian = np.array([corners @ plane_of(found.x + 1e-6 * e) - best for e in np.eye(8)]) / 1e-6
    covariance = variance * np.linalg.inv(found.jac.T @ found.jac + 1e-9 * np.eye(8))
    uncertainty = float(np.sqrt(np.einsum("aci,ab,bci->c", jacobian, covariance, jacobian).max()))
    return Fit((best[:3], uncertainty), float(np.sqrt(2 * found.cost / kept)), rough.left_out)


def fit_motion(fixed: Floats, moved: Floats) -> Fit[tuple[Rotation, Floats]]:
    """The turn, and then the shift, that take `moved` points to `fixed` ones."""

    def solve(kept: Mask) -> tuple[tuple[Rotation, Floats], Floats]:
        to, start = fixed[kept].mean(axis=0), moved[kept].mean(axis=0)
        u, _, v = np.linalg.svd((fixed[kept] - to).T @ (moved[kept] - start))
        turn = Rotation.from_matrix(u @ np.diag([1, 1, np.sign(np.linalg.det(u @ v))]) @ v)
        shift = to - turn.apply(start)
        return (turn, shift), np.linalg.norm(moved @ turn.as_matrix().T + shift - fixed, axis=1)

    fit = _fit_without_outliers(solve, len(fixed), 5)
    if min(_spread(_without(points, fit)) for points in (fixed, moved)) < max(0.01, 2 * fit.error):
        raise PoorFit("the samples lie in a line, or at one place. Move about in wide circles.")
    return fit


def fit_floor(
    points: Floats, believed_up: Floats, believed_height: float = 0
) -> Fit[tuple[Floats, float, float]]:
    """Of the largest level plane below a camera: its upward normal, its distance, and its share.

    A camera over a table may see more of the floor around it. So one that looks steeply down takes
    the plane in the middle of its picture, if that is nearer to `believed_height`.

    All is in the camera's frame. A plane is n.p = -1, and so is linear in inverse depth.
    """
    if len(points) < 100:
        raise PoorFit("the camera gave too few readings.")
    rays, nearness = points / points[:, 2:], 1 / points[:, 2]
    rng, best = np.random.default_rng(0), np.zeros(len(points), bool)

    def fit(kept: NDArray[np.intp] | Mask) -> tuple[Floats, Mask]:
        plane = np.asarray(np.linalg.lstsq(rays[kept], -nearness[kept])[0], np.float64)
        is_level = plane @ believed_up > np.cos(FLOOR_TILT) * np.linalg.norm(plane)
        return plane, (abs(rays @ plane + nearness) < FLOOR_THICKNESS) & is_level

    def height_error(kept: Mask) -> float:
        return abs(1 / float(np.linalg.norm(fit(kept)[0])) - believed_height)

    heights = points @ believed_up
    for pool in [np.arange(len(points)), np.flatnonzero(heights <= np.quantile(heights, 0.15))]:
        for _ in range(300):
            best = max(best, fit(rng.choice(pool, 3))[1], key=np.count_nonzero)
    middle = np.flatnonzero(np.hypot(*rays[:, :2].T) < MIDDLE)
    if believed_height > 0 and -believed_up[2] > np.sin(STEEP[0]) and len(middle) >= 3:
        planes = (fit(rng.choice(middle, 3))[1] for _ in range(100))
        aimed_at = max(planes, key=lambda near: np.count_nonzero(near[middle]))
        if aimed_at[middle].mean() > 0.5 and best.any():
            best = min(best, aimed_at, key=height_error)
    if best.mean() < FLOOR_SHARE:
        raise PoorFit(
            "no floor or table is in view. Tip the camera down, or clear the view. If it already "
            "looks steeply down, first say so in its settings, as in rotation_deg = [0, 90, 0]."
        )
    for _ in range(6):  # ever thinner, to shed the feet of walls and people
        plane, near = fit(best)
        misses = abs(rays @ plane + nearness)
        best = near & (misses <= max(3 * np.median(misses[best]), 1e-4))
        if best.mean() < FLOOR_SHARE / 2 or _spread(points[best]) < 0.05:
            raise PoorFit("the floor or table in view is too small. Tip the camera down.")
    height = 1 / float(np.linalg.norm(plane))
    error = float(np.sqrt(np.mean(((points[best] @ plane + 1) * height) ** 2)))
    return Fit((plane * height, height, float(best.mean())), error, {})


def levelled(believed: Rotation, up: Floats) -> Rotation:
    """A camera's rotation, corrected so that `up`, in its own frame, points up in the room.

    A floor shows no heading, so the believed one is kept. For most cameras that is the yaw. Near
    straight down, yaw and roll are one turn and noise decides the roll, so the camera is tipped by
    the shortest arc, which does not spin its picture.
    """
    tipped = Rotation.align_vectors([[0, 1, 0]], [believed.apply(up)])[0] * believed
    (x0, y0, z0), (x1, y1, z1) = believed.apply([0, 0, 1]), tipped.apply([0, 0, 1])
    yaw_lost = np.arctan2(x0 * z1 - z0 * x1, x0 * x1 + z0 * z1)
    share = np.interp(np.arcsin(min(max(abs(y0), abs(y1)), 1)), STEEP, [1, 0])
    return Rotation.from_rotvec([0, share * yaw_lost, 0]) * tipped
