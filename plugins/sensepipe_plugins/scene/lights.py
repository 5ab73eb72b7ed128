"""Lights and environments, as one writes them in `scene.objects`."""

import math
from pathlib import Path
from typing import Annotated, Literal

from sensepipe import Color, Environment, Length, Light, Record, Thing, Vec3, between, vec
from sensepipe.geometry import ZERO, facing, yaw_pitch_roll
from sensepipe_plugins.scene.placement import Placement

EnvironmentSource = Literal["studio", "uniform"] | Path
_OUTER_CONE_DEG = 30
_HIGH_ON_THE_LEFT = vec(-0.55, 1, 0.3)


class Lamp(Placement):
    """A light, as one writes it in a pipeline."""

    light: Literal["sun", "point", "spot"]
    look_at: Vec3 | None = None
    """Where it points, in the frame of `position`. With no parent or rotation, at the origin."""
    color: Color = "white"
    intensity: Annotated[float, between(0, 1e9)] | None = None
    """Lux for a sun, or else candela. Pi lux shows a colour in full. Unset, it suits a room."""
    range: Length | None = None
    """The distance by which a point or a spot has faded to nothing."""
    outer_cone_deg: Annotated[float, between(0.01, 90, "degrees")] | None = None
    """The angle from a spot's axis at which its light ends. Unset, it is 30."""
    inner_cone_deg: Annotated[float, between(0, 90, "degrees")] | None = None
    """The angle at which it begins to fade. Unset, it is two thirds of the outer one."""
    shadow: bool | None = None
    """Whether a sun or a spot casts shadows, as it does if this is unset."""

    def __post_init__(self) -> None:
        if self.look_at is not None and self.rotation_deg.any():
            raise ValueError("give look_at or rotation_deg, not both.")
        if self.look_at is not None and (self.look_at == self.position).all():
            raise ValueError("look_at must differ from position.")
        if self.light != "spot" and (self.outer_cone_deg or self.inner_cone_deg):
            raise ValueError("only a spot has a cone.")
        if (self.inner_cone_deg or 0) > (outer := self.outer_cone_deg or _OUTER_CONE_DEG):
            raise ValueError(f"inner_cone_deg is past outer_cone_deg, which is {outer:g}.")
        if self.light == "sun" and self.range:
            raise ValueError("a sun has no range.")
        if self.light == "point" and self.shadow:
            raise ValueError("a point light casts no shadow. Use a spot.")

    def thing(self) -> Thing:
        place, inner = self._place(), self.inner_cone_deg
        if self.look_at is not None:
            place["orientation"] = facing(self.look_at - self.position)
        elif self.rotation_deg is ZERO and self.parent is None:
            if self.position.any():
                place["orientation"] = facing(-self.position)
            elif self.light == "sun":
                place["orientation"] = facing(-_HIGH_ON_THE_LEFT)
        return Light(
            kind=self.light,
            color=self.color,
            intensity=self.intensity,
            range=self.range,
            outer_cone=math.radians(self.outer_cone_deg or _OUTER_CONE_DEG),
            inner_cone=None if inner is None else math.radians(inner),
            shadow=self.shadow is not False,
            **place,
        )


class EnvironmentSettings(Record):
    """An environment, as one writes it in a pipeline."""

    source: EnvironmentSource = "studio"
    """A built-in one, or an equirectangular `.hdr` or photo."""
    color: Color = "white"
    """Tints it."""
    intensity: Annotated[float, between(0, 1e6)] = 1.0
    """Multiplies its light."""
    background: bool = False
    """Whether it is also seen, behind everything."""
    rotation_deg: Vec3 = ZERO
    """Yaw about y, then pitch about x, then roll about z."""

    def thing(self) -> Thing:
        return Environment(
            source=str(self.source),
            color=self.color,
            intensity=self.intensity,
            background=self.background,
            orientation=yaw_pitch_roll(self.rotation_deg * math.pi / 180),
        )
