"""Finds the point between the eyes on a known head. Points here are in the camera's frame."""

from typing import Any

import numpy as np

from sensepipe import DepthFrame
from sensepipe.geometry import Floats, unit

_EYES_IN_BOX = (0.5, 0.39)  # of the face detector, across and down
_CROP_REACH, _CROP_PIXELS = 0.17, 88
_FACE_WIDTHS = (0.11, 0.23)


def eyes_by_shape(head: Floats) -> Floats:
    """Where they are on an ordinary head that faces the camera."""
    return head - 0.095 * unit(head)


class EyeFinder:
    """Raises ImportError without OpenCV and its cascades."""

    def __init__(self) -> None:
        import cv2

        self._cv2: Any = cv2
        if not hasattr(cv2, "CascadeClassifier"):
            raise ImportError("this OpenCV has no cascades")
        self._cv2.setNumThreads(1)
        model = self._cv2.data.haarcascades + "haarcascade_frontalface_alt2.xml"
        self._cascade = self._cv2.CascadeClassifier(model)

    def find(self, frame: DepthFrame, head: Floats) -> Floats | None:
        """By colour, near the head only: a whole frame would take twenty times as long."""
        if frame.color is None or frame.color.shape[:2] != frame.depth.shape:
            return None
        cv2, lens, guess = self._cv2, frame.intrinsics, eyes_by_shape(head)
        reach = _CROP_REACH * lens.fx / guess[2]
        left, top = np.maximum(lens.pixel(guess) - reach, 0).astype(int)
        right, bottom = np.maximum(lens.pixel(guess) + reach, 0).astype(int)
        crop, zoom = frame.color[top:bottom, left:right], _CROP_PIXELS / (2 * reach)
        if min(crop.shape[:2]) * zoom < 24:
            return None
        grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)
        small = cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        least, most = (round(width / _CROP_REACH * _CROP_PIXELS / 2) for width in _FACE_WIDTHS)
        boxes = self._cascade.detectMultiScale(small, 1.1, 3, 0, (least, least), (most, most))
        if not len(boxes):
            return None
        box = max(boxes, key=lambda box: box[2]) / zoom
        u, v = box[:2] + box[2:] * _EYES_IN_BOX + (left - 0.5, top - 0.5)
        half = max(1, round(box[2] / 10))
        readings = frame.depth[max(round(v) - half, 0) :, max(round(u) - half, 0) :]
        metres = readings[: 2 * half + 1, : 2 * half + 1] * frame.scale
        metres = metres[abs(metres - guess[2]) < 0.07]  # not a hole, nor a hand
        return lens.point(u, v, float(np.median(metres))) if metres.size else None
