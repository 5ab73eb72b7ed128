"""MediaPipe's BlazePose: a detector of people, and 33 landmarks for each."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensepipe.geometry import Floats, rotation, rotation_matrix, vec
from sensepipe_plugins.track.landmarks.crops import Crop, Pixels, angle_of
from sensepipe_plugins.track.landmarks.detector import Detector
from sensepipe_plugins.track.landmarks.network import Network, sigmoid

POSE_MODELS = ("pose_detection", "pose_landmark_full")
NOSE = 0
# The model's numbers for the person's own left and right.
EARS, SHOULDERS, ELBOWS, WRISTS = [7, 8], [11, 12], [13, 14], [15, 16]
LITTLE_KNUCKLES, INDEX_KNUCKLES = [17, 18], [19, 20]
HIPS, KNEES, ANKLES = [23, 24], [25, 26], [27, 28]
COUNT = 33
"""Two more landmarks follow these: the middle and the top of a circle about the whole body."""
_CROP_MARGIN = 1.25
_UNLEAN = rotation_matrix(rotation(vec(math.radians(-8), 0, 0)))
"""The model leans people toward the camera by about this much, from in front and from behind."""
_WINDOW = np.arange(-3, 4)
"""The cells of a heatmap, about a landmark, that refine it."""


class PoseLandmarks(NamedTuple):
    """One person, with a row for each landmark."""

    points: Floats
    """u and v, in the picture."""
    world: Floats
    """In metres from between the hips: to the right, down and away, as seen along the view."""
    visibility: Floats
    """The chance that it is in the picture, and not hidden."""
    sharpness: Floats
    """The peak of its heatmap, from 0 to 1, which is low when the model is guessing."""
    score: float
    crop: Crop

    @property
    def trait(self) -> float:
        return math.log(self.crop.size) * 0.7  # nobody comes back twice as large


class PoseModel:
    """The `LandmarkModel` for people.

    Its score comes from the heatmaps too, as the model's own flag takes a table's leg for a person.
    """

    confirm_score, keep_score = 0.58, 0.48
    top_speed = 1.0

    def __init__(self, models: Mapping[str, bytes]) -> None:
        self._detector = Detector(models, "pose_detection")
        self._network = Network(models["pose_landmark_full"])

    def propose(self, pixels: Pixels, view: Crop) -> list[Crop]:
        return [_crop_about(*found.keypoints[:2]) for found in self._detector.detect(pixels, view)]

    def read(self, pixels: Pixels, crop: Crop) -> PoseLandmarks:
        rows, flag, _, heatmaps, world = self._network.run(pixels, crop)
        rows, side = rows.reshape(-1, 5), self._network.side
        refined, peaks = refine(rows[:, :2] / side, heatmaps.reshape(64, 64, -1))
        points = crop.to_picture(refined * side, side)
        return PoseLandmarks(
            points=points[:COUNT],
            world=crop.unturned(world.reshape(-1, 3)[:COUNT] @ _UNLEAN.T),
            visibility=sigmoid(rows[:COUNT, 3:]).min(axis=1),
            sharpness=peaks[:COUNT],
            score=min(float(flag[0]), peaks[[NOSE, *EARS, *SHOULDERS]].mean()),
            crop=_crop_about(points[COUNT], points[COUNT + 1]),
        )


def refine(points: Floats, logits: NDArray[np.float32]) -> tuple[Floats, Floats]:
    """Each point moved to the centroid of its heatmap nearby, if that is clear; and the peak there.

    Points run from 0 to 1 across the heatmaps, which are rows by columns by landmarks.
    """
    side = len(logits)
    cells = np.floor(points * side).astype(int)[:, :, None] + _WINDOW
    (columns, rows), inside = cells.clip(0, side - 1).transpose(1, 0, 2), cells % side == cells
    heat = sigmoid(logits[rows[:, :, None], columns[:, None], np.arange(len(cells))[:, None, None]])
    heat *= inside[:, 1, :, None] & inside[:, 0, None]
    moments = np.column_stack([(heat.sum(1) * columns).sum(1), (heat.sum(2) * rows).sum(1)])
    centroids = moments / np.maximum(heat.sum((1, 2)), 1e-9)[:, None] / side
    peaks = heat.max((1, 2))
    return np.where(peaks[:, None] >= 0.5, centroids, points), peaks


def _crop_about(middle: Floats, top: Floats) -> Crop:
    size = max(2 * _CROP_MARGIN * math.dist(middle, top), 1)
    return Crop(float(middle[0]), float(middle[1]), size, angle_of(middle, top) + math.pi / 2)
