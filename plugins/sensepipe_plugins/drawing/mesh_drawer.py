"""Draws batches: into a picture, or into a shadow map."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import moderngl
import numpy as np

from sensepipe.geometry import Floats
from sensepipe_plugins.drawing.batches import Batch, Visible
from sensepipe_plugins.drawing.gpu_mesh import Rows
from sensepipe_plugins.drawing.programs import program, set_uniforms
from sensepipe_plugins.drawing.shading import USER, Shading, Variant

_FAR_AWAY = np.array([0, 1e30, 0], np.float32)
_MOST_SORTED_COPIES = 16


class Illumination(NamedTuple):
    """A scene's lighting, as one view's shaders take it."""

    has_lights: bool
    """Whether it is the scene's own."""
    defines: dict[str, tuple[str, ...]]
    """By the name of a vertex shader."""
    uniforms: dict[str, Any]


class _Blended(NamedTuple):
    batch: Batch
    visible: Visible
    shadings: list[Shading]


class MeshDrawer:
    def __init__(self, ctx: moderngl.Context) -> None:
        self._ctx = ctx
        self._programs: dict[tuple[Variant, tuple[str, ...]], moderngl.Program] = {}
        self._ready: dict[Variant, moderngl.Program] = {}
        """Those that have this pass's uniforms."""
        self._blended: list[_Blended] = []
        self._user_shaded: list[_Blended] = []
        """Opaque but for their shaders' alpha, so they are blended and yet hide what is behind."""
        self._eye, self._is_view_mirrored = _FAR_AWAY, False
        self._flags: int | None = None
        """What is enabled, where that is known."""

    def draw_shadows(self, casters: Iterable[Batch], room_to_clip: Floats, planes: Rows) -> None:
        self._begin(room_to_clip, Illumination(False, {}, {}))
        self._is_view_mirrored = False
        for batch in casters:
            for visible in batch.visible(planes, _FAR_AWAY):
                batch.mesh.instances.fill(visible.rows)
                for shading in batch.shadow_shadings:
                    self._draw_part(batch, shading, visible, culls=shading.part.closed)

    def draw_opaque(
        self, batches: Iterable[Batch], room_to_clip: Floats, eye: Rows, light: Illumination
    ) -> None:
        """What must be blended is kept for `draw_blended`."""
        self._eye, planes = eye, frustum_planes(room_to_clip)
        self._blended, self._user_shaded = [], []
        self._begin(room_to_clip, light._replace(uniforms=light.uniforms | {"eye": eye}))
        self._is_view_mirrored = bool(np.linalg.det(room_to_clip) > 0)
        for batch in batches:
            opaque, blended, _ = batch.shadings(light.has_lights)
            for visible in batch.visible(planes, eye):
                if opaque and batch.shader:
                    self._user_shaded.append(_Blended(batch, visible, opaque))
                elif opaque:
                    self._draw_parts(batch, opaque, visible)
                if blended:
                    self._blended += [_Blended(batch, visible, group) for group in blended]

    def draw_blended(self) -> None:
        if self._user_shaded:
            self._draw_sorted(self._user_shaded, writes_depth=True)
        if self._blended:
            self._draw_sorted(self._blended, writes_depth=False)

    def _draw_sorted(self, groups: list[_Blended], writes_depth: bool) -> None:
        """From the farthest to the nearest, with neighbours from one batch in one draw."""
        rows = np.concatenate([group.visible.rows for group in groups])
        owners = np.repeat(range(len(groups)), [len(group.visible.rows) for group in groups])
        offsets = np.concatenate([_middles(group) for group in groups]) - self._eye
        order = np.argsort(-np.linalg.norm(offsets, axis=1), kind="stable")
        target = self._ctx.fbo
        target.depth_mask, self._flags = writes_depth, None
        for owner, indices in groupby(order.tolist(), owners.item):
            (batch, visible, shadings), run = groups[owner], rows[list(indices)]
            part, sorts = shadings[0].part, shadings[0].sorts_triangles(visible.is_outside)
            is_few = sorts and len(visible.rows) <= _MOST_SORTED_COPIES
            for copies in np.split(run, len(run)) if is_few else [run]:
                if is_few:
                    part.sort_triangles(copies[0, :12].reshape(3, 4), self._eye)
                self._draw_parts(batch, shadings, visible._replace(rows=copies), moderngl.BLEND)
        target.depth_mask = True
        groups.clear()

    def _begin(self, room_to_clip: Floats, light: Illumination) -> None:
        self._ready, self._defines, self._flags = {}, light.defines, None
        self._uniforms = light.uniforms | {"room_to_clip": room_to_clip}

    def _draw_parts(
        self, batch: Batch, shadings: Sequence[Shading], visible: Visible, flags: int = 0
    ) -> None:
        batch.mesh.instances.fill(visible.rows)
        for shading in shadings:
            part = shading.part
            culls = (part.closed and visible.is_outside) or not part.material.double_sided
            self._draw_part(batch, shading, visible, culls, flags)

    def _draw_part(
        self, batch: Batch, shading: Shading, visible: Visible, culls: bool, flags: int = 0
    ) -> None:
        if batch.shader and shading.variant.vertex == USER:
            if not (shader := batch.shader.prepare(shading.variant.defines, self._uniforms)):
                return
        else:
            shader = self._ready.get(shading.variant) or self._prepare(shading)
        if shading.uniforms:
            set_uniforms(shader, **shading.uniforms)
        for picture, texture, unit in shading.maps:
            picture.use(texture, unit)
        for table in shading.tables:
            table.use()
        if (flags := flags | (moderngl.CULL_FACE if culls else 0)) != self._flags:
            self._flags = flags
            self._ctx.enable_only(moderngl.DEPTH_TEST | moderngl.PROGRAM_POINT_SIZE | flags)
        if is_mirrored := visible.is_mirrored != self._is_view_mirrored:
            self._ctx.front_face = "cw"
        shading.part.draw(shader, batch.colors.buffers.get(shading.part) if batch.colors else None)
        if is_mirrored:
            self._ctx.front_face = "ccw"

    def _prepare(self, shading: Shading) -> moderngl.Program:
        vertex, fragment, defines = variant = shading.variant
        if (key := (variant, self._defines.get(vertex, ()))) not in self._programs:
            self._programs[key] = program(self._ctx, vertex, fragment, *defines, *key[1])
        shader = self._ready[variant] = self._programs[key]
        set_uniforms(shader, **self._uniforms)
        return shader


def frustum_planes(room_to_clip: Floats) -> Rows:
    """What is in view lies on the positive side of all six (Gribb and Hartmann)."""
    sides, depth = room_to_clip[:3], room_to_clip[3]
    return np.concatenate([depth + sides, depth - sides], dtype=np.float32)


def _middles(group: _Blended) -> Floats:
    is_one = len(group.shadings) == 1
    middle = group.shadings[0].part.middle if is_one else group.batch.mesh.bounds.mean(axis=0)
    return np.asarray(group.visible.rows[:, :12].reshape(-1, 3, 4) @ np.append(middle, 1))
