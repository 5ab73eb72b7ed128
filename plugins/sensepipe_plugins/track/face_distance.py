"""How far away a face is, from how large it looks."""

import math
from statistics import median

import numpy as np

from sensepipe.geometry import Floats, vec
from sensepipe_plugins.track.face_geometry import (
    MEAN_EYE_DISTANCE,
    SIZE_IN_EYE_DISTANCES,
    aligned,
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


class DistanceGauge:
    """For one person's face. It takes points as `from_pixels` gives them."""

    def __init__(self, points: Floats, time: float, eye_distance: float | None) -> None:
        self.doubt = 1.0
        """How many times noisier than usual the last measurement was."""
        self._eye_distance = eye_distance
        self._sizes_in_eye_distances: list[float] = []
        self._time, self._sampled_at = time, -math.inf
        rigid = rigid_part(points)
        self._shape = rigid / size_of(rigid)
        self._stretch = EdgeStretch(self._shape, sightline(points))

    def measure(self, points: Floats, time: float) -> Floats:
        """The point between the eyes, in metres in the camera's frame."""
        rigid, ray = rigid_part(points), sightline(points)
        size = size_of(rigid)
        self._compare_shape(shape := rigid / size, abs(time - self._time))
        self._time = time
        ratio = median(self._sizes_in_eye_distances or [SIZE_IN_EYE_DISTANCES])
        metres = ratio * (self._eye_distance or MEAN_EYE_DISTANCE)
        return ray * (metres / size * self._stretch.update(shape, ray, self.doubt**-2))

    def wants_pupils(self, points: Floats, time: float) -> bool:
        """Whether to find them in this frame. A few clear views tie `eye_distance` to the size."""
        return (
            self._eye_distance is not None
            and len(self._sizes_in_eye_distances) < PUPIL_SAMPLES
            and abs(time - self._sampled_at) >= PUPIL_INTERVAL
            and self.doubt == 1
            and _turn_aside(points) < PUPIL_LARGEST_TURN
        )

    def add_pupils(self, points: Floats, pupils: Floats, time: float) -> None:
        self._sizes_in_eye_distances.append(size_of(rigid_part(points)) / math.dist(*pupils))
        self._sampled_at = time

    def _compare_shape(self, shape: Floats, seconds: float) -> None:
        """A skull keeps its shape, so a mesh that does not is guessing, as behind a hand."""
        change = aligned(shape, self._shape) - self._shape
        self.doubt = max(1.0, size_of(change) / USUAL_MISFIT) ** 2
        self._shape = self._shape - change * math.expm1(-seconds / SHAPE_TIME_CONSTANT)


class EdgeStretch:
    """How much larger a face looks for being off the camera's axis.

    A pinhole camera stretches it away from the picture's middle, by the secant of its angle.
    A wide lens's barrel distortion undoes some of that, and a picture that is panned in software
    has none. So the share that is there is fitted, from how the face's proportions change as
    it moves about.
    """

    SIZE_GAIN, ELONGATION_GAIN = 0.6, 0.2
    """How much of a stretch shows in the mesh. The model pulls proportions toward the usual."""
    PRIOR_WEIGHT = 1e-6
    """Of a pinhole camera, which is assumed until the face has moved."""

    def __init__(self, shape: Floats, ray: Floats) -> None:
        self._first_shape, self._first_stretch = shape, _log_secant(ray)
        self._weight = self._covariance = self._variance = 0.0
        self._means = np.zeros((2, 2))

    def update(self, shape: Floats, ray: Floats, weight: float) -> float:
        """The factor by which this view of the face is enlarged."""
        stretch, bearing = _log_secant(ray), 2 * math.atan2(ray[1], ray[0])
        expected = self.ELONGATION_GAIN * stretch * vec(math.cos(bearing), math.sin(bearing))
        first = aligned(self._first_shape, shape)[:, :2]
        (xx, xy), (yx, yy) = np.linalg.solve(first.T @ first, first.T @ shape[:, :2]).tolist()
        sample = np.array([expected, [(xx - yy) / 2, (xy + yx) / 2]])
        # Welford's running regression, of the elongation that is seen on that which is expected.
        self._weight += weight
        surprise = weight * (expected - self._means[0])
        self._means += weight / self._weight * (sample - self._means)
        variance, covariance = ((sample - self._means) @ surprise).tolist()
        self._variance += variance
        self._covariance += covariance
        share = (self._covariance + self.PRIOR_WEIGHT) / (self._variance + self.PRIOR_WEIGHT)
        since_first = min(max(share, 0), 1) * (stretch - self._first_stretch)
        return math.exp(self.SIZE_GAIN * (self._first_stretch + since_first))


def _log_secant(ray: Floats) -> float:
    return math.log(math.hypot(*ray.tolist()))


def _turn_aside(points: Floats) -> float:
    """The angle between where the face points and the lens."""
    x, y, _, _ = turn_from_sightline(points).tolist()
    return 2 * math.asin(min(math.hypot(x, y), 1))
