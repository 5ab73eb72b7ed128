"""Draws a scene's points and lines, which are not lit."""

import moderngl
import numpy as np

from sensepipe import Lines, Points, rgb
from sensepipe.geometry import Floats
from sensepipe_plugins.render.programs import set_uniforms


class Marks:
    def __init__(self, program: moderngl.Program, marks: Points | Lines) -> None:
        self._mode, self._size, own = moderngl.LINES, 1.0, None
        if isinstance(marks, Points):
            self._mode, self._size, own = moderngl.POINTS, marks.size, marks.colors
        positions = (marks.positions if isinstance(marks, Points) else marks.ends).reshape(-1, 3)
        rows = np.zeros((len(positions) + 1, 6), np.float32)  # a buffer cannot be empty
        rows[:-1, :3], rows[:-1, 3:] = positions, rgb(marks.color) if own is None else own / 255
        self._count = len(positions)
        self._buffer = program.ctx.buffer(rows.tobytes())
        self._array = program.ctx.vertex_array(
            program, [(self._buffer, "3f 3f", "position", "color")]
        )

    def draw(self, room_to_clip: Floats) -> None:
        set_uniforms(self._array.program, room_to_clip=room_to_clip, point_size=self._size)
        self._array.ctx.enable_only(moderngl.DEPTH_TEST | moderngl.PROGRAM_POINT_SIZE)
        self._array.render(self._mode, self._count)

    def release(self) -> None:
        self._array.release()
        self._buffer.release()
