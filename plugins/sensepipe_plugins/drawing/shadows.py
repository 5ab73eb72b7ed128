"""Shadow maps, of suns and spots, and the shadows that they put on a real tabletop."""

import math
from collections.abc import Sequence
from itertools import product

import moderngl
import numpy as np
from numpy.typing import NDArray

from sensepipe import View, vec
from sensepipe.geometry import Floats, frustum, unit, view_matrix
from sensepipe_plugins.drawing.batches import Batch, union
from sensepipe_plugins.drawing.gpu_mesh import Rows
from sensepipe_plugins.drawing.mesh_drawer import MeshDrawer
from sensepipe_plugins.drawing.programs import program, set_uniforms
from sensepipe_plugins.drawing.textures import SHADOW_UNITS

TOWARD_SUN = unit(vec(-0.55, 1, 0.3))
_LEVEL = 0.9  # the least upward part of a screen's normal, for it to count as a table
_WIDEST_CONE = math.radians(75)
_CORNERS = np.array(list(product((0, 1), repeat=3)))


def axes_along(direction: Floats) -> Rows:
    """As rows: right, up, and the direction."""
    right = unit(np.cross(direction, vec(0, 1, 0) if abs(direction[1]) < 0.999 else vec(0, 0, -1)))
    return np.array([right, np.cross(right, direction), direction], np.float32)


SUN_AXES = axes_along(-TOWARD_SUN)
"""Of the sun that a scene without lights has. Batches say along these what has changed."""


class ShadowMap:
    """One light's. Only the part of it that has changed is drawn again."""

    def __init__(self, ctx: moderngl.Context, texels: int) -> None:
        self._ctx, self._texels = ctx, texels
        self.texture = ctx.depth_texture((texels, texels))
        self.texture.compare_func = "<="
        self.texture.filter = (moderngl.LINEAR, moderngl.LINEAR)
        self.texture.repeat_x = self.texture.repeat_y = False
        self._target = ctx.framebuffer(depth_attachment=self.texture)
        self.room_to_shadow = np.zeros((4, 4))
        self.texel = 0.0
        """Its width in the room: for a spot, at a distance of one metre."""

    def cast_sun(
        self, drawer: MeshDrawer, casters: Sequence[Batch], changed: Floats, axes: Rows
    ) -> None:
        extents = [batch.extent_along(axes) for batch in casters]
        middle, reach = _fit(union(extents))
        matrix = np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = axes.astype(np.float64) / reach, -middle / reach
        self.texel = 2 * reach / self._texels
        if (corners := self._move_to(matrix, changed)) is not None:
            (left, bottom), (right, top) = (corners * self.texel - reach + middle[:2]).tolist()
            touched = [
                batch
                for batch, (low, high) in zip(casters, map(np.ndarray.tolist, extents), strict=True)
                if low[0] <= right and high[0] >= left and low[1] <= top and high[1] >= bottom
            ]
            self._draw(drawer, touched, corners)

    def cast_spot(
        self,
        drawer: MeshDrawer,
        casters: Sequence[Batch],
        changed: Floats,
        axes: Rows,
        position: Floats,
        cone: float,
    ) -> None:
        depths = union([batch.extent_along(axes) for batch in casters])[:, 2] - axes[2] @ position
        far = 2.0 ** math.ceil(math.log2(max(1.01 * depths[1], 1e-3)))
        near = 2.0 ** math.floor(math.log2(min(max(0.99 * depths[0], far / 1024), far / 2)))
        side = 1.02 * math.tan(min(cone, _WIDEST_CONE))
        view = view_matrix(axes * np.array([[1], [1], [-1]]), position)
        self.texel = 2 * side / self._texels
        matrix = frustum(-side, side, -side, side, near, far) @ view
        if (corners := self._move_to(matrix, changed)) is not None:
            self._draw(drawer, casters, corners)

    def _move_to(self, matrix: Floats, changed: Floats) -> NDArray[np.int_] | None:
        """Returns the corners of the texels that must be drawn again, if any."""
        corners = np.array([(0, 0), (self._texels, self._texels)])
        if matrix.tobytes() == self.room_to_shadow.tobytes():
            if not np.isfinite(changed).all():
                return None
            box = changed[_CORNERS, range(3)] @ SUN_AXES @ matrix[:, :3].T + matrix[:, 3]
            if (box[:, 3] > 0).all():
                texels = (box[:, :2] / box[:, 3:] + 1) * self._texels / 2
                ends = np.array([texels.min(axis=0) - 1, texels.max(axis=0) + 2])
                corners = ends.clip(0, self._texels).astype(int)
        self.room_to_shadow = matrix
        return corners if (corners[0] < corners[1]).all() else None

    def _draw(
        self, drawer: MeshDrawer, casters: Sequence[Batch], corners: NDArray[np.int_]
    ) -> None:
        low, high = (2 * corners / self._texels - 1)[..., None] * self.room_to_shadow[3]
        sideways = self.room_to_shadow[:2]
        planes = np.concatenate([sideways - low, high - sideways], dtype=np.float32)
        frame, region = self._ctx.fbo, (*corners[0].tolist(), *(corners[1] - corners[0]).tolist())
        self._target.scissor = region
        self._target.use()
        self._target.clear(depth=1, viewport=region)
        drawer.draw_shadows(casters, self.room_to_shadow, planes)
        if frame:
            frame.use()

    def release(self) -> None:
        self._target.release()
        self.texture.release()


class Tabletop:
    """If the picture lies on a table, this shades its background. It comes after what is opaque."""

    def __init__(self, ctx: moderngl.Context) -> None:
        self._ctx = ctx
        self._quad = ctx.vertex_array(program(ctx, "quad", "tabletop"), [])

    def darken(self, view: View, maps: Sequence[ShadowMap]) -> None:
        if view.screen is None:
            return
        origin, right, up = view.screen
        normal = unit(np.cross(right - origin, up - origin))
        if normal[1] < _LEVEL:
            return
        self._ctx.enable_only(moderngl.DEPTH_TEST | moderngl.BLEND)
        self._ctx.depth_func = "<="
        for shadow in maps:
            shadow.texture.use(SHADOW_UNITS[0])
            set_uniforms(
                self._quad.program,
                room_to_clip=view.projection @ view.view,
                corners=_shaded_patch(shadow.room_to_shadow, view.screen, normal).T,
                room_to_shadow=shadow.room_to_shadow,
                shadow_map=SHADOW_UNITS[0],
                darkness=0.5 / len(maps),
            )
            self._quad.render(moderngl.TRIANGLE_STRIP, vertices=4)
        self._ctx.depth_func = "<"


def _shaded_patch(room_to_shadow: Floats, screen: Floats, normal: Floats) -> Floats:
    """Three corners. Only the patch that a high sun sees through its map can be in its shadow."""
    direction = unit(room_to_shadow[2, :3])
    if room_to_shadow[3, :3].any() or direction @ normal > -0.1:
        return screen
    square = np.array([(-1, -1, 0, 1), (1, -1, 0, 1), (-1, 1, 0, 1)])
    square = square @ np.linalg.inv(room_to_shadow)[:3].T
    distances = (square - screen[0]) @ normal / (direction @ normal)
    return np.asarray(square - np.outer(distances, direction))


def _fit(extent: Floats) -> tuple[Floats, float]:
    """The middle and half the side of a cube round an extent.

    Both go by steps, so that the map stays put while things move about inside it.
    """
    low, high = extent if np.isfinite(extent).all() else np.zeros((2, 3))
    reach = 2 ** (math.ceil(8 * math.log2(0.53 * max((high - low).max(), 1e-6))) / 8)
    step = reach / 16
    return np.round((low + high) / 2 / step) * step, reach
