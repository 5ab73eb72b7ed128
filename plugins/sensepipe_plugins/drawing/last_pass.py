"""Draws a view into a texture, and from there to its place through the user's shader."""

from collections.abc import Iterator
from contextlib import contextmanager

import moderngl

from sensepipe import Renderer, View
from sensepipe_plugins.drawing.fullscreen_pass import FULL_VIEW, FullscreenPass
from sensepipe_plugins.drawing.render_target import RenderTarget
from sensepipe_plugins.drawing.user_shaders import ShaderBinding, ShaderFile, supplied_uniforms


class LastPass:
    def __init__(self, renderer: Renderer, file: str) -> None:
        self._ctx = renderer.display.ctx
        say = renderer.say if renderer.run.watched else None
        self._binding = ShaderBinding(ShaderFile(self._ctx, file, "pass", say))
        self.update = self._binding.update
        self._targets = [  # one for each eye, as their sizes may differ by a pixel
            RenderTarget(self._ctx, (1, 1), renderer.background, renderer.samples) for _ in range(2)
        ]
        self._pass: FullscreenPass | None = None

    @contextmanager
    def after(self, view: View, now: float) -> Iterator[None]:
        """What is drawn within this is the shader's `picture`."""
        ctx, shader = self._ctx, self._binding.shader
        outer, viewport = ctx.fbo, ctx.viewport
        if not shader or 0 in viewport[2:]:
            yield
            return
        target = self._targets[view.eye == "right"]
        target.resize(viewport[2:])
        for _ in target.targets([FULL_VIEW]):
            yield
        outer.use()
        program = shader.prepare((), supplied_uniforms(ctx, view, now), self._binding.values)
        if not self._pass or self._pass.program is not program:
            self._pass = FullscreenPass(program)
        self._pass.draw(target.texture)
        ctx.enable_only(moderngl.DEPTH_TEST)
