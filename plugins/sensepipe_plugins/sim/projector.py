"""`sim.projector`."""

import math
from collections.abc import Iterator
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from sensepipe import DepthFrame, Filter, In, Out, Photo, Problem, Queue, Vec3, between, vec
from sensepipe.geometry import ZERO, compose, facing, rotation, rotation_matrix

Shift = Annotated[float, between(-3, 3, "widths or heights of the picture")]

AMBIENT, GAIN = 50, 0.7
"""The level of an unlit surface, and how much of the picture's is added to it."""
SHADOW_CELLS, SHADOW_BIAS = 160, 0.04
"""The side of the shadow map, and the metres by which a point must be hidden to be in shadow."""


class SimulatedProjector(Filter):
    """Throws a window's picture on what a depth camera sees, and gives that as the frames' colour.

    Its settings are the truth that `pipe calibrate projector` should find. For several projectors,
    pass the frames through one after another.
    """

    depth: In[DepthFrame]
    """From a camera that is simulated, or recorded."""
    photos: Queue[Photo]
    """The window that it shows."""
    frame: Out[DepthFrame]
    position: Vec3 = vec(0.25, 1.5, 0.3)
    """Of the lens, in the room."""
    look_at: Vec3 = ZERO
    """A point on the lens's axis."""
    roll_deg: Annotated[float, between(-180, 180, "degrees")] = 0
    """From upright, anticlockwise as seen from behind. Looking straight down, upright is -z."""
    throw_ratio: Annotated[float, between(0.1, 20)] = 1.5
    """The distance along the axis, divided by the picture's width there."""
    shift: tuple[Shift, Shift] = (0, 0)
    """How far the picture's middle is right of the axis and above it, in widths and heights."""
    mirrored: bool = False
    """Whether its light comes by a mirror, which swaps left and right."""

    def check_settings(self) -> Iterator[Problem]:
        if not 1e-6 < math.dist(self.position, self.look_at) < 1e4:
            yield Problem("look_at", "must be somewhere other than position, and within sight.")

    def start(self) -> None:
        roll = rotation(vec(0, 0, math.radians(self.roll_deg)))
        self._axes = rotation_matrix(compose(facing(self.look_at - self.position), roll)).T
        self._picture = np.zeros((1, 1, 3), np.uint8)

    def step(self) -> None:
        for photo in self.photos:
            self._picture = photo.pixels
        if frame := self.depth.fresh():
            color = np.full((*frame.depth.shape, 3), AMBIENT, np.uint8)
            color = color if frame.color is None else frame.color
            light = (np.arange(256) * GAIN).astype(np.uint8)[self._light_on(frame)]
            self.frame.send(frame.replace(color=color + np.minimum(light, ~color)))

    def _light_on(self, frame: DepthFrame) -> NDArray[np.uint8]:
        height, width, _ = self._picture.shape
        x, y, z = self._seen_from_lens(frame)
        zoom = self.throw_ratio / np.maximum(-z, 1e-3)
        across = 0.5 + (x * zoom - self.shift[0]) * (-1 if self.mirrored else 1)
        down = 0.5 - (y * zoom * (width / height) - self.shift[1])
        is_in_picture = np.maximum(abs(across - 0.5), abs(down - 0.5)) < 0.5
        is_lit = (frame.depth > 0) & (z < 0) & is_in_picture
        across, down, distance = across[is_lit], down[is_lit], -z[is_lit]
        rows, columns = ((share * SHADOW_CELLS).astype(int) for share in (down, across))
        cells = rows * SHADOW_CELLS + columns
        nearest = np.full((SHADOW_CELLS + 1) ** 2, np.inf, np.float32)
        np.minimum.at(nearest, cells, distance)
        pixels = (down * height).astype(int) * width + (across * width).astype(int)
        thrown = self._picture.reshape(-1, 3).take(pixels, axis=0, mode="clip")
        thrown[distance > nearest[cells] + SHADOW_BIAS] = 0
        light = np.zeros((*frame.depth.shape, 3), np.uint8)
        light[is_lit] = thrown
        return light

    def _seen_from_lens(self, frame: DepthFrame) -> list[NDArray[np.float32]]:
        """Each pixel's point: how far it is right of the lens, above it, and behind it."""
        lens, (rows, columns) = frame.intrinsics, frame.depth.shape
        left = (lens.cx - np.arange(columns, dtype=np.float32)) / lens.fx
        above = (lens.cy - np.arange(rows, dtype=np.float32)[:, None]) / lens.fy
        turn = self._axes @ rotation_matrix(frame.pose.orientation)
        start = self._axes @ (frame.pose.position - self.position)
        metres = frame.depth * np.float32(frame.scale)
        rows_of_matrix = np.column_stack([turn, start]).tolist()
        return [(a * left + (b * above + c)) * metres + d for a, b, c, d in rows_of_matrix]
