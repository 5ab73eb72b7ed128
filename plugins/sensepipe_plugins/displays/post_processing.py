"""Frames that are drawn to a texture, and reach their window through a shader."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from sensepipe import Display, Frame, Renderer, View
from sensepipe.assets import ShaderInterface, load_shader
from sensepipe_plugins.displays.config import Shading
from sensepipe_plugins.displays.decorator import DisplayDecorator
from sensepipe_plugins.drawing.compiling import compile_program, ours, theirs
from sensepipe_plugins.drawing.fullscreen_pass import FULL_VIEW, FullscreenPass
from sensepipe_plugins.drawing.programs import built_in, set_uniforms
from sensepipe_plugins.drawing.render_target import RenderTarget
from sensepipe_plugins.drawing.shader_clock import clock_uniforms


class PostProcessedDisplay(DisplayDecorator):
    """What `open_shaded` gives."""

    def __init__(
        self, window: Display, renderer: Renderer, shader: Path, plan: Callable[[int, int], Shading]
    ) -> None:
        super().__init__(window)
        self._plan, self._planned_for = plan, (0, 0)
        self._shading = Shading((2, 2), {})
        self._seen_at, source = 0.0, load_shader(shader)
        self._has_time = "time" in ShaderInterface(source, "pass").supplied
        vertex = ours(built_in("cover.vert"))
        self._pass = FullscreenPass(compile_program(self.ctx, source, vertex, theirs(source)))
        self._target = RenderTarget(
            self.ctx, self._shading.size, renderer.background, renderer.samples
        )

    def begin(self) -> Frame:
        frame = super().begin()
        if frame.size != self._planned_for:
            self._shading, self._planned_for = self._plan(*frame.size), frame.size
            self._target.resize(self._shading.size)
        self._seen_at = frame.time
        return frame

    def targets(self, views: Sequence[View]) -> Iterator[View]:
        yield from self._target.targets(views)
        values = clock_uniforms(self._seen_at) if self._has_time else {}
        for name, value in self._shading.uniforms.items():
            values[name] = value() if callable(value) else value
        if view_uniforms := self._shading.view_uniforms:
            values |= view_uniforms(views)
        set_uniforms(self._pass.program, **values)
        for _ in super().targets([FULL_VIEW]):
            self._pass.draw(self._target.texture)
