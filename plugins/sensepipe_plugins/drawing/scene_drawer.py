"""Draws scenes. Every renderer that shows a `Scene` does so through this."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

import moderngl
import numpy as np

from sensepipe import Scene, View
from sensepipe.geometry import Floats
from sensepipe_plugins.drawing.batches import Batch, union
from sensepipe_plugins.drawing.lighting import MAX_LIGHTS, Lighting
from sensepipe_plugins.drawing.lights import is_seen_by
from sensepipe_plugins.drawing.mesh_cache import MeshCache
from sensepipe_plugins.drawing.mesh_drawer import MeshDrawer
from sensepipe_plugins.drawing.model_shaders import ModelShader, ModelShaders
from sensepipe_plugins.drawing.programs import program
from sensepipe_plugins.drawing.rigged_batch import RiggedBatch
from sensepipe_plugins.drawing.scene_layer import SceneLayer
from sensepipe_plugins.drawing.user_shaders import supplied_uniforms

if TYPE_CHECKING:
    from sensepipe_plugins.drawing.billboards import BillboardDrawer

T = TypeVar("T")


class SceneDrawer:
    """For a number of `sources` of scenes. `say` tells the user of what cannot be shown.

    With `follows_files`, a new scene loads again any mesh or environment whose file has been saved.
    """

    def __init__(
        self, ctx: moderngl.Context, sources: int, say: Callable[[str], None], follows_files: bool
    ) -> None:
        self._ctx, self._say, self._follows_files = ctx, say, follows_files
        self._meshes, self._mesh_drawer = MeshCache(ctx, say), MeshDrawer(ctx)
        self._lighting = Lighting(ctx, say)
        primitive = program(ctx, "primitive", "primitive")
        shaders = ModelShaders(ctx, say if follows_files else None)
        self._layers = [SceneLayer(self._meshes, shaders, primitive) for _ in range(sources)]
        self._batches: list[Batch] = []
        self._animated: list[RiggedBatch] = []
        self._shaders: list[ModelShader] = []
        self._posed_at = math.nan
        self._is_shaded_per_pixel = self._has_reported_mono = False

    def draw(
        self,
        scenes: Sequence[Scene | None],
        view: View,
        lit_background: bool,
        now: float,
        waits: bool,
    ) -> None:
        """`lit_background` is whether a shadow would show on the background.

        `now` is when the frame will be seen. `waits` is whether the clock stands still meanwhile,
        so that the frame can wait to be exact.
        """
        if any(scene is not layer.scene for layer, scene in zip(self._layers, scenes, strict=True)):
            self._light(self._show(scenes) + self._advance(now))
        elif self._animated and now != self._posed_at and (changes := self._advance(now)):
            self._light(changes)
        if view.eye is None and now and not view.notice:  # the view of a warm-up is never stereo
            self._report_things_for_one_eye()
        room_to_clip = view.projection @ view.view
        eye = (-view.view[:3, :3].T @ view.view[:3, 3]).astype(np.float32)
        batches = [b for b in self._batches if b.eye is None or is_seen_by(b.eye, view.eye)]
        illumination = self._lighting.bind(view.eye, self._is_shaded_per_pixel)
        if self._shaders:
            for shader in self._shaders:
                shader.update()
            supplied = supplied_uniforms(self._ctx, view, now)
            illumination = illumination._replace(uniforms=illumination.uniforms | supplied)
        self._mesh_drawer.draw_opaque(batches, room_to_clip, eye, illumination)
        for layer in self._layers:
            for primitives in _seen(layer.primitives, layer, view):
                primitives.draw(room_to_clip)
        if lit_background:
            self._lighting.darken_tabletop(view)
        self._lighting.draw_background(view)
        self._mesh_drawer.draw_blended()
        billboards = [each for own in self._layers for each in _seen(own.billboards, own, view)]
        if billboards or "_billboards" in vars(self):  # which frees what has gone
            self._billboards.draw(billboards, view, now, waits)
        self._ctx.enable_only(moderngl.DEPTH_TEST)

    def close(self) -> None:
        """Ends its threads. The rest goes with the context."""
        if "_billboards" in vars(self):
            self._billboards.close()

    def _report_things_for_one_eye(self) -> None:
        for layer in self._layers:
            if layer.eyes and not self._has_reported_mono:
                self._has_reported_mono = True
                name, eye = next(iter(layer.eyes.items()))
                self._say(f'"{name}" is for the {eye} eye, but both see it, as this is not stereo.')

    def _show(self, scenes: Sequence[Scene | None]) -> list[Floats]:
        """This and `_advance` return the extents of the shadows that have changed."""
        layers, changes = self._layers, []
        if self._follows_files:
            self._lighting.environments.unload_saved()
            if saved := self._meshes.saved_files():
                changes = [change for layer in layers for change in layer.show(None)]
                for name in saved:
                    self._meshes.unload(name)
        for layer, scene in zip(layers, scenes, strict=True):
            changes += layer.show(scene)
        self._batches = [batch for layer in layers for batch in layer.batches.values()]
        self._animated = [batch for batch in self._batches if isinstance(batch, RiggedBatch)]
        self._shaders = [batch.shader for batch in self._batches if batch.shader]
        return changes

    def _advance(self, now: float) -> list[Floats]:
        self._posed_at = now
        return [each for batch in self._animated if (each := batch.advance(now)) is not None]

    def _light(self, changes: list[Floats]) -> None:
        layers, lighting, batches = self._layers, self._lighting, self._batches
        lighting.choose(
            [light for layer in layers for light in layer.lights(most_copies=MAX_LIGHTS + 1)],
            [sky for layer in layers for sky in layer.environments.values()],
        )
        casters = [batch for batch in batches if batch.casts_shadow]
        lighting.cast_shadows(self._mesh_drawer, casters, union(changes))
        self._is_shaded_per_pixel = any(b.shadings(lighting.has_lights).per_pixel for b in batches)

    @cached_property
    def _billboards(self) -> "BillboardDrawer":
        # Imported only now, as most scenes need no fonts.
        from sensepipe_plugins.drawing.billboards import BillboardDrawer

        return BillboardDrawer(self._ctx, self._say, self._follows_files)


def _seen(things: dict[str, T], layer: SceneLayer, view: View) -> Iterator[T]:
    return (each for name, each in things.items() if is_seen_by(layer.eyes.get(name), view.eye))
