"""The geometry of dragging a thing by its picture on a surface.

Places are in the surface's own frame: x is to the right, y is up the picture, and z is the height
above it, from its middle. The picture of a point is where the line from the eye meets z = 0.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensepipe.geometry import Floats

FINGER_REACH = 0.015
"""A finger this near to a corner of a picture takes hold of it too."""


class Slide(NamedTuple):
    """A turn about the surface's middle, and then a shift, with places as complex numbers."""

    turn: complex = 1
    shift: complex = 0

    def of(self, place: complex) -> complex:
        return self.turn * place + self.shift


def magnification(heights: Floats, eye: Floats) -> Floats:
    """How much faster a point's picture moves than it does. It is bounded, near the eye's level."""
    return np.asarray(eye[2] / np.maximum(eye[2] - heights, 0.1 * eye[2]))


def height_touched(
    vertices: Floats, triangles: NDArray[np.intp], eye: Floats, finger: complex
) -> float | None:
    """That of the nearest point of a mesh whose picture is under a finger. None for a miss."""
    scales, foot = magnification(vertices[:, 2], eye), complex(*eye[:2])
    pictures = foot + (vertices[:, 0] + 1j * vertices[:, 1] - foot) * scales - finger
    corners = pictures[triangles]
    areas = (np.roll(corners, -1, axis=1).conj() * np.roll(corners, 1, axis=1)).imag
    covers = ((areas >= 0).all(axis=1) | (areas <= 0).all(axis=1)) & areas.any(axis=1)
    if covers.any():
        weights = areas[covers] * scales[triangles[covers]]
        heights = (weights * vertices[triangles[covers], 2]).sum(axis=1) / weights.sum(axis=1)
        return float(heights.max())
    nearest = abs(pictures).argmin()
    return float(vertices[nearest, 2]) if abs(pictures[nearest]) < FINGER_REACH else None


class Grip(NamedTuple):
    finger: complex
    held: complex
    """Where the point is that the finger pulls."""
    gain: float
    """How far that moves, for each metre that the finger does."""


class Drag:
    """One thing, while fingers hold it. One moves it, and two or more also turn it."""

    def __init__(self, slide: Slide, vertices: Floats, eye: Floats, half_size: Floats) -> None:
        """`vertices` are where it is now, after `slide`."""
        self.grips: dict[int, Grip] = {}
        self._free = slide
        low, high = vertices.min(axis=0), vertices.max(axis=0)
        middle, radius = (low + high) / 2, (high - low)[:2].max() / 2
        self._middle = (complex(*middle[:2]) - slide.shift) / slide.turn
        # It stays on the surface, and so does the picture of its middle, which leans from the eye.
        room = np.maximum(half_size - radius, 0)
        seen = eye[:2] + (np.outer([-1, 1], half_size) - eye[:2]) / magnification(middle[2], eye)
        self._low = np.minimum(np.maximum(-room, seen[0]), middle[:2])
        self._high = np.maximum(np.minimum(room, seen[1]), middle[:2])

    @property
    def slide(self) -> Slide:
        middle = self._free.of(self._middle)
        kept = complex(*np.clip([middle.real, middle.imag], self._low, self._high))
        return Slide(self._free.turn, self._free.shift + kept - middle)

    def take_hold(self, touch: int, finger: complex, height: float, eye: Floats) -> None:
        gain, foot = 1 / float(magnification(np.array(height), eye)), complex(*eye[:2])
        self._free = self.slide
        self.grips[touch] = Grip(finger, foot + (finger - foot) * gain, gain)

    def follow(self, fingers: Mapping[int, complex]) -> None:
        """By the rigid motion that fits the fingers best. Those that are absent let go."""
        grips = {touch: grip for touch, grip in self.grips.items() if touch in fingers}
        self.grips = {
            touch: Grip(fingers[touch], held + (fingers[touch] - finger) * gain, gain)
            for touch, (finger, held, gain) in grips.items()
        }
        if grips:
            before, after = (
                np.array([g.held for g in each.values()]) for each in (grips, self.grips)
            )
            fit = np.vdot(before - before.mean(), after - after.mean())
            angle = math.atan2(fit.imag, fit.real) if abs(fit) > FINGER_REACH**2 / 2 else 0
            turn = complex(math.cos(angle), math.sin(angle))
            step = Slide(turn, complex(after.mean() - turn * before.mean()))
            self._free = Slide(turn * self._free.turn, step.of(self._free.shift))
