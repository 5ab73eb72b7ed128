"""Environments on the GPU: as light, and as the background."""

import math
from collections.abc import Callable
from functools import cached_property, lru_cache

import moderngl
import numpy as np
from numpy.typing import NDArray

from sensepipe import View
from sensepipe.assets import Panorama, file_stamp, load_panorama
from sensepipe.geometry import Floats
from sensepipe_plugins.drawing.programs import program, set_uniforms
from sensepipe_plugins.drawing.textures import ENVIRONMENT_UNIT, upload_picture

_KEPT = 8
_BACKGROUND_ROWS = 2048  # of an .hdr
_CORNERS = np.array([(-1, -1), (3, -1), (-1, 3)])  # of the triangle that covers the viewport


class GpuEnvironment:
    def __init__(self, ctx: moderngl.Context, source: str, say: Callable[[str], None]) -> None:
        self._ctx, self.stamp = ctx, file_stamp(source)
        self._panorama = load_panorama(source)
        height, width = self._panorama.shape[:2]
        if not math.isclose(width, 2 * height, rel_tol=0.1):
            say(f"{source} is {width} by {height}, and is stretched: a panorama is 2 by 1.")
        self.is_photo = self._panorama.dtype == np.uint8
        atlas = _studio_atlas() if source == "studio" else _atlas_of(self._panorama)
        self.atlas = ctx.texture((atlas.shape[1], len(atlas)), 3, atlas.tobytes(), dtype="f2")
        self.atlas.repeat_x = self.atlas.repeat_y = False

    @cached_property
    def picture(self) -> moderngl.Texture:
        from sensepipe_plugins.drawing.prefilter import BRIGHTEST, resized

        if self.is_photo:
            texture = upload_picture(self._ctx, self._panorama)
        else:
            light = resized(self._panorama, min(len(self._panorama), _BACKGROUND_ROWS))
            texture = upload_picture(self._ctx, light.clip(0, BRIGHTEST).astype(np.float16))
        texture.repeat_y, texture.filter = False, (moderngl.LINEAR_MIPMAP_NEAREST, moderngl.LINEAR)
        del self._panorama
        return texture

    def release(self) -> None:
        self.atlas.release()
        if "picture" in vars(self):
            self.picture.release()


class Environments:
    """The last few stay loaded, so that one that comes back costs no frame."""

    def __init__(self, ctx: moderngl.Context, say: Callable[[str], None]) -> None:
        self._ctx, self._say = ctx, say
        self._loaded: dict[str, GpuEnvironment] = {}
        self._backgrounds: dict[str, moderngl.VertexArray] = {}

    def get(self, source: str) -> GpuEnvironment:
        known = self._loaded.pop(source, None)
        self._loaded[source] = known or GpuEnvironment(self._ctx, source, self._say)
        if len(self._loaded) > _KEPT:
            self._loaded.pop(next(iter(self._loaded))).release()
        return self._loaded[source]

    def unload_saved(self) -> None:
        for source in [k for k, each in self._loaded.items() if file_stamp(k) != each.stamp]:
            self._loaded.pop(source).release()

    def draw_background(self, source: str, tint: Floats, turn: Floats, view: View) -> None:
        """Fill what nothing has covered. `turn` is from the room's axes to the environment's."""
        environment, rays = self.get(source), turn @ _rays(view)
        kind = "HDR" if not environment.is_photo else "AS_IT_IS" if (tint == 1).all() else "TINTED"
        if kind not in self._backgrounds:
            shader = program(self._ctx, "background", "background", kind)
            self._backgrounds[kind] = self._ctx.vertex_array(shader, [])
        triangle, picture = self._backgrounds[kind], environment.picture
        picture.use(ENVIRONMENT_UNIT + 1)
        radians_a_pixel = 2 / (math.hypot(*view.projection[1, :2]) * self._ctx.viewport[3] or 1)
        level = math.log2(max(0.7 * radians_a_pixel * picture.height / math.pi, 1))
        set_uniforms(
            triangle.program, rays=rays, tint=tint, level=level, picture=ENVIRONMENT_UNIT + 1
        )
        self._ctx.enable_only(moderngl.DEPTH_TEST)
        self._ctx.depth_func = "<="
        triangle.render(vertices=3)
        self._ctx.depth_func = "<"


def _rays(view: View) -> Floats:
    """As columns, the room's direction through each corner. It holds for an off-axis view too."""
    clip_to_room = np.linalg.pinv(view.projection @ view.view)
    near, beyond = (clip_to_room @ np.c_[_CORNERS, [z] * 3, [1] * 3].T for z in (-1, 0))
    return np.asarray(beyond[:3] / beyond[3] - near[:3] / near[3])


def _atlas_of(panorama: Panorama) -> NDArray[np.float16]:
    from sensepipe_plugins.drawing.prefilter import prefiltered  # which imports Pillow

    return prefiltered(panorama).astype(np.float16)


@lru_cache(1)
def _studio_atlas() -> NDArray[np.float16]:
    return _atlas_of(load_panorama("studio"))
