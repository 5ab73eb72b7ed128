"""From a camera's footage of the fringes to a projector's settings, or to the reason why not."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter

from sensepipe.geometry import Floats, unit
from sensepipe_plugins.calibrate import fringes
from sensepipe_plugins.calibrate.capture import Footage
from sensepipe_plugins.calibrate.fitting import PoorFit
from sensepipe_plugins.calibrate.resection import Resection, plane_through, projected, resect

FEWEST_SAMPLES, LEAST_COVERAGE, LEAST_AGREEING = 200, 0.25, 0.5
STEADY = 0.015
"""The share of its distance by which a depth may differ over time, or from its neighbours'."""
HEADROOM = 0.15
"""The working volume is the surface, and this many metres in front of it."""
NEAREST_LENSES = 0.02
"""Metres. Wrong depths on a plane are best explained by a projector inside the camera."""
_TOO_FLAT = "Put a box or two in the picture, or heap the sand, and try again."
_TOO_DIM = "Darken the room, turn the projector up, or lay white paper or cloth on the surface."


class Measurement(NamedTuple):
    """A projector that has been found."""

    matrix: Floats
    """3 by 4, from the room to shares of the picture, across and up."""
    distance: float
    """To the surface, along the lens's axis."""
    delay: float
    coverage: float
    """The share of the picture that the camera saw."""
    samples: int
    outliers: int
    error: float
    """The root mean square miss, in pixels."""
    error_metres: float
    uncertainty: float
    """Two standard deviations, in pixels, where the working volume is least sure."""


def measure_projector(footage: Footage, most_uncertainty: float) -> Measurement:
    """Raises PoorFit if the footage cannot place the picture within `most_uncertainty` pixels."""
    depth = _steady_depth(footage.depths).ravel()
    shares, delay = _read_fringes(footage, np.isfinite(depth))
    rays, is_read = footage.rays.reshape(-1, 3), np.isfinite(shares[:, 0] + depth)
    width, height = footage.size.tolist()
    extent = np.array([1, height / width])
    points = np.column_stack([rays, 1 / depth])[is_read]
    fit = resect(points, (shares[is_read] - 0.5) * extent)
    if not fit or fit.agrees.mean() < LEAST_AGREEING:
        raise PoorFit(
            "the patterns were seen, but no one projector explains them. Cover mirrors and shiny "
            "things, and turn off any curved warp in the projector's own menu."
        )
    seen = points[fit.agrees]
    coverage = len(np.unique((10 * shares[is_read][fit.agrees]).astype(int) @ (10, 1))) / 100
    if coverage < LEAST_COVERAGE:
        raise PoorFit(
            f"the picture is covered, or out of view: the camera read only {coverage:.0%} of it. "
            "Clear the way, aim the two at the same place, and lay paper on what is black."
        )
    to_shares = np.array([(1, 0, 0.5), (0, width / height, 0.5), (0, 0, 1)])
    matrix = to_shares @ fit.matrix @ np.linalg.inv(footage.to_room)
    volume = _working_volume(fit, seen, rays, extent)
    uncertainty = 2 * width * float(np.quantile(fit.uncertainty_at(volume), 0.99))
    if np.linalg.norm(lens_position(fit.matrix)) < NEAREST_LENSES:
        uncertainty = np.inf
    # No relief would make a fit much surer than the camera's own distortions allow.
    if not uncertainty <= max(most_uncertainty, 4 * width * fit.unevenness):
        covered = f" Much of the picture is covered, too: the camera read {coverage:.0%} of it."
        raise PoorFit(
            _why_unsure(uncertainty, most_uncertainty, fit, seen, width)
            + covered * (coverage < 0.7)
        )
    distance = np.median(seen @ fit.matrix[2] / seen[:, 3]) / np.linalg.norm(fit.matrix[2, :3])
    counts = len(seen), len(points) - len(seen)
    across, _, forward = fit.matrix[:, :3]
    throw_ratio = np.linalg.norm(np.cross(across, forward)) / (forward @ forward)
    errors = fit.error * width, float(fit.error * distance / throw_ratio)
    return Measurement(matrix, float(distance), delay, coverage, *counts, *errors, uncertainty)


def lens_position(matrix: Floats) -> Floats:
    return np.asarray(np.linalg.lstsq(matrix[:, :3], -matrix[:, 3])[0], np.float64)


def is_mirrored(matrix: Floats) -> bool:
    """Whether the picture reaches the room flipped, as by a mirror or a rear-projection mode."""
    return bool(np.linalg.det(matrix[:, :3]) > 0)


def projector_settings(matrix: Floats, distance: float) -> dict[str, Floats | float]:
    """Those of `project.projector`, by an RQ decomposition. The matrix must not be mirrored."""
    across, upward, forward = matrix[:, :3] / np.linalg.norm(matrix[2, :3])
    up = unit(upward - (upward @ forward) * forward)
    throw_ratio = float(across @ np.cross(forward, up))
    position = lens_position(matrix)
    return {
        "position": position,
        "look_at": position + distance * forward,
        "up": up,
        "throw_ratio": throw_ratio,
        "shift": 0.5 - np.array([across @ forward, upward @ forward]),
        "aspect": float(upward @ up) / throw_ratio,
        "skew": float(across @ up) / throw_ratio,
    }


def _steady_depth(depths: NDArray[np.float32]) -> Floats:
    """Each pixel's mean. It is NaN in holes, where something moved, and in speckles."""
    is_known = depths > 0
    counts = is_known.sum(axis=0)
    if (counts > len(depths) / 2).sum() < FEWEST_SAMPLES:
        raise PoorFit(
            "the camera is covered, or too near or too far: it gives next to no depth. "
            "Clear its view, and keep it at least half a metre from the surface."
        )
    middle = np.minimum(len(depths) - counts + counts // 2, len(depths) - 1)
    median = np.take_along_axis(np.sort(depths, axis=0), middle[None], axis=0)[0]
    tolerance = STEADY * median * np.maximum(median / 1.5, 1)  # far away, noise grows faster
    is_near = is_known & (abs(depths - median) < tolerance)
    ends = np.array_split(np.arange(len(depths)), 5)[::4]
    has_moved = np.any([2 * is_near[end].sum(0) < is_known[end].sum(0) for end in ends], axis=0)
    if has_moved.sum() > 0.25 * (counts > 0).sum():
        raise PoorFit("the camera, or much of what it sees, moved. Keep still and out of its view.")
    mean = (depths * is_near).sum(axis=0, dtype=np.float64) / np.maximum(is_near.sum(axis=0), 1)
    is_steady = (is_near.sum(axis=0) > len(depths) / 3) & ~has_moved
    is_smooth = abs(mean - median_filter(mean, 3)) < tolerance
    return np.where(is_steady & is_smooth, mean, np.nan)


def _read_fringes(footage: Footage, has_depth: NDArray[np.bool_]) -> tuple[Floats, float]:
    """The place in the picture that lights each pixel, and the delay."""
    levels = footage.brightness.reshape(len(footage.times), -1).astype(np.float32)
    levels /= 3
    frames = fringes.exposure_evened(levels)
    delay = fringes.find_delay(footage.times, frames, footage.changes)
    places, amplitudes = fringes.decode(
        *fringes.mean_pictures(footage.times, frames, footage.changes + delay)
    )
    is_read, is_strong = np.isfinite(places[:, 0]), amplitudes > 6 * fringes.FAINTEST
    if is_strong.sum() > FEWEST_SAMPLES and delay > fringes.LONGEST_DELAY + 0.1:
        raise PoorFit(
            f"the camera sees the patterns over {fringes.LONGEST_DELAY:g} s late. Connect the "
            "projector by a cable, and close what else keeps the computer busy."
        )
    if is_strong.sum() > FEWEST_SAMPLES and is_read[is_strong].mean() < 0.2:
        raise PoorFit(
            "the camera saw patterns, but cannot read them. Focus the projector, bring the camera "
            "nearer, and keep everything still."
        )
    if (is_read & has_depth).sum() >= max(FEWEST_SAMPLES, 0.2 * np.count_nonzero(amplitudes)):
        return places, delay
    if is_read.sum() >= 5 * FEWEST_SAMPLES and is_read[has_depth].sum() < FEWEST_SAMPLES:
        raise PoorFit(
            "the camera gives no depth where the picture lands. Lay paper or cloth there."
        )
    if (levels[len(levels) // 2] > 250).mean() > 0.25:
        raise PoorFit("the camera is dazzled. Darken the room, or turn the projector down.")
    raise PoorFit(
        "the patterns are too dim for the camera to see, or the projector is covered. Check that "
        f"the window is on the projector, and its picture in the camera's view. {_TOO_DIM}"
    )


def _working_volume(fit: Resection, seen: Floats, rays: Floats, extent: Floats) -> Floats:
    """What was seen, and the plane through that wherever else the picture is in view; and both
    again, nearer to the camera.
    """
    plane = np.column_stack([rays, rays @ plane_through(seen)])
    plane = plane[(plane[:, 3] > seen[:, 3].min()) & (plane @ fit.matrix[2] > 0)]
    surface = np.vstack([seen, plane[(abs(projected(fit.matrix, plane)) < extent / 2).all(axis=1)]])
    surface = surface[:: max(len(surface) // 5000, 1)]
    raised = surface.copy()
    raised[:, 3] /= np.maximum(1 - HEADROOM * surface[:, 3], 0.75)
    return np.vstack([surface, raised])


def _why_unsure(uncertainty: float, limit: float, fit: Resection, seen: Floats, width: int) -> str:
    on_plane = np.column_stack([seen[:, :3], seen[:, :3] @ plane_through(seen)])
    if uncertainty > width / 10:
        return f"the surface is too flat to tell where the projector is. {_TOO_FLAT}"
    figures = f"the picture could land {uncertainty:.1f} pixels off, and --pixels allows {limit:g}"
    if 2 * width * np.median(fit.uncertainty_at(on_plane)) > limit / 4:
        return f"the patterns are too dim, or too small in the camera's view: {figures}. {_TOO_DIM}"
    return f"the surface is too flat: {figures}. {_TOO_FLAT}"
