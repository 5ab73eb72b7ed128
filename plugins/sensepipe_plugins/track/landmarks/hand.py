"""MediaPipe's palm detector, and 21 landmarks for each hand, in the order of `HAND_JOINTS`."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from sensepipe.geometry import Floats
from sensepipe_plugins.track.landmarks.crops import Crop, Pixels, angle_of
from sensepipe_plugins.track.landmarks.detector import Detection, Detector
from sensepipe_plugins.track.landmarks.network import Network

HAND_MODELS = ("palm_detection_full", "hand_landmark_full")
_DEPTH_GAIN = 2.5
"""The model gives depths this many times too small."""
_STEADY = [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18]
"""The landmarks that frame the next crop: all but the ends of the fingers."""


class HandLandmarks(NamedTuple):
    """One hand, with a row for each joint."""

    points: Floats
    """u and v in the picture, and how far behind the wrist, in the same pixels."""
    world: Floats
    """In metres from the hand's middle: to the right, down and away, as seen along the view."""
    rightness: float
    """The chance that it is the person's right hand."""
    score: float
    crop: Crop

    @property
    def trait(self) -> float:
        return self.rightness


class HandModel:
    """The `LandmarkModel` for hands. Its crops have the margins that it was trained on."""

    confirm_score, keep_score = 0.8, 0.5
    top_speed = 8.0

    def __init__(self, models: Mapping[str, bytes]) -> None:
        self._detector = Detector(models, "palm_detection_full")
        self._network = Network(models["hand_landmark_full"])

    def propose(self, pixels: Pixels, view: Crop) -> list[Crop]:
        return [_crop_about(palm) for palm in self._detector.detect(pixels, view)]

    def read(self, pixels: Pixels, crop: Crop) -> HandLandmarks:
        rows, flag, handedness, world = self._network.run(pixels, crop)
        points = crop.to_picture(rows.reshape(-1, 3), self._network.side)
        points[:, 2] *= _DEPTH_GAIN
        knuckles = (points[5] + 2 * points[9] + points[13]) / 4
        upright = angle_of(points[0], knuckles) + math.pi / 2
        return HandLandmarks(
            points=points,
            world=crop.unturned(world.reshape(-1, 3)),
            # MediaPipe calls this the chance of "Left", as it takes every picture to be mirrored.
            rightness=float(handedness[0]),
            score=float(flag[0]),
            crop=Crop.around(points[_STEADY], upright, 2.0).shifted(0, -0.05),
        )


def _crop_about(palm: Detection) -> Crop:
    wrist, _, middle_knuckle = palm.keypoints[:3]
    u, v = palm.center.tolist()
    upright = angle_of(wrist, middle_knuckle) + math.pi / 2
    return Crop(u, v, palm.size, upright).shifted(0, -0.5)._replace(size=2.6 * palm.size)
