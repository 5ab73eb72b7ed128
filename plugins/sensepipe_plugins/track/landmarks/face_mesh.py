"""Finds faces in a picture, and their 468 landmarks. Right and left are the person's own."""

import math
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from sensepipe.geometry import Floats
from sensepipe_plugins.track.landmarks.crops import Crop, Pixels, angle_of
from sensepipe_plugins.track.landmarks.detector import Detection, Detector
from sensepipe_plugins.track.landmarks.network import Network

_NEAR, _FAR = "face_detection_short_range", "face_detection_full_range_sparse"
FACE_MODELS = (_NEAR, _FAR, "face_landmark", "iris_landmark")

RIGHT_EYE, LEFT_EYE = [33, 133], [362, 263]
"""The corners of each, from left to right in the picture."""
EYE_CORNERS = RIGHT_EYE + LEFT_EYE

FACE_MARGIN, EYE_MARGIN = 1.5, 2.3  # as the models were trained
CLOSE_UP = 1.7
"""Times a face's crop: the view in which the short-range detector is at its best."""
CONFIRMING_SCORE = 0.6
MOST_FACES, MOST_PASSES = 6, 3
WELL_CENTERED = 0.05
"""Of a crop's side: how far its place and size may be from those that the face calls for."""


class FaceMesh:
    """Landmarks are rows of u, v and depth, all in pixels. Depth is from within the head."""

    def __init__(self, models: Mapping[str, bytes]) -> None:
        self._models = models
        self._near = Detector(models, _NEAR)
        self._mesh = Network(models["face_landmark"])

    def follow(self, pixels: Pixels, last: Floats) -> Floats | None:
        """The face that is about where these landmarks were, unless it has gone."""
        return self._settled(pixels, crop_around(last))

    def find_all(self, pixels: Pixels) -> list[Floats]:
        """Every face. The full-range detector misses only those that fill the picture."""
        found = self._confirmed(pixels, self._far.detect(pixels))
        new = [
            detection
            for detection in self._near.detect(pixels)
            if not any(_is_within(detection, crop_around(face)) for face in found)
        ]
        return found + self._confirmed(pixels, new)

    def find_in(self, pixels: Pixels, crop: Crop) -> list[Floats]:
        """The faces in a part of the picture that is two or three heads wide."""
        return self._confirmed(pixels, self._near.detect(pixels, crop))

    def pupils(self, pixels: Pixels, face: Floats) -> Floats:
        """The right pupil and the left, as landmarks."""
        side, pupils = self._iris.side, np.empty((2, 3))
        for pupil, eye in zip(pupils, (RIGHT_EYE, LEFT_EYE), strict=True):
            crop = Crop.around(face[eye], angle_of(*face[eye]), EYE_MARGIN)
            square = crop.cut(pixels, side, repeat_edge=True)
            is_mirrored = eye is LEFT_EYE  # the model knows only one eye
            x, y = self._iris.run_on(square[:, ::-1] if is_mirrored else square)[1][:2]
            pupil[:2] = crop.to_picture(np.array([[side - x if is_mirrored else x, y]]), side)
            pupil[2] = face[eye, 2].mean()
        return pupils

    @cached_property
    def _far(self) -> Detector:
        return Detector(self._models, _FAR)

    @cached_property
    def _iris(self) -> Network:
        return Network(self._models["iris_landmark"])

    def _confirmed(self, pixels: Pixels, detections: list[Detection]) -> list[Floats]:
        """A detector is fooled by prints and creases. The mesh, and a closer look, must agree."""
        faces = []
        for detection in detections[:MOST_FACES]:
            u, v = detection.center
            roll = angle_of(*detection.keypoints[:2])
            face = self._settled(pixels, Crop(u, v, FACE_MARGIN * detection.size, roll))
            if face is None:
                continue
            crop = crop_around(face)
            close_up = crop._replace(size=CLOSE_UP * crop.size)
            again = self._near.detect(pixels, close_up, CONFIRMING_SCORE)
            if any(_is_within(each, crop) for each in again):
                faces.append(face)
        return faces

    def _settled(self, pixels: Pixels, crop: Crop) -> Floats | None:
        """The model leans toward the middle of its crop, so a quick face needs another pass."""
        side = self._mesh.side
        for _ in range(MOST_PASSES):
            points, (presence,) = self._mesh.run_on(crop.cut(pixels, side, repeat_edge=True))
            if presence <= 0:
                return None
            face = crop.to_picture(points.reshape(-1, 3), side)
            shown, crop = crop, crop_around(face)
            if math.dist(shown[:3], crop[:3]) < WELL_CENTERED * crop.size:
                break
        return face


def crop_around(face: Floats) -> Crop:
    """The view of a face that the mesh model expects, with the eyes level."""
    return Crop.around(face, angle_of(face[RIGHT_EYE[0]], face[LEFT_EYE[1]]), FACE_MARGIN)


def _is_within(detection: Detection, crop: Crop) -> bool:
    return bool(np.hypot(*(detection.center - (crop.u, crop.v))) < crop.size / 4)
