"""Frames that are drawn to a texture, and reach their window through a shader."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from sensepipe import Display, Frame, Renderer, View
from sensepipe_plugins.displays.config import Shading
from sensepipe_plugins.displays.decorator import DisplayDecorator
from sensepipe_plugins.drawing.fullscreen_pass import FULL_VIEW, FullscreenPass
from sensepipe_plugins.drawing.programs import set_uniforms
from sensepipe_plugins.drawing.render_target import RenderTarget


class PostProcessedDisplay(DisplayDecorator):
    """What `open_shaded` gives."""

    def __init__(
        self, window: Display, renderer: Renderer, shader: Path, plan: Callable[[int, int], Shading]
    ) -> None:
        super().__init__(window)
        self._plan, self._planned_for = plan, (0, 0)
        self._shading = Shading((2, 2), {})
        self._pass = FullscreenPass(self.ctx, shader)
        self._target = RenderTarget(
            self.ctx, self._shading.size, renderer.background, renderer.samples
        )

    def begin(self) -> Frame:
        frame = super().begin()
        if frame.size != self._planned_for:
            self._shading, self._planned_for = self._plan(*frame.size), frame.size
            self._target.resize(self._shading.size)
            set_uniforms(self._pass.program, **self._shading.uniforms)
        return frame

    def targets(self, views: Sequence[View]) -> Iterator[View]:
        yield from self._target.targets(views)
        if view_uniforms := self._shading.view_uniforms:
            set_uniforms(self._pass.program, **view_uniforms(views))
        for _ in super().targets([FULL_VIEW]):
            self._pass.draw(self._target.texture)
