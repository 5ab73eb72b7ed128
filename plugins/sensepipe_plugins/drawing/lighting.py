"""Chooses the lights and the environment of a picture, and keeps their shadow maps."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import moderngl
import numpy as np

from sensepipe import Environment, EyeSide, View
from sensepipe.geometry import Floats
from sensepipe_plugins.drawing.batches import Batch
from sensepipe_plugins.drawing.environments import Environments
from sensepipe_plugins.drawing.lights import (
    DEFAULT_SUN,
    PlacedEnvironment,
    PlacedLight,
    is_seen_by,
)
from sensepipe_plugins.drawing.mesh_drawer import Illumination, MeshDrawer
from sensepipe_plugins.drawing.programs import is_software
from sensepipe_plugins.drawing.shadows import SUN_AXES, TOWARD_SUN, ShadowMap, Tabletop, axes_along
from sensepipe_plugins.drawing.textures import ENVIRONMENT_UNIT, SHADOW_UNITS

MAX_LIGHTS, MAX_SHADOWS = 16, len(SHADOW_UNITS)
_DEFAULT_SKY = PlacedEnvironment("sky", Environment(intensity=0.35), np.eye(3))
_DEFAULT_METAL_GAIN = 3  # a smooth metal has only a glint from the sun, and would look dark


class Lighting:
    def __init__(self, ctx: moderngl.Context, say: Callable[[str], None]) -> None:
        self._ctx, self._say, self._said = ctx, say, set[str]()
        self.environments = Environments(ctx, say)
        self.has_lights = False
        """Whether the scenes have lights or an environment of their own."""
        self._lights, self._skies = [DEFAULT_SUN], [_DEFAULT_SKY]
        self._maps: list[ShadowMap] = []
        """Of the first lights."""
        self._texels = 1024 if is_software(ctx) else 2048
        self._illuminations: dict[tuple[EyeSide | None, bool], Illumination] = {}

    def choose(self, lights: list[PlacedLight], skies: list[PlacedEnvironment]) -> None:
        """Call this, and then `cast_shadows`, when a scene has changed."""
        self.has_lights = bool(lights or skies)
        self._illuminations.clear()
        if not self.has_lights:
            self._lights, self._skies = [DEFAULT_SUN], [_DEFAULT_SKY]
            return
        if len(lights) > MAX_LIGHTS:
            self._say_once(f"At most {MAX_LIGHTS} lights shine, and not", lights[MAX_LIGHTS:])
        self._lights, self._skies = sorted(lights[:MAX_LIGHTS], key=_casts_no_shadow), skies
        if past := [each for each in self._lights[MAX_SHADOWS:] if not _casts_no_shadow(each)]:
            self._say_once(f"At most {MAX_SHADOWS} lights cast shadows, and not", past)
        used = [self._sky_for("left"), self._sky_for("right")]
        if unused := [sky for sky in skies if not any(sky is each for each in used)]:
            self._say_once("An eye sees only its first environment, and not", unused)

    def cast_shadows(self, drawer: MeshDrawer, casters: Sequence[Batch], changed: Floats) -> None:
        """`changed` is the extent, along `SUN_AXES`, of the casters that have changed."""
        lights = [each for each in self._lights[:MAX_SHADOWS] if not _casts_no_shadow(each)]
        wanted = len(lights) if casters else 0
        while len(self._maps) > wanted:
            self._maps.pop().release()
        while len(self._maps) < wanted:
            self._maps.append(ShadowMap(self._ctx, self._texels))
        for placed, shadow in zip(lights, self._maps, strict=False):
            if placed is DEFAULT_SUN or not placed.is_placed:  # any map will do for a dark one
                shadow.cast_sun(drawer, casters, changed, SUN_AXES)
            elif placed.light.kind == "sun":
                shadow.cast_sun(drawer, casters, changed, axes_along(placed.direction))
            else:
                axes, cone = axes_along(placed.direction), placed.light.outer_cone
                shadow.cast_spot(drawer, casters, changed, axes, placed.position, cone)

    def darken_tabletop(self, view: View) -> None:
        pairs = zip(self._lights, self._maps if view.screen is not None else (), strict=False)
        maps = [own for each, own in pairs if each.is_placed and is_seen_by(each.eye, view.eye)]
        if maps:
            self._tabletop.darken(view, maps)
            self._maps[0].texture.use(SHADOW_UNITS[0])  # for the blended parts, which come later

    def draw_background(self, view: View) -> None:
        if (sky := self._sky_for(view.eye)) and sky.environment.background:
            self.environments.draw_background(sky.environment.source, sky.tint, sky.turn, view)

    def bind(self, eye: EyeSide | None, per_pixel: bool) -> Illumination:
        """`per_pixel` is whether any part is shaded so. If none is, no environment is loaded."""
        for shadow, unit in zip(self._maps, SHADOW_UNITS, strict=False):
            shadow.texture.use(unit)
        if sky := self._sky_for(eye) if per_pixel else None:
            self.environments.get(sky.environment.source).atlas.use(ENVIRONMENT_UNIT)
        if (eye, per_pixel) not in self._illuminations:
            defines: dict[str, tuple[str, ...]] = {"plain": ("SHADOWED",) if self._maps else ()}
            uniforms = self._plain_uniforms()
            if per_pixel:
                defines["pbr"] = self._pbr_defines(sky)
                uniforms |= self._pbr_uniforms(eye, sky)
            self._illuminations[eye, per_pixel] = Illumination(self.has_lights, defines, uniforms)
        return self._illuminations[eye, per_pixel]

    def _plain_uniforms(self) -> dict[str, Any]:
        uniforms = {"toward_sun": TOWARD_SUN, "shadow_map": SHADOW_UNITS[0]}
        for sun in self._maps[:1]:
            uniforms |= {"room_to_shadow": sun.room_to_shadow, "shadow_texel": sun.texel}
        return uniforms

    def _pbr_defines(self, sky: PlacedEnvironment | None) -> tuple[str, ...]:
        calls = [
            f"{'SHADOWED' if index < len(self._maps) else 'SHINING'}({each.light.kind}, {index})"
            for index, each in enumerate(self._lights)
        ]
        counts = f"LIGHTS {len(self._lights)}", f"SHADOWS {len(self._maps)}"
        return (*counts, f"EACH_LIGHT {' '.join(calls)}", *["ENVIRONMENT"] * (sky is not None))

    def _pbr_uniforms(self, eye: EyeSide | None, sky: PlacedEnvironment | None) -> dict[str, Any]:
        texels = [shadow.texel for shadow in self._maps] + [0] * len(self._lights)
        uniforms: dict[str, Any] = {f"shadow_map{i}": unit for i, unit in enumerate(SHADOW_UNITS)}
        if self._lights:
            pairs = zip(self._lights, texels, strict=False)
            uniforms["lights"] = np.vstack([each.columns(eye, texel) for each, texel in pairs]).T
        if self._maps:
            uniforms["room_to_shadows"] = np.hstack([own.room_to_shadow for own in self._maps])
        if sky:
            uniforms |= {
                "environment": ENVIRONMENT_UNIT,
                "environment_tint": sky.tint,
                "environment_turn": sky.turn,
                "metal_gain": 1 if self.has_lights else _DEFAULT_METAL_GAIN,
            }
        return uniforms

    def _sky_for(self, eye: EyeSide | None) -> PlacedEnvironment | None:
        return next((sky for sky in self._skies if is_seen_by(sky.eye, eye)), None)

    def _say_once(self, limit: str, past: Sequence[PlacedLight | PlacedEnvironment]) -> None:
        if limit not in self._said:
            self._said.add(limit)
            names = list(dict.fromkeys(f'"{thing.name}"' for thing in past))
            self._say(f"{limit} {', '.join(names[:8])}{' and more' * (len(names) > 8)}.")

    @cached_property
    def _tabletop(self) -> Tabletop:
        return Tabletop(self._ctx)


def _casts_no_shadow(placed: PlacedLight) -> bool:
    return placed.light.kind == "point" or not placed.light.shadow
