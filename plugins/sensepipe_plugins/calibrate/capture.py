"""Paces the fringes, and keeps what a camera saw of them."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensepipe import DepthFrame
from sensepipe.geometry import Floats, rotation_matrix
from sensepipe_plugins.calibrate.fringes import FRINGES, GREY, LONGEST_DELAY, Fringe

HOLD = 0.5
"""Seconds of each pattern. The grey before and after them lasts longer, by the longest delay."""
FEWEST_FRAMES = 5
"""Of each pattern. A slow camera gets longer."""
MOST_PIXELS, DEPTH_EVERY, SHORTEST_GAP = 40_000, 8, 0.02
"""These bound the memory, whatever the camera."""


class Footage(NamedTuple):
    """What a grid of the camera's pixels saw, while the fringes were shown."""

    times: Floats
    brightness: NDArray[np.uint16]
    """For each time, rows by columns of red + green + blue."""
    depths: NDArray[np.float32]
    """In metres, for some of the times; 0 is unknown."""
    rays: Floats
    """Rows by columns of the point that each pixel sees at depth 1, in the camera's frame."""
    to_room: Floats
    """4 by 4, from the camera's frame."""
    changes: Floats
    """When each pattern was first drawn, and when the last gave way to grey."""
    size: NDArray[np.int_]
    """The window's."""


class FringeCapture:
    """The patterns do not wait to be seen. The delay is found afterwards, from the footage."""

    def __init__(self) -> None:
        self._times: list[float] = []
        self._brightness: list[NDArray[np.uint16]] = []
        self._depths: list[NDArray[np.float32]] = []
        self._changes: list[float] = []
        self._due, self._frames_due = math.inf, 0

    def keep(self, frame: DepthFrame) -> None:
        if frame.color is None or (self._times and frame.time - self._times[-1] < SHORTEST_GAP):
            return
        stride = math.ceil(math.sqrt(frame.depth.size / MOST_PIXELS))
        if not self._times:
            self._due = frame.time + HOLD + LONGEST_DELAY
            rows, columns = np.indices(frame.depth.shape)[:, ::stride, ::stride]
            self._rays = frame.intrinsics.point(columns, rows, np.ones(rows.shape))
            self._to_room = np.eye(4)
            self._to_room[:3] = np.c_[rotation_matrix(frame.pose.orientation), frame.pose.position]
        if len(self._times) % DEPTH_EVERY == 0:
            self._depths.append(frame.depth[::stride, ::stride] * np.float32(frame.scale))
        red, green, blue = np.moveaxis(frame.color[::stride, ::stride], -1, 0)
        self._brightness.append(red.astype(np.uint16) + green + blue)
        self._times.append(frame.time)

    def pattern_at(self, now: float) -> Fringe | None:
        """What to draw now. It is None once all have been filmed."""
        if now >= self._due and len(self._times) >= self._frames_due:
            if len(self._changes) > len(FRINGES):
                return None
            self._changes.append(now)
            is_last = len(self._changes) > len(FRINGES)
            self._due = now + HOLD - 0.01 + LONGEST_DELAY * is_last
            self._frames_due = len(self._times) + FEWEST_FRAMES
        return [GREY, *FRINGES, GREY][len(self._changes)]

    def footage(self, size: tuple[int, int]) -> Footage:
        seen = np.array(self._times), np.array(self._brightness), np.array(self._depths)
        return Footage(*seen, self._rays, self._to_room, np.array(self._changes), np.array(size))
