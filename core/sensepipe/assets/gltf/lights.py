"""KHR_lights_punctual."""

import math

from sensepipe import Light
from sensepipe.assets.gltf import schema
from sensepipe.assets.surface import srgb
from sensepipe.assets.transforms import unit_rows
from sensepipe.geometry import UNROTATED, Floats, facing


def placed_light(given: schema.Light, matrix: Floats) -> Light:
    """A node's scale changes neither its light's range nor its intensity."""
    outer = min(max(given.spot.outer_cone_angle, 1e-3), math.pi / 2)
    direction = -unit_rows(matrix[:3, 2])
    red, green, blue = srgb(given.color).tolist()
    return Light(
        kind="sun" if given.type == "directional" else given.type,
        color=(red, green, blue),
        intensity=max(given.intensity, 0.0),
        range=given.range or None,
        outer_cone=outer,
        inner_cone=min(max(given.spot.inner_cone_angle, 0.0), outer),
        position=matrix[:3, 3].copy(),
        orientation=facing(direction) if direction.any() else UNROTATED,
    )
