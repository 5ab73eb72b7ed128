"""The sun's shadows: on the models, and on a real tabletop."""

import math
from collections.abc import Sequence
from typing import Any

import moderngl
import numpy as np
from numpy.typing import NDArray

from sensepipe import View, vec
from sensepipe.geometry import Floats, unit
from sensepipe_plugins.drawing.batches import Batch, union
from sensepipe_plugins.drawing.programs import program, set_uniforms

TOWARD_SUN = unit(vec(-0.55, 1, 0.3))
TEXTURE_UNIT = 1
_TEXELS = 1024
_LEVEL = 0.9  # the least upward part of a screen's normal, for it to count as a table

_SUN_RIGHT = unit(np.cross(vec(0, 1, 0), TOWARD_SUN))
SUN_AXES = np.array([_SUN_RIGHT, np.cross(TOWARD_SUN, _SUN_RIGHT), -TOWARD_SUN], np.float32)
_FAR_AWAY = np.array([0, 1e30, 0], np.float32)


class Shadows:
    def __init__(self, ctx: moderngl.Context) -> None:
        self._ctx = ctx
        self._map = ctx.depth_texture((_TEXELS, _TEXELS))
        self._map.compare_func = "<="
        self._map.filter = (moderngl.LINEAR, moderngl.LINEAR)
        self._map.repeat_x = self._map.repeat_y = False
        self._target = ctx.framebuffer(depth_attachment=self._map)
        self._depth = program(ctx, "depth", "depth")
        self._tabletop = ctx.vertex_array(program(ctx, "quad", "tabletop"), [])
        self._middle, self._reach = vec(0, 0, 0), 0.0
        self._room_to_shadow = np.eye(4)

    def discard(self) -> None:
        """Have the next `cast` draw the whole map."""
        self._reach = 0.0

    def cast(self, casters: Sequence[Batch], changed: Floats) -> None:
        """Draw the map again within the extent that has changed, or all of it if it has moved."""
        middle, reach = _fit(union([batch.shadow_extent() for batch in casters]))
        corners = np.array([(0, 0), (_TEXELS, _TEXELS)])
        if reach != self._reach or not np.array_equal(middle, self._middle):
            self._middle, self._reach = middle, reach
            self._room_to_shadow = np.eye(4)
            self._room_to_shadow[:3] = np.c_[SUN_AXES, -middle] / reach
            set_uniforms(self._depth, room_to_clip=self._room_to_shadow)
        else:
            texels = ((changed - middle)[:, :2] / reach + 1) * _TEXELS / 2
            corners = (texels + np.array([[-1], [2]])).clip(0, _TEXELS).astype(int)
        if (corners[0] < corners[1]).all():
            self._draw(casters, corners)

    def _draw(self, casters: Sequence[Batch], corners: NDArray[np.int_]) -> None:
        low, high = (2 * corners / _TEXELS - 1) * self._reach + self._middle[:2]
        sideways = SUN_AXES[:2]
        planes = np.r_[np.c_[sideways, -low], np.c_[-sideways, high]].astype(np.float32)
        frame, region = self._ctx.fbo, (*corners[0].tolist(), *(corners[1] - corners[0]).tolist())
        self._target.scissor = region
        self._target.use()
        self._target.clear(depth=1, viewport=region)
        for batch in casters:
            if len(rows := batch.visible(planes, _FAR_AWAY)[0]):
                batch.mesh.instances.fill(rows)
                for part in batch.mesh.parts:
                    culling = moderngl.CULL_FACE if part.closed else 0
                    self._ctx.enable_only(moderngl.DEPTH_TEST | culling)
                    part.draw(self._depth)
        if frame:
            frame.use()

    def bind(self) -> dict[str, Any]:
        """The uniforms that `light.glsl` needs."""
        self._map.use(TEXTURE_UNIT)
        return {
            "toward_sun": TOWARD_SUN,
            "room_to_shadow": self._room_to_shadow,
            "shadow_texel": 2 * self._reach / _TEXELS,
            "shadow_map": TEXTURE_UNIT,
        }

    def darken_tabletop(self, view: View) -> None:
        """If the picture lies on a table, shade its background. Call this before any model."""
        if view.screen is None:
            return
        origin, right, up = view.screen
        normal = unit(np.cross(right - origin, up - origin))
        if normal[1] < _LEVEL:
            return
        # Only the patch that the sun sees through the shadow map can be in shadow.
        square = (
            self._middle + self._reach * np.array([(-1, -1, 0), (1, -1, 0), (-1, 1, 0)])
        ) @ SUN_AXES
        patch = square - np.outer((square - origin) @ normal / (TOWARD_SUN @ normal), TOWARD_SUN)
        room_to_clip = view.projection @ view.view
        set_uniforms(
            self._tabletop.program, room_to_clip=room_to_clip, corners=patch.T, **self.bind()
        )
        self._ctx.enable_only(moderngl.BLEND)
        self._tabletop.render(moderngl.TRIANGLE_STRIP, vertices=4)
        self._ctx.enable_only(moderngl.DEPTH_TEST)


def _fit(extent: Floats) -> tuple[Floats, float]:
    """The middle and half the side of a cube round an extent.

    Both go by steps, so that the map stays put while things move about inside it.
    """
    low, high = extent if np.isfinite(extent).all() else np.zeros((2, 3))
    reach = 2 ** (math.ceil(8 * math.log2(0.53 * max((high - low).max(), 1e-6))) / 8)
    step = reach / 16
    return np.round((low + high) / 2 / step) * step, reach
