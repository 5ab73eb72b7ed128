"""Lights in the room, and the numbers that a shader takes for each."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sensepipe import Environment, EyeSide, Light, rgb
from sensepipe.assets import linear
from sensepipe.geometry import ZERO, Floats, rotation_matrix, unit
from sensepipe_plugins.drawing.batches import Batch
from sensepipe_plugins.drawing.shadows import TOWARD_SUN

SUN_LUX = 0.84 * math.pi
# A point or a spot with no intensity falls off as a broad lamp does, by 1 / (d² + r²). So it
# does not glare from close above a table, and still reaches across a room.
_LAMP_CANDELA, _LAMP_RADIUS = 7.2, 1.5


class PlacedLight(NamedTuple):
    name: str
    light: Light
    position: Floats
    """In the room. A light with no usable place is dark."""
    direction: Floats
    eye: EyeSide | None = None
    scale: float = 1
    """Of the model that it came with."""

    @property
    def is_placed(self) -> bool:
        return bool(np.isfinite(self.position + self.direction).all())

    def columns(self, eye: EyeSide | None, shadow_texel: float) -> Floats:
        """As `lights.glsl` takes them."""
        light, columns = self.light, np.zeros((4, 4))
        if not self.is_placed or not is_seen_by(self.eye, eye):
            columns[1] = (0, -1, 0, 1)
            return columns
        intensity, softness = light.intensity, 1e-4 * self.scale
        if intensity is None:
            intensity, softness = SUN_LUX if light.kind == "sun" else _LAMP_CANDELA, _LAMP_RADIUS
        elif light.kind != "sun":
            intensity *= self.scale**2  # so that a model looks the same at any size
        inner = light.outer_cone * 2 / 3 if light.inner_cone is None else light.inner_cone
        slope = 1 / max(math.cos(inner) - math.cos(light.outer_cone), 1e-5)
        columns[0] = (*self.position, 1 / (light.range * self.scale) ** 2 if light.range else 0)
        columns[1] = (*self.direction, softness**2)
        columns[2] = (*linear(rgb(light.color)) * intensity / math.pi, shadow_texel)
        columns[3, :2] = slope, -slope * math.cos(light.outer_cone)
        return columns


class PlacedEnvironment(NamedTuple):
    name: str
    environment: Environment
    turn: Floats
    """From the room's axes to its own."""
    eye: EyeSide | None = None

    @property
    def tint(self) -> Floats:
        return linear(rgb(self.environment.color)) * self.environment.intensity


DEFAULT_SUN = PlacedLight("sun", Light(kind="sun"), ZERO, -TOWARD_SUN)


def is_seen_by(only: EyeSide | None, eye: EyeSide | None) -> bool:
    """A view that is not one of a pair shows what either eye would see."""
    return only is None or eye is None or only == eye


def lights_in(batch: Batch, mesh_name: str, most_copies: int) -> Iterator[PlacedLight]:
    """Those of a mesh's file, moved and scaled with each model."""
    for copy, matrix in enumerate(batch.matrices(most_copies)):
        turn = matrix[:, :3]
        if (scale := float(np.linalg.norm(turn, axis=0).max())) > 0:
            for light in batch.lights_of(copy):
                direction = unit(turn @ -rotation_matrix(light.orientation)[:, 2])
                position = turn @ light.position + matrix[:, 3]
                yield PlacedLight(mesh_name, light, position, direction, batch.eye, scale)
