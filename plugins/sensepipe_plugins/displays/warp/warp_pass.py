"""Draws a picture through a warp, as one mesh."""

import math
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import moderngl
import numpy as np
from numpy.typing import NDArray

from sensepipe import Warp
from sensepipe.geometry import Floats
from sensepipe.warp_geometry import homogeneous, homography, lattice, through_grid
from sensepipe_plugins.displays.warp import masks
from sensepipe_plugins.displays.warp.blending import clearances
from sensepipe_plugins.drawing.programs import set_uniforms

Rectangle = tuple[float, float, float, float]

_MARGIN = 0.02
"""The mesh reaches this far past the picture, for the pixels that its edges partly cover."""
_STEPS_A_CELL, _LEAST_STEPS, _MOST_STEPS = 16, 64, 128
_MOST_TAPS = 8
_CLEARANCE_SIDE, _DRAFT_CLEARANCE_SIDE = 512, 96


def shader_text(name: str, *defines: str) -> str:
    text = Path(__file__).with_name(f"{name}.glsl").read_text("utf-8")
    return "\n".join(["#version 330", *(f"#define {name}" for name in defines), text])


def spare_unit(ctx: moderngl.Context, number: int) -> int:
    """A texture unit from the top, as a renderer may have bound the first ones for good."""
    return ctx.default_texture_unit - 1 - number


class WarpPass:
    def __init__(self, ctx: moderngl.Context, warp: Warp, is_editing: bool) -> None:
        self._ctx = ctx
        self._is_masked = is_editing or bool(warp.masks or warp.mask_picture)
        wanted = {"EDITING": is_editing, "MASKED": self._is_masked, "BLENDED": warp.blend}
        self._defines = [name for name, is_wanted in wanted.items() if is_wanted]
        self._vertices = ctx.buffer(reserve=4)
        self._mesh_with = cache(self._new_mesh)
        self._textures: dict[str, tuple[object, moderngl.Texture]] = {}
        self._mask_picture = lru_cache(1)(masks.through_picture)

    def set(self, warp: Warp, size: tuple[int, int], is_draft: bool = False) -> None:
        """For a window of this size. A draft is quicker, and coarser."""
        self._crop = warp.crop
        vertices = _triangles(warp)
        self._vertices.orphan(vertices.nbytes)
        self._vertices.write(vertices.tobytes())
        self._mesh = self._mesh_with(_taps(warp, size))
        self._mesh.vertices = len(vertices)
        if self._is_masked:
            key = warp.masks, size, is_draft and bool(warp.masks)
            self._keep("mask", key, lambda: self._mask(warp, size, is_draft))
        if (blend := warp.blend) and (name := warp.renderer):
            side = _DRAFT_CLEARANCE_SIDE if is_draft else _CLEARANCE_SIDE
            self._keep("clearances", (warp, side), lambda: clearances(name, warp, blend, side))
        set_uniforms(self._mesh.program, gamma=warp.gamma or 0)

    def draw(self, picture: moderngl.Texture, part: Rectangle, **uniforms: Any) -> None:
        """Fill the viewport from a part of the picture, such as one eye's."""
        ctx, source = self._ctx, np.multiply(self._crop, part[2:] * 2)
        source[:2] += part[:2]
        textures = {"picture": picture} | {name: kept[1] for name, kept in self._textures.items()}
        for number, (name, texture) in enumerate(textures.items()):
            uniforms[name] = spare_unit(ctx, number)
            texture.use(uniforms[name])
        set_uniforms(self._mesh.program, source=source, viewport=ctx.viewport, **uniforms)
        self._mesh.render()

    def _new_mesh(self, taps: int) -> moderngl.VertexArray:
        fragment = shader_text("warp.frag", f"TAPS {taps}", *self._defines)
        program = self._ctx.program(shader_text("warp.vert"), fragment)
        return self._ctx.vertex_array(program, self._vertices, "place", "share")

    def _mask(self, warp: Warp, size: tuple[int, int], is_draft: bool) -> masks.Light:
        light = np.ones((1, 1), np.float32)
        if warp.masks:
            light = masks.outside_polygons(warp.masks, size, is_draft)
        return light * self._mask_picture(warp.mask_picture, size) if warp.mask_picture else light

    def _keep(self, name: str, key: object, make: Callable[[], Floats | masks.Light]) -> None:
        """Make a texture again, if its key has changed."""
        if kept := self._textures.get(name):
            if kept[0] == key:
                return
            kept[1].release()
        values = np.atleast_3d(make()).astype(np.float32)
        height, width, components = values.shape
        texture = self._ctx.texture((width, height), components, values.tobytes(), dtype="f4")
        texture.repeat_x = texture.repeat_y = False
        self._textures[name] = key, texture


def _triangles(warp: Warp) -> NDArray[np.float32]:
    """Rows of a vertex's homogeneous place in the window, and its share of what is shown."""
    cells = max(len(warp.grid), len(warp.grid[0])) - 1 if warp.grid else 0
    steps = min(max(_STEPS_A_CELL * cells, _LEAST_STEPS), _MOST_STEPS) if cells else 1
    inner = np.linspace(0, 1, steps + 1).tolist() if cells else []
    along = [-_MARGIN, *inner, 1 + _MARGIN]
    shares = np.stack(np.meshgrid(along, along), axis=-1)
    bent = np.where(warp.flips, 1 - shares, shares)
    if warp.grid:
        bent = through_grid(np.array(warp.grid), bent)
    rows = np.dstack([homogeneous(homography(warp.corners), bent), shares]).astype(np.float32)
    a, b, c, d = rows[:-1, :-1], rows[:-1, 1:], rows[1:, 1:], rows[1:, :-1]
    return np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 5)


def _taps(warp: Warp, size: tuple[int, int]) -> int:
    """Enough, along each axis, to skip no texel where the picture is shrunk most."""
    steps = 32
    shown = warp.to_window(lattice(steps + 1, steps + 1) * warp.crop[2:] + warp.crop[:2]) * size
    across = np.diff(shown, axis=1)[:-1] * steps / size[0]
    up = np.diff(shown, axis=0)[:, :-1] * steps / size[1]
    least_scale = np.linalg.svd(np.stack([across, up], axis=-1), compute_uv=False).min()
    return max(math.ceil(1 / max(least_scale, 1 / _MOST_TAPS) - 0.25), 1)
