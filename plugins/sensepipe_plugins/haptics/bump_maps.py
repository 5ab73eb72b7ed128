"""A mesh's normal maps, as the slopes that the tick reads. `bumps.pxd` has the other half."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from sensepipe.geometry import Floats

if TYPE_CHECKING:
    from sensepipe.assets import Surface, Texture

LEVEL = np.dtype([("texels", "u8"), ("size", "2i8"), ("wrap", "2i8"), ("curvature", "2f8")])
MAPPING = np.dtype([("levels", "u8"), ("gradient", "f8", (2, 3)), ("offset", "2f8")])
WRAPS = ("repeat", "mirror", "clamp")
LONGEST_SIDE, STEEPEST = 1024, 1.0

Tilts = NDArray[np.float32]
"""Rows from v = 0, of a normal's x and y over its z."""


class SlopePyramid:
    """One normal map, at each level of blur."""

    def __init__(self, texture: "Texture", scale: float) -> None:
        self._tilts = list(_blurred(_without_curl(_tilts_of(texture.pixels, scale))))
        wraps = [WRAPS.index(wrap) for wrap in texture.wrap]
        rows = [(t.ctypes.data, t.shape[1::-1], wraps, _curvatures(t)) for t in self._tilts]
        self._levels = np.array(rows, LEVEL)
        self.address = self._levels.ctypes.data


class BumpMaps:
    """All the normal maps of a mesh. It must outlive the rows that it gives."""

    def __init__(self, surface: "Surface") -> None:
        self._pyramids: dict[object, SlopePyramid] = {}
        self._parts: list[tuple[slice, int, Floats]] = []
        end = 0
        for part in surface.parts:
            start, end = end, end + len(part.triangles)
            if not (part.material and (texture := part.material.normal_texture)):
                continue
            key = id(texture.pixels), texture.wrap, (scale := part.material.normal_scale)
            if key not in self._pyramids:
                self._pyramids[key] = SlopePyramid(texture, scale)
            uvs = part.uvs[texture.uv_set]
            if texture.transform is not None:
                uvs = uvs @ texture.transform[:, :2].T + texture.transform[:, 2]
            address = self._pyramids[key].address
            self._parts.append((slice(start, end), address, uvs[part.triangles]))

    def __bool__(self) -> bool:
        return bool(self._parts)

    def mappings(self, vertices: Floats, triangles: NDArray[np.intp]) -> NDArray[np.void]:
        """A row of MAPPING for each triangle. One that covers none of its texture is smooth."""
        rows = np.zeros(len(triangles), MAPPING)
        for span, address, uvs in self._parts:
            a, b, c = np.moveaxis(vertices[triangles[span]], 1, 0)
            with np.errstate(all="ignore"):
                front = np.cross(b - a, c - a)
                front /= np.sum(front**2, axis=1, keepdims=True)
                barycentric = np.stack([np.cross(c - a, front), np.cross(front, b - a)], axis=1)
                gradients = (uvs[:, 1:] - uvs[:, :1]).mT @ barycentric
                offsets = uvs[:, 0] - np.einsum("nij,nj->ni", gradients, a)
                density = np.linalg.norm(np.cross(gradients[:, 0], gradients[:, 1]), axis=1)
            is_mapped = (density > 0) & (abs(gradients).max(axis=(1, 2)) < 1e12)
            rows["levels"][span] = np.where(is_mapped & (abs(offsets).max(1) < 1e12), address, 0)
            rows["gradient"][span], rows["offset"][span] = gradients, offsets
        return rows


def _tilts_of(pixels: NDArray[np.uint8], scale: float) -> Tilts:
    from PIL import Image

    height, width = (min(1 << (n - 1).bit_length(), LONGEST_SIDE) for n in pixels.shape[:2])
    picture = Image.fromarray(pixels[::-1, :, :3])
    picture = picture.resize((width, height), Image.Resampling.BILINEAR)
    # Files hold a flat normal as 128, which is half a step off the middle.
    normals = np.asarray(picture, np.float32) - 128
    tilts = normals[..., :2] * np.float32(np.clip(scale, -1e3, 1e3) / 127)
    tilts /= np.maximum(normals[..., 2:] / 127, 1e-3)
    tilts /= np.maximum(np.linalg.norm(tilts, axis=2, keepdims=True) / STEEPEST, 1)
    return tilts


def _without_curl(tilts: Tilts) -> Tilts:
    """The nearest slopes that a real surface could have, by Frankot and Chellappa's projection.

    A painted map may slope downhill all the way round a loop, and would drive a stylus round it.
    """
    height, width = tilts.shape[:2]
    ways = np.dstack(np.meshgrid(np.fft.rfftfreq(width), np.fft.fftfreq(height))).astype("f4")
    ways /= np.maximum(np.linalg.norm(ways, axis=2, keepdims=True), 1e-9)
    spectrum = np.fft.rfft2(tilts, axes=(0, 1))
    projected = ways * np.sum(ways * spectrum, axis=2, keepdims=True)
    projected[0, 0] = spectrum[0, 0]
    return np.ascontiguousarray(np.fft.irfft2(projected, (height, width), axes=(0, 1)), np.float32)


def _blurred(tilts: Tilts) -> Iterator[Tilts]:
    """Halved each time, by the binomial filter 1 3 3 1, down to one texel."""
    yield tilts
    while tilts.size > 2:
        for axis in (0, 1):
            if tilts.shape[axis] > 1:
                rows = np.moveaxis(tilts, axis, 0)
                even, odd = rows[::2], rows[1::2]
                rows = (np.roll(odd, 1, 0) + 3 * (even + odd) + np.roll(even, -1, 0)) / 8
                tilts = np.ascontiguousarray(np.moveaxis(rows, 0, axis), np.float32)
        yield tilts


def _curvatures(tilts: Tilts) -> list[float]:
    steps = [np.linalg.norm(tilts - np.roll(tilts, 1, axis), axis=2).max() for axis in (1, 0)]
    return [float(step) * count for step, count in zip(steps, tilts.shape[1::-1], strict=True)]
