"""Draws a scene's points and lines, which are not lit."""

import moderngl
import numpy as np

from sensepipe import Lines, Points, rgb
from sensepipe.geometry import Floats, rotation_matrix
from sensepipe_plugins.drawing.programs import set_uniforms


class Primitives:
    def __init__(
        self,
        program: moderngl.Program,
        thing: Points | Lines,
        position: Floats,
        orientation: Floats,
    ) -> None:
        self._mode, self._size, own = moderngl.LINES, 1.0, None
        if isinstance(thing, Points):
            self._mode, self._size, own = moderngl.POINTS, thing.size, thing.colors
        points = (thing.positions if isinstance(thing, Points) else thing.ends).reshape(-1, 3)
        rows = np.zeros((len(points) + 1, 6), np.float32)  # a buffer cannot be empty
        rows[:-1, :3], rows[:-1, 3:] = points, rgb(thing.color) if own is None else own / 255
        self._count = len(points) if np.isfinite(position).all() else 0
        self._to_room = np.eye(4)
        self._to_room[:3] = np.c_[rotation_matrix(orientation), position]
        self._buffer = program.ctx.buffer(rows.data)
        self._array = program.ctx.vertex_array(
            program, [(self._buffer, "3f 3f", "position", "color")]
        )

    def draw(self, room_to_clip: Floats) -> None:
        to_clip = room_to_clip @ self._to_room
        set_uniforms(self._array.program, to_clip=to_clip, point_size=self._size)
        self._array.ctx.enable_only(moderngl.DEPTH_TEST | moderngl.PROGRAM_POINT_SIZE)
        self._array.render(self._mode, self._count)

    def release(self) -> None:
        self._array.release()
        self._buffer.release()
