"""Draws scenes. Every renderer that shows a `Scene` does so through this."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import moderngl

from sensepipe import Scene, View
from sensepipe.geometry import Floats
from sensepipe_plugins.render.programs import program, set_uniforms
from sensepipe_plugins.render.shadows import Shadows
from sensepipe_plugins.render.stage import Placed, Stage, Store

if TYPE_CHECKING:
    from sensepipe_plugins.render.signs import Signs


class Painter:
    """For a number of `sources` of scenes. `say` tells the user of missing textures."""

    def __init__(self, ctx: moderngl.Context, sources: int, say: Callable[[str], None]) -> None:
        self._ctx = ctx
        self._shadows = Shadows(ctx)
        self._plain = program(ctx, "model", "model")
        self._textured = program(ctx, "model", "model", "TEXTURED")
        store = Store(ctx, say)
        self._stages = [Stage(store) for _ in range(sources)]

    def draw(self, scenes: Sequence[Scene | None], view: View, lit_background: bool) -> None:
        """`lit_background` is whether a shadow would show on the background."""
        changes = [stage.show(scene) for stage, scene in zip(self._stages, scenes, strict=True)]
        models = [model for stage in self._stages for model in stage.models]
        if any(changes):
            self._shadows.cast([(m.upload, m.matrix) for m in models if m.casts_shadow])
        if lit_background:
            self._shadows.darken_tabletop(view)
        room_to_clip, eye = view.projection @ view.view, -view.view[:3, :3].T @ view.view[:3, 3]
        for shader in (self._plain, self._textured):
            set_uniforms(shader, room_to_clip=room_to_clip, eye=eye, **self._shadows.bind())
        for model in models:
            if model.opacity >= 1:
                self._draw_model(model, eye)
        for marks in (marks for stage in self._stages for marks in stage.marks):
            marks.draw(room_to_clip)
        if translucent := [model for model in models if model.opacity < 1]:
            self._draw_translucent(translucent, eye)
        if signs := [sign for stage in self._stages for sign in stage.signs]:
            self._signs.draw(signs, view)
        self._ctx.enable_only(moderngl.DEPTH_TEST)

    def _draw_translucent(self, models: list[Placed], eye: Floats) -> None:
        target = self._ctx.fbo
        target.depth_mask = False
        for model in sorted(models, key=lambda model: -math.dist(model.matrix[:3, 3], eye)):
            self._draw_model(model, eye, moderngl.BLEND)
        target.depth_mask = True

    def _draw_model(self, model: Placed, eye: Floats, blending: int = 0) -> None:
        upload, matrix, normal_matrix, paint, coat, opacity, _ = model
        (low, high), local_eye = upload.bounds, (eye - matrix[:3, 3]) @ normal_matrix
        from_outside = (local_eye < low).any() or (local_eye > high).any()
        for index, part in enumerate(upload.parts):
            shader = self._plain
            if part.texture and not paint[3] and not coat:
                shader = self._textured
                part.texture.use(0)
            set_uniforms(
                shader, model=matrix, normal_matrix=normal_matrix, paint=paint, opacity=opacity
            )
            culling = moderngl.CULL_FACE if part.closed and from_outside else 0
            self._ctx.enable_only(moderngl.DEPTH_TEST | culling | blending)
            part.draw(shader, coat.buffers[index] if coat else None)

    @cached_property
    def _signs(self) -> "Signs":
        from sensepipe_plugins.render.signs import Signs  # most scenes need no fonts

        return Signs(self._ctx)
