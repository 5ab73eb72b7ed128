"""The sun's shadows: on the models, and on a real tabletop."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import moderngl
import numpy as np

from sensepipe import View, vec
from sensepipe.geometry import Floats, unit
from sensepipe_plugins.render.programs import program, set_uniforms
from sensepipe_plugins.render.uploads import Upload

TOWARD_SUN = unit(vec(-0.55, 1, 0.3))
TEXTURE_UNIT = 1
_TEXELS = 1024
_LEVEL = 0.9  # the least upward part of a screen's normal, for it to count as a table

_SUN_RIGHT = unit(np.cross(vec(0, 1, 0), TOWARD_SUN))
_SUN_AXES = np.array([_SUN_RIGHT, np.cross(TOWARD_SUN, _SUN_RIGHT), -TOWARD_SUN])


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
        self.cast([])

    def cast(self, casters: Sequence[tuple[Upload, Floats]]) -> None:
        """Look at these meshes, each with its model matrix, from the sun."""
        corners = [
            _SUN_AXES @ (matrix @ [*corner, 1])[:3]
            for upload, matrix in casters
            for corner in product(*upload.bounds.T)
        ] or [np.zeros(3)]
        low, high = np.min(corners, axis=0), np.max(corners, axis=0)
        self._middle, self._reach = (low + high) / 2, 0.52 * max((high - low).max(), 1e-6)
        self._room_to_shadow = np.eye(4)
        self._room_to_shadow[:3] = np.c_[_SUN_AXES, -self._middle] / self._reach
        frame = self._ctx.fbo
        self._target.use()
        self._target.clear(depth=1)
        for upload, matrix in casters:
            set_uniforms(self._depth, model_to_clip=self._room_to_shadow @ matrix)
            for part in upload.parts:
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
        ) @ _SUN_AXES
        patch = square - np.outer((square - origin) @ normal / (TOWARD_SUN @ normal), TOWARD_SUN)
        room_to_clip = view.projection @ view.view
        set_uniforms(
            self._tabletop.program, room_to_clip=room_to_clip, corners=patch.T, **self.bind()
        )
        self._ctx.enable_only(moderngl.BLEND)
        self._tabletop.render(moderngl.TRIANGLE_STRIP, vertices=4)
        self._ctx.enable_only(moderngl.DEPTH_TEST)
