"""Pictures on the GPU, and the texture units that each kind is read from."""

from typing import Any

import moderngl
import numpy as np
from numpy.typing import NDArray

from sensepipe.assets import Texture
from sensepipe_plugins.drawing.programs import is_software

SHADOW_UNITS, MATERIAL_UNITS = range(1, 5), range(5, 10)
ENVIRONMENT_UNIT = 10
"""And the next. OpenGL 3.3 has 16 for each stage, so 0 and those from 12 are free."""
POSE_UNIT, MORPH_UNIT = 16, 17
"""Only vertex shaders read these, so they take none of a fragment shader's 16."""

_SRGB_FORMATS = {3: 0x8C41, 4: 0x8C43}  # GL_SRGB8 and GL_SRGB8_ALPHA8, by channels
_ANISOTROPY = 8
_FILTERS = {
    ("nearest", None): moderngl.NEAREST,
    ("linear", None): moderngl.LINEAR,
    ("nearest", "nearest"): moderngl.NEAREST_MIPMAP_NEAREST,
    ("linear", "nearest"): moderngl.LINEAR_MIPMAP_NEAREST,
    ("nearest", "linear"): moderngl.NEAREST_MIPMAP_LINEAR,
    ("linear", "linear"): moderngl.LINEAR_MIPMAP_LINEAR,
}


class GpuPicture:
    """One copy, which several textures may read, each in its own way."""

    def __init__(self, ctx: moderngl.Context, pixels: NDArray[np.uint8], is_srgb: bool) -> None:
        coding = _SRGB_FORMATS[pixels.shape[2]] if is_srgb else None
        self._texture = upload_picture(ctx, pixels, coding)
        self._anisotropy = 1 if is_software(ctx) else _ANISOTROPY
        self._reader: Texture | None = None

    def use(self, reader: Texture, unit: int) -> None:
        if reader is not self._reader:
            self._reader, texture = reader, self._texture
            # moderngl has no mirrored repeat, so the shader folds the coordinates.
            texture.repeat_x, texture.repeat_y = (wrap == "repeat" for wrap in reader.wrap)
            texture.filter = _FILTERS[reader.minify, reader.mipmap], _FILTERS[reader.magnify, None]
            is_smooth = reader.minify == reader.magnify == reader.mipmap == "linear"
            texture.anisotropy = self._anisotropy if is_smooth else 1
        self._texture.use(unit)

    def release(self) -> None:
        self._texture.release()


class MeshPictures:
    """A mesh's pictures. Each is uploaded when a shader first needs it."""

    def __init__(self, ctx: moderngl.Context) -> None:
        self._ctx = ctx
        self._pictures: dict[tuple[int, bool], GpuPicture] = {}

    def get(self, texture: Texture, is_srgb: bool) -> GpuPicture:
        if (key := (id(texture.pixels), is_srgb)) not in self._pictures:
            self._pictures[key] = GpuPicture(self._ctx, texture.pixels, is_srgb)
        return self._pictures[key]

    def release(self) -> None:
        for picture in self._pictures.values():
            picture.release()


def upload_picture(
    ctx: moderngl.Context, pixels: NDArray[Any], internal_format: int | None = None
) -> moderngl.Texture:
    """A mipmapped texture from rows of pixels, top first. It is thinned if the GPU needs that."""
    stride = -(-max(pixels.shape[:2]) // ctx.info["GL_MAX_TEXTURE_SIZE"])
    pixels = np.atleast_3d(pixels[::-stride, ::stride])
    height, width, components = pixels.shape
    texture = ctx.texture(
        (width, height),
        components,
        pixels.tobytes(),
        dtype=f"f{pixels.itemsize}",
        internal_format=internal_format or 0,
    )
    texture.build_mipmaps()
    return texture
