"""Frames that are drawn aside, and reach their window through a shader."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import moderngl
import numpy as np

from sensepipe import Display, Frame, Renderer, View
from sensepipe_plugins.render.canvas import Canvas
from sensepipe_plugins.render.options import Shading
from sensepipe_plugins.render.programs import program, set_uniforms
from sensepipe_plugins.render.wrappers import Wrapper

WHOLE = View(view=np.eye(4), projection=np.eye(4))


class Pass:
    """Fills the viewport from a texture."""

    def __init__(self, ctx: moderngl.Context, shader: str | Path) -> None:
        self.program = program(ctx, "cover", shader)
        self._triangle = ctx.vertex_array(self.program, [])

    def draw(self, picture: moderngl.Texture) -> None:
        picture.use(0)
        self.program.ctx.enable_only(moderngl.NOTHING)
        self._triangle.render(vertices=3)


class Shaded(Wrapper):
    def __init__(
        self, window: Display, renderer: Renderer, shader: Path, plan: Callable[[int, int], Shading]
    ) -> None:
        super().__init__(window)
        self._plan, self._planned_for = plan, (0, 0)
        self._shading = Shading((2, 2), {})
        self._pass = Pass(self.ctx, shader)
        self._canvas = Canvas(self.ctx, self._shading.size, renderer.background, renderer.samples)

    def begin(self) -> Frame:
        frame = super().begin()
        if frame.size != self._planned_for:
            self._shading, self._planned_for = self._plan(*frame.size), frame.size
            self._canvas.resize(self._shading.size)
            set_uniforms(self._pass.program, **self._shading.uniforms)
        return frame

    def targets(self, views: Sequence[View]) -> Iterator[View]:
        yield from self._canvas.targets(views)
        if view_uniforms := self._shading.view_uniforms:
            set_uniforms(self._pass.program, **view_uniforms(views))
        for _ in super().targets([WHOLE]):
            self._pass.draw(self._canvas.texture)
