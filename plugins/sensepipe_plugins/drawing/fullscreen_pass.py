"""A fragment shader run over the whole viewport, by one triangle that covers it."""

from pathlib import Path

import moderngl
import numpy as np

from sensepipe import View
from sensepipe_plugins.drawing.programs import program

FULL_VIEW = View(view=np.eye(4), projection=np.eye(4))


class FullscreenPass:
    """Fills the viewport from a texture."""

    def __init__(self, ctx: moderngl.Context, shader: str | Path) -> None:
        self.program = program(ctx, "cover", shader)
        self._triangle = ctx.vertex_array(self.program, [])

    def draw(self, picture: moderngl.Texture) -> None:
        picture.use(0)
        self.program.ctx.enable_only(moderngl.NOTHING)
        self._triangle.render(vertices=3)
