"""`sandbox.map`."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from sensepipe import Color, Filter, Heights, In, Mesh, Model, Out, Problem, Scene, between, rgb
from sensepipe.assets import grid_triangles
from sensepipe.geometry import Floats, quaternion_of, unit
from sensepipe_plugins.sandbox.grids import smoothed, spacing, thinned
from sensepipe_plugins.sandbox.messages import Water

_SHADER = str(Path(__file__).with_name("relief_map.glsl").resolve())
# The shader has these too.
MOST_COLORS, MOST_SHOWERS = 12, 4
SHALLOWEST, DEEPEST, FASTEST = -0.008, 0.043, 0.5
_NO_SHOWER = (-10.0, -10.0, 0.0)
PERIOD = 60.0
"""The ripples repeat after this many seconds, so that the shader never meets a large time."""


class ReliefMap(Filter):
    """Colours a surface by its height, with contour lines and any water that is on it.

    The map lies in the room where the surface does, so a calibrated projector lands it there.
    """

    ground: In[Water | Heights]
    """From `sandbox.water` or, for a dry map, from `track.surface`."""
    scene: Out[Scene]
    colors: list[Color] = [
        *["#c9b183", "#ead9a0", "#8cc063", "#3f9a4f", "#86b84e", "#dcd067"],
        *["#e5a54b", "#c4683a", "#8d5140", "#b5a39c", "#ffffff"],
    ]
    """From 2 to 12 of them, evenly spaced from `lowest` to `highest`."""
    lowest: float = -0.06
    """The height of the first colour, in metres."""
    highest: float = 0.09
    """The height of the last."""
    contours: Annotated[float, between(0, 100, "metres")] = 0.0075
    """The height between lines. Every fifth is heavier. With 0 there are none."""
    water_colors: tuple[Color, Color] = ("#45c4ee", "#0a3f9e")
    """Where it is shallow, and where it is deep."""

    def check_settings(self) -> Iterator[Problem]:
        if not 2 <= len(self.colors) <= MOST_COLORS:
            yield Problem("colors", f"needs from 2 to {MOST_COLORS}, not {len(self.colors)}.")
        if not self.lowest < self.highest:
            yield Problem("highest", f"must be above lowest, which is {self.lowest:g}.")

    def start(self) -> None:
        colors = [rgb(color) for color in self.colors]
        self._style: dict[str, Any] = {
            "colors": colors + colors[-1:] * (MOST_COLORS - len(colors)),
            "color_count": len(colors),
            "lowest": self.lowest,
            "highest": self.highest,
            "contours": self.contours,
            "shallow": rgb(self.water_colors[0]),
            "deep": rgb(self.water_colors[1]),
        }

    def step(self) -> None:
        if not (ground := self.ground.fresh()):
            return
        ground = thinned(ground)
        showers = np.tile(_NO_SHOWER, (MOST_SHOWERS, 1))
        if isinstance(ground, Water):
            showers[: len(ground.showers)] = ground.showers[:MOST_SHOWERS]
        moving: dict[str, Any] = {"showers": showers, "phase": ground.time % PERIOD / PERIOD}
        right, up = unit(ground.across), ground.normal
        model = Model(
            mesh=_mesh(ground),
            position=ground.origin,
            orientation=quaternion_of(np.column_stack([right, up, np.cross(right, up)])),
            shadow=False,
            solid=False,
            shader=_SHADER,
            uniforms=self._style | moving,
        )
        self.scene.send(Scene(objects={"map": model}))


def _mesh(ground: Heights) -> Mesh:
    """Its frame has x across, y up and z down. Its colours carry the water to the shader."""
    heights, (width, length) = smoothed(np.nan_to_num(ground.heights)), spacing(ground)
    rows, columns = np.indices(heights.shape)
    skew = ground.down @ unit(ground.across)  # corners that were measured are never quite square
    places = [columns * width + rows * skew, heights, rows * np.sqrt(length**2 - skew**2)]
    slope_down, slope_across = np.gradient(smoothed(heights), length, width)
    normals = [-slope_across, np.ones_like(heights), -slope_down]
    coded = np.zeros((*heights.shape, 3))
    if isinstance(ground, Water):
        depths = _signed_depths(ground.heights.astype(float), ground.depths.astype(float))
        coded[..., 0] = (depths - SHALLOWEST) / (DEEPEST - SHALLOWEST)
        coded[..., 1:] = 0.5 + ground.velocities / (2 * FASTEST)
    return Mesh(
        vertices=np.stack(places, axis=-1, dtype=np.float32).reshape(-1, 3),
        triangles=_triangles(*heights.shape),
        colors=np.rint(255 * coded.clip(0, 1)).astype(np.uint8).reshape(-1, 3),
        normals=np.stack(normals, axis=-1, dtype=np.float32).reshape(-1, 3),
    )


def _signed_depths(heights: Floats, depths: Floats) -> Floats:
    """Negative on a bank, by its height above the water beside it.

    A shore then falls between the grid's points, as a contour does, and has no steps.
    """
    is_wet = depths > 0.0004
    levels = np.pad(np.where(is_wet, heights + depths, -np.inf), 1, constant_values=-np.inf)
    levels = np.maximum(np.maximum(levels[:-2], levels[2:]), levels[1:-1])
    beside = np.maximum(np.maximum(levels[:, :-2], levels[:, 2:]), levels[:, 1:-1])
    banks = np.where(beside > -np.inf, np.minimum(beside - heights, 0), 0)
    return smoothed(np.where(is_wet, depths, depths + banks))


@lru_cache(1)
def _triangles(rows: int, columns: int) -> NDArray[np.uint32]:
    return grid_triangles(rows, columns).astype(np.uint32)
