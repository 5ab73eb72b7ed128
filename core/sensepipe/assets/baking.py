"""A part's colour at each of its vertices, for what cannot show a texture."""

import numpy as np
from numpy.typing import NDArray

from sensepipe.assets.materials import Texture, Wrap
from sensepipe.assets.surface import PLAIN_GREY, Part, linear
from sensepipe.geometry import Floats

_NEARLY_BLACK = 1e-3
_INSET = 1e-3


def vertex_colors(part: Part) -> Floats:
    """N by 3, in linear RGB: its base colour or, if that is black, the light that it gives off."""
    colors = np.ones_like(part.vertices) if part.colors is None else np.nan_to_num(part.colors)
    if not (material := part.material):
        return colors * PLAIN_GREY if part.colors is None else colors
    colors = colors * material.color * _sampled(material.color_texture, part)
    if colors.max() < _NEARLY_BLACK and any(material.emissive):
        glow = np.ones_like(colors) * material.emissive * _sampled(material.emissive_texture, part)
        return np.asarray(glow / np.maximum(glow.max(axis=1, keepdims=True), 1))
    return colors


def _sampled(texture: Texture | None, part: Part) -> Floats | float:
    if texture is None:
        return 1.0
    uv = np.nan_to_num(part.uvs[texture.uv_set], posinf=0, neginf=0)
    # A vertex on the edge of a repeating picture belongs to the side where its triangle lies.
    inward = uv.copy()
    inward[part.triangles] = uv[part.triangles].mean(axis=1, keepdims=True)
    uv += _INSET * (inward - uv)
    if texture.transform is not None:
        uv = uv @ texture.transform[:, :2].T + texture.transform[:, 2]
    height, width, _ = texture.pixels.shape
    columns = _wrapped(uv[:, 0], width, texture.wrap[0])
    rows = _wrapped(1 - uv[:, 1], height, texture.wrap[1])
    return linear(texture.pixels[rows, columns, :3] / 255)


def _wrapped(coordinates: Floats, size: int, wrap: Wrap) -> NDArray[np.intp]:
    if wrap == "repeat":
        coordinates = coordinates % 1
    elif wrap == "mirror":
        coordinates = 1 - abs(coordinates % 2 - 1)
    return np.clip(np.nan_to_num(coordinates * size), 0, size - 1).astype(np.intp)
