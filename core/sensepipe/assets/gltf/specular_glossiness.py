"""Brings the specular-glossiness model to metallic-roughness, as its extension's appendix does."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sensepipe.assets.gltf.schema import SpecularGlossiness
from sensepipe.assets.materials import Material, Texture
from sensepipe.assets.named_files import Pixels
from sensepipe.assets.surface import linear, srgb

Planes = NDArray[np.float32]
"""Red, green and blue along the first axis."""

_DIELECTRIC = 0.04
"""The share of light that a surface that is not metal reflects, seen head on."""
_SURELY_PAINT, _PERHAPS_METAL = 0.045, 0.08
_LEVELS = 1 << 13
_TO_LINEAR = linear(np.arange(256) / 255).astype(np.float32)
_TO_SRGB = np.rint(255 * srgb(np.arange(_LEVELS + 1) / _LEVELS)).astype(np.uint8)
_BAND_PIXELS = 1 << 14
"""So many are converted at a time, to stay in the processor's cache."""


def converted(
    material: Material, given: SpecularGlossiness, diffuse: Texture | None, specular: Texture | None
) -> Material:
    """The material with its colour, metalness and roughness. The two textures must line up."""
    factors = np.clip([given.diffuse_factor[:3], given.specular_factor], 0, 1).astype(np.float32)
    glossiness = min(max(given.glossiness_factor, 0), 1)
    material = replace(material, opacity=min(max(given.diffuse_factor[3], 0), 1))
    like = diffuse or specular
    if not like or (not specular and factors[1].max() <= _SURELY_PAINT):
        color, metallic = _solve(factors[0, :, None], factors[1, :, None])
        return replace(
            material,
            color=tuple(color[:, 0].tolist()),
            color_texture=diffuse,
            metallic=float(metallic[0]),
            roughness=1 - glossiness,
        )
    height, width = np.max([t.pixels.shape[:2] for t in (diffuse, specular) if t], axis=0)
    first, second = _resized(diffuse, width, height), _resized(specular, width, height)
    base = np.array(first)
    packed = np.full((len(base), 3), 255, np.uint8)
    gloss_levels = np.rint(255 - glossiness * np.arange(256)).astype(np.uint8)
    packed[:, 1] = gloss_levels.take(second[:, 3]) if second.shape[1] == 4 else gloss_levels[255]
    for start in range(0, len(base), _BAND_PIXELS):
        band = slice(start, start + _BAND_PIXELS)
        color, metallic = _solve(_light(first[band], factors[0]), _light(second[band], factors[1]))
        base[band, :3] = _TO_SRGB.take((color * _LEVELS + 0.5).astype(np.int32)).T
        packed[band, 2] = metallic * 255 + 0.5
    return replace(
        material,
        color=(1, 1, 1),
        color_texture=replace(like, pixels=base.reshape(height, width, -1)),
        metallic=1,
        roughness=1,
        metallic_roughness_texture=replace(like, pixels=packed.reshape(height, width, 3)),
    )


def _solve(diffuse: Planes, specular: Planes) -> tuple[Planes, Planes]:
    """The base colour and the metalness that reflect as much, diffusely and specularly."""
    matte = diffuse * ((1 - specular.max(axis=0)) / (1 - _DIELECTRIC))
    shine = _brightness(specular)
    b = _brightness(matte) + shine - 2 * _DIELECTRIC
    root = np.sqrt(np.maximum(b * b - 4 * _DIELECTRIC * (_DIELECTRIC - shine), 0))
    metallic = np.clip((root - b) / (2 * _DIELECTRIC), 0, 1)
    # Dark paint and dark metal reflect alike, so rounding alone would speckle one with the other.
    metallic *= np.clip((shine - _SURELY_PAINT) / (_PERHAPS_METAL - _SURELY_PAINT), 0, 1)
    if_dielectric = matte / np.maximum(1 - metallic, 1e-4)
    if_metal = (specular - _DIELECTRIC * (1 - metallic)) / np.maximum(metallic, 1e-4)
    color = if_dielectric + metallic * metallic * (if_metal - if_dielectric)
    return np.clip(color, 0, 1), metallic


def _brightness(color: Planes) -> Planes:
    red, green, blue = color * color
    return np.asarray(np.sqrt(0.299 * red + 0.587 * green + 0.114 * blue))


def _light(pixels: Pixels, factor: ArrayLike) -> Planes:
    return np.asarray(_TO_LINEAR.take(pixels.T[:3]) * np.reshape(factor, (3, 1)))


def _resized(texture: Texture | None, width: int, height: int) -> Pixels:
    """A row for each pixel. No texture is white."""
    if texture is None:
        return np.broadcast_to(np.uint8(255), (width * height, 3))
    pixels = texture.pixels
    if pixels.shape[:2] != (height, width):
        from PIL import Image

        # Band by band, as Pillow would take glossiness for opacity and multiply by it.
        bands = Image.fromarray(pixels).split()
        pixels = np.dstack([np.asarray(band.resize((width, height))) for band in bands])
    return pixels.reshape(width * height, -1)
