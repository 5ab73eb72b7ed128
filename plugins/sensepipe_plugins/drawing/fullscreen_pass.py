"""A fragment shader run over the whole viewport, by one triangle that covers it."""

import moderngl
import numpy as np

from sensepipe import View

FULL_VIEW = View(view=np.eye(4), projection=np.eye(4))


class FullscreenPass:
    """Fills the viewport from a texture. The program's vertex shader is `cover`."""

    def __init__(self, program: moderngl.Program) -> None:
        self.program = program
        self._triangle = program.ctx.vertex_array(program, [])

    def draw(self, picture: moderngl.Texture) -> None:
        picture.use(0)
        self.program.ctx.enable_only(moderngl.NOTHING)
        self._triangle.render(vertices=3)
