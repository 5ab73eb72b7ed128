"""How far away a face is, from how large it looks."""

import cmath
import math
from statistics import median

from sensepipe.geometry import Floats
from sensepipe_plugins.track.face_geometry import (
    MEAN_EYE_DISTANCE,
    SIZE_IN_EYE_DISTANCES,
    procrustes_rotation,
    rigid_part,
    sightline,
    size_of,
    turn_from_sightline,
)

SHAPE_TIME_CONSTANT = 0.4
USUAL_MISFIT = 0.012
"""How much a clear face's shape differs from its recent mean, as a share of its size."""
PUPIL_SAMPLES, PUPIL_INTERVAL = 15, 0.2
PUPIL_LARGEST_TURN = math.radians(30)


class DistanceEstimator:
    """Measures one person's distance, from points as `from_pixels` gives them."""

    def __init__(self, points: Floats, time: float, eye_distance: float | None) -> None:
        self.noise_scale = 1.0
        """How many times noisier than usual the last measurement was."""
        self._eye_distance = eye_distance
        self._sizes_in_eye_distances: list[float] = []
        self._time, self._sampled_at = time, -math.inf
        rigid = rigid_part(points)
        self._shape = self._first_shape = rigid / size_of(rigid)
        self._stretch = EdgeStretch(sightline(points))

    def measure(self, points: Floats, time: float) -> Floats:
        """The point between the eyes, in metres in the camera's frame."""
        rigid, ray = rigid_part(points), sightline(points)
        size = size_of(rigid)
        turn = procrustes_rotation(shape := rigid / size, self._shape)
        self._compare_shape(shape @ turn, abs(time - self._time))
        self._time = time
        stretch = self._stretch.update(shape, self._first_shape @ turn.T, ray, self.noise_scale**-2)
        ratio = median(self._sizes_in_eye_distances or [SIZE_IN_EYE_DISTANCES])
        metres = ratio * (self._eye_distance or MEAN_EYE_DISTANCE)
        return ray * (metres / size * stretch)

    def wants_pupils(self, points: Floats, time: float) -> bool:
        """Whether to find them in this frame. A few clear views tie `eye_distance` to the size."""
        return (
            self._eye_distance is not None
            and len(self._sizes_in_eye_distances) < PUPIL_SAMPLES
            and abs(time - self._sampled_at) >= PUPIL_INTERVAL
            and self.noise_scale == 1
            and _turn_aside(points) < PUPIL_LARGEST_TURN
        )

    def add_pupils(self, points: Floats, pupils: Floats, time: float) -> None:
        self._sizes_in_eye_distances.append(size_of(rigid_part(points)) / math.dist(*pupils))
        self._sampled_at = time

    def _compare_shape(self, shape: Floats, seconds: float) -> None:
        """A skull keeps its shape, so a mesh that does not is guessing, as behind a hand."""
        change = shape - self._shape
        self.noise_scale = max(1.0, size_of(change) / USUAL_MISFIT) ** 2
        self._shape = self._shape - change * math.expm1(-seconds / SHAPE_TIME_CONSTANT)


class EdgeStretch:
    """How much larger a face looks for being off the camera's axis.

    A pinhole camera stretches it away from the picture's middle, by the secant of its angle.
    A wide lens's barrel distortion undoes some of that, and a picture that is panned in software
    has none. So the share that is there is fitted, from how the face's proportions change as
    it moves about.
    """

    ACROSS_GAIN, UPWARD_GAIN, ELONGATION_GAIN = 0.75, 0.35, 0.2
    """How much of a stretch shows in the size of the rigid points, which are wider than they are
    tall, and in their proportions, which the model pulls toward the usual."""
    PRIOR_WEIGHT = 1e-6
    """Of a pinhole camera, which is assumed until the face has moved."""

    def __init__(self, ray: Floats) -> None:
        self._first_growth = self._log_growth(ray)
        self._weight = self._covariance = self._variance = 0.0
        self._mean_expected = self._mean_seen = 0j

    def update(self, shape: Floats, first_shape: Floats, ray: Floats, weight: float) -> float:
        """The factor by which this view is enlarged. `first_shape` is turned as `shape` is."""
        bearing = math.atan2(ray[1], ray[0])
        expected = cmath.rect(self.ELONGATION_GAIN * _log_secant(ray), 2 * bearing)
        seen = _elongation(shape) - _elongation(first_shape)
        # Welford's running regression, of the elongation that is seen on that which is expected.
        self._weight += weight
        deviation = weight * (expected - self._mean_expected).conjugate()
        self._mean_expected += weight / self._weight * (expected - self._mean_expected)
        self._mean_seen += weight / self._weight * (seen - self._mean_seen)
        self._variance += (deviation * (expected - self._mean_expected)).real
        self._covariance += (deviation * (seen - self._mean_seen)).real
        share = (self._covariance + self.PRIOR_WEIGHT) / (self._variance + self.PRIOR_WEIGHT)
        since_first = min(max(share, 0), 1) * (self._log_growth(ray) - self._first_growth)
        return math.exp(self._first_growth + since_first)

    def _log_growth(self, ray: Floats) -> float:
        """Under a pinhole camera."""
        across = math.cos(math.atan2(ray[1], ray[0])) ** 2
        return _log_secant(ray) * (self.ACROSS_GAIN * across + self.UPWARD_GAIN * (1 - across))


def _elongation(shape: Floats) -> complex:
    """In the picture. Stretching by 1 + e along a bearing adds about e / 2, at twice that angle."""
    (xx, xy, _), (_, yy, _), _ = (shape.T @ shape).tolist()
    return complex((xx - yy) / 2 / (xx + yy), xy / (xx + yy))


def _log_secant(ray: Floats) -> float:
    return math.log(math.hypot(*ray.tolist()))


def _turn_aside(points: Floats) -> float:
    """The angle between where the face points and the lens."""
    x, y, _, _ = turn_from_sightline(points).tolist()
    return 2 * math.asin(min(math.hypot(x, y), 1))
