"""MediaPipe's single-shot detectors (SSD), which find where to look for landmarks."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from sensepipe.geometry import Floats
from sensepipe_plugins.track.landmarks.crops import Crop, Pixels
from sensepipe_plugins.track.landmarks.network import Network, sigmoid

SAME_OBJECT_OVERLAP = 0.3


class _Layout(NamedTuple):
    darkest: float
    anchors_by_stride: dict[int, int]
    """For each grid's spacing in the model's pixels, how many anchors share a cell."""


_LAYOUTS = {
    "face_detection_short_range": _Layout(-1, {8: 2, 16: 6}),
    "face_detection_full_range_sparse": _Layout(-1, {4: 1}),
    "pose_detection": _Layout(-1, {8: 2, 16: 2, 32: 6}),
    "palm_detection_lite": _Layout(0, {8: 2, 16: 6}),
    "palm_detection_full": _Layout(0, {8: 2, 16: 6}),
}


class Detection(NamedTuple):
    """One thing that was found, in the picture's pixels."""

    score: float
    center: Floats
    size: float
    """The longer side of its box."""
    keypoints: Floats
    """Rows of u and v, whose meaning is the model's own."""


class Detector:
    """One of the detection models, by its name."""

    def __init__(self, models: Mapping[str, bytes], name: str) -> None:
        layout = _LAYOUTS[name]
        self._network = Network(models[name], layout.darkest)
        self._anchors = anchor_centers(self._network.side, layout.anchors_by_stride)

    def detect(
        self, pixels: Pixels, crop: Crop | None = None, least_score: float = 0.5
    ) -> list[Detection]:
        """What is in the picture, or in a part of it, surest first."""
        crop, side = crop or Crop.whole(pixels), self._network.side
        offsets, logits = self._network.run(pixels, crop)
        scores = sigmoid(logits)
        kept = scores >= least_score
        # Each anchor has pairs of numbers: the box's centre, the box's size, then the keypoints.
        pairs = offsets.reshape(len(scores), -1, 2)[kept].astype(np.float64)
        pairs[:, 0] += self._anchors[kept]
        pairs[:, 2:] += self._anchors[kept, None]
        detections = []
        for score, merged in weighted_nms(pairs, scores[kept]):
            points, size = crop.to_picture(merged, side), merged[1].max() * crop.size / side
            detections.append(Detection(score, points[0], float(size), points[2:]))
        return detections


def anchor_centers(side: int, anchors_by_stride: Mapping[int, int]) -> Floats:
    """In the model's pixels and order: grid by grid, then row by row."""
    grids = []
    for stride, count in anchors_by_stride.items():
        steps = np.arange(stride / 2, side, stride)
        grids.append(np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2).repeat(count, 0))
    return np.concatenate(grids)


def weighted_nms(pairs: Floats, scores: Floats) -> list[tuple[float, Floats]]:
    """Non-maximum suppression that averages overlapping boxes by score, which is steadier."""
    low, high = pairs[:, 0] - pairs[:, 1] / 2, pairs[:, 0] + pairs[:, 1] / 2
    areas = pairs[:, 1].prod(axis=1)
    left, merged = np.argsort(-scores), []
    while len(left):
        best = left[0]
        sides = np.minimum(high[left], high[best]) - np.maximum(low[left], low[best])
        shared = sides.clip(0).prod(axis=1)
        is_same = shared > SAME_OBJECT_OVERLAP * (areas[left] + areas[best] - shared)
        is_same[0] = True
        same, left = left[is_same], left[~is_same]
        merged.append((float(scores[best]), np.average(pairs[same], axis=0, weights=scores[same])))
    return merged
