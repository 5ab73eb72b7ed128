"""Finds the point between the eyes on a known head. Points here are in the camera's frame."""

import math

import numpy as np

from sensepipe import DepthFrame
from sensepipe.geometry import Floats, unit
from sensepipe_plugins.track.face_geometry import from_pixels, head_orientation, sightline
from sensepipe_plugins.track.landmarks.crops import Crop
from sensepipe_plugins.track.landmarks.face_mesh import FaceMesh

SEARCH_WIDTH = 0.5
FARTHEST_FROM_GUESS = 0.12
"""In metres across the picture. A face that is farther off is somebody else's."""
READING_REACH, READING_TOLERANCE = 0.015, 0.07


def eyes_by_shape(head: Floats) -> Floats:
    """Where they are on an ordinary head that faces the camera."""
    return head - 0.095 * unit(head)


class EyeFinder:
    """Colour says which way the eyes lie, and depth how far."""

    def __init__(self, mesh: FaceMesh) -> None:
        self._mesh = mesh
        self._last: Floats | None = None

    def find(self, frame: DepthFrame, head: Floats) -> tuple[Floats, Floats] | None:
        """The point and the head's orientation, if colour shows a face on this head."""
        guess = eyes_by_shape(head)
        self._last = self._face_at(frame, guess)
        if self._last is None:
            return None
        points = from_pixels(self._last, frame.intrinsics)
        ray = sightline(points)
        return ray * _depth_near(frame, ray * guess[2]), head_orientation(points)

    def _face_at(self, frame: DepthFrame, guess: Floats) -> Floats | None:
        pixels, lens = frame.color, frame.intrinsics
        if pixels is None:
            return None

        def is_on_head(face: Floats) -> bool:
            eye = sightline(from_pixels(face, lens)) * guess[2]
            return math.dist(eye, guess) < FARTHEST_FROM_GUESS

        face = None if self._last is None else self._mesh.follow(pixels, self._last)
        if face is not None and is_on_head(face):
            return face
        u, v = lens.pixel(guess)
        around = Crop(u, v, SEARCH_WIDTH * lens.fx / guess[2])
        return next(filter(is_on_head, self._mesh.find_in(pixels, around)), None)


def _depth_near(frame: DepthFrame, point: Floats) -> float:
    """The surface's depth about a point or, where there is only a hole or a hand, the point's."""
    center, reach = frame.intrinsics.pixel(point), READING_REACH * frame.intrinsics.fx / point[2]
    (left, top), (right, bottom) = np.rint([center - reach, center + reach + 1]).clip(0).astype(int)
    metres = frame.depth[top:bottom, left:right] * frame.scale
    metres = metres[abs(metres - point[2]) < READING_TOLERANCE]
    return float(np.median(metres) if metres.size else point[2])
