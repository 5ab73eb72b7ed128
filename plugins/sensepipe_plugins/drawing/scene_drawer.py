"""Draws scenes. Every renderer that shows a `Scene` does so through this."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import compress, groupby
from typing import TYPE_CHECKING

import moderngl
import numpy as np

from sensepipe import Scene, View
from sensepipe.geometry import Floats
from sensepipe_plugins.drawing.batches import Batch, union
from sensepipe_plugins.drawing.gpu_mesh import Rows
from sensepipe_plugins.drawing.mesh_cache import MeshCache
from sensepipe_plugins.drawing.programs import program, set_uniforms
from sensepipe_plugins.drawing.scene_layer import SceneLayer
from sensepipe_plugins.drawing.shadows import Shadows

if TYPE_CHECKING:
    from sensepipe_plugins.drawing.billboards import BillboardDrawer

_TRANSLATION = [3, 7, 11]  # among a drawn row's floats


class SceneDrawer:
    """For a number of `sources` of scenes. `say` tells the user of missing textures.

    With `follows_files`, a new scene loads again any mesh whose file has been saved.
    """

    def __init__(
        self, ctx: moderngl.Context, sources: int, say: Callable[[str], None], follows_files: bool
    ) -> None:
        self._ctx, self._say, self._follows_files = ctx, say, follows_files
        self._shadows = Shadows(ctx)
        self._programs: dict[tuple[bool, ...], moderngl.Program] = {}
        self._has_shadows = False
        self._meshes = MeshCache(ctx, say)
        primitive = program(ctx, "primitive", "primitive")
        self._layers = [SceneLayer(self._meshes, primitive) for _ in range(sources)]

    def draw(
        self,
        scenes: Sequence[Scene | None],
        view: View,
        lit_background: bool,
        now: float,
        waits: bool,
    ) -> None:
        """`lit_background` is whether a shadow would show on the background.

        `waits` is whether the clock stands still at `now`, so that the frame can wait to be exact.
        """
        changes = self._show(scenes)
        batches = [batch for layer in self._layers for batch in layer.batches.values()]
        casters = [batch for batch in batches if batch.casts_shadow]
        self._has_shadows = bool(casters)
        if changes and casters:
            self._shadows.cast(casters, union(changes))
        elif changes:
            self._shadows.discard()
        if lit_background and casters:
            self._shadows.darken_tabletop(view)
        room_to_clip = view.projection @ view.view
        planes = _frustum_planes(room_to_clip)
        eye = (-view.view[:3, :3].T @ view.view[:3, 3]).astype(np.float32)
        self._uniforms = {"room_to_clip": room_to_clip, "eye": eye, **self._shadows.bind()}
        for shader in self._programs.values():
            set_uniforms(shader, **self._uniforms)
        translucent = []
        for batch in batches:
            for rows, is_outside in zip(batch.visible(planes, eye), (True, False), strict=True):
                if len(rows) and batch.is_translucent:
                    translucent.append((batch, rows, is_outside))
                elif len(rows):
                    self._draw_rows(batch, rows, is_outside)
        for layer in self._layers:
            for primitives in layer.primitives.values():
                primitives.draw(room_to_clip)
        if translucent:
            self._draw_translucent(translucent, eye)
        billboards = [each for layer in self._layers for each in layer.billboards.values()]
        if billboards or "_billboards" in vars(self):  # which frees what has gone
            self._billboards.draw(billboards, view, now, waits)
        self._ctx.enable_only(moderngl.DEPTH_TEST)

    def _show(self, scenes: Sequence[Scene | None]) -> list[Floats]:
        pairs, changes = list(zip(self._layers, scenes, strict=True)), []
        has_news = any(scene is not layer.scene for layer, scene in pairs)
        if self._follows_files and has_news and (saved := self._meshes.saved_files()):
            changes = [change for layer in self._layers for change in layer.show(None)]
            for name in saved:
                self._meshes.unload(name)
        return changes + [change for layer, scene in pairs for change in layer.show(scene)]

    def _draw_translucent(self, groups: list[tuple[Batch, Rows, bool]], eye: Rows) -> None:
        """From the farthest to the nearest, with neighbours from one batch in one draw."""
        rows = np.concatenate([own for _, own, _ in groups])
        owners = np.repeat(range(len(groups)), [len(own) for _, own, _ in groups])
        order = np.argsort(-np.linalg.norm(rows[:, _TRANSLATION] - eye, axis=1), kind="stable")
        target = self._ctx.fbo
        target.depth_mask = False
        for owner, run in groupby(order.tolist(), owners.item):
            batch, _, is_outside = groups[owner]
            self._draw_rows(batch, rows[list(run)], is_outside, moderngl.BLEND)
        target.depth_mask = True

    def _draw_rows(self, batch: Batch, rows: Rows, is_outside: bool, blending: int = 0) -> None:
        batch.mesh.instances.fill(rows)
        for index, part in enumerate(batch.mesh.parts):
            if texture := part.texture if batch.is_textured else None:
                texture.use(0)
            shader = self._program(texture is not None, batch.is_translucent)
            culling = moderngl.CULL_FACE if part.closed and is_outside else 0
            self._ctx.enable_only(moderngl.DEPTH_TEST | culling | blending)
            part.draw(shader, batch.colors.buffers[index] if batch.colors else None)

    def _program(self, is_textured: bool, is_translucent: bool) -> moderngl.Program:
        """In software, a shader pays for every feature that it has, used or not."""
        if (features := (is_textured, is_translucent, self._has_shadows)) not in self._programs:
            defines = compress(["TEXTURED", "TRANSLUCENT", "SHADOWED"], features)
            self._programs[features] = program(self._ctx, "model", "model", *defines)
            set_uniforms(self._programs[features], **self._uniforms)
        return self._programs[features]

    @cached_property
    def _billboards(self) -> "BillboardDrawer":
        from sensepipe_plugins.drawing.billboards import (
            BillboardDrawer,  # most scenes need no fonts
        )

        return BillboardDrawer(self._ctx, self._say, self._follows_files)


def _frustum_planes(room_to_clip: Floats) -> Rows:
    """What is in view lies on the positive side of all six (Gribb and Hartmann)."""
    sides, depth = room_to_clip[:3], room_to_clip[3]
    return np.concatenate([depth + sides, depth - sides], dtype=np.float32)
