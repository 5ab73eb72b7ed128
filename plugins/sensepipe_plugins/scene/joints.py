"""Hinges and sliders, as one writes them in `scene.objects`."""

import math
from typing import Annotated

from sensepipe import Joint, Record, Vec3, between
from sensepipe.geometry import ZERO

Amount = Annotated[float, between(0, 1e6)]


class HingeEntry(Record):
    """A hinge, as one writes it in a pipeline. Angles count from the model's written place."""

    axis: Vec3
    """A direction in the model's own frame, about which it turns by the right hand."""
    pivot: Vec3 = ZERO
    """A point on the axis, in metres, in the model's own frame."""
    limits_deg: tuple[float, float] | None = None
    """Its least and greatest angle."""
    start_deg: float = 0.0
    """Its angle at first."""
    stiffness: Amount = 0.0
    """Of a spring, in N m a radian."""
    rest_deg: float = 0.0
    """The angle at which the spring is slack."""
    damping: Amount | None = None
    """In N m s a radian. Without it, enough for it to settle."""
    friction: Amount = 0.0
    """The torque that must be overcome before it turns, in N m."""

    def joint(self) -> Joint:
        limits = self.limits_deg
        return Joint(
            kind="hinge",
            axis=self.axis,
            pivot=self.pivot,
            limits=limits and (math.radians(limits[0]), math.radians(limits[1])),
            position=math.radians(self.start_deg),
            stiffness=self.stiffness,
            rest=math.radians(self.rest_deg),
            damping=self.damping,
            friction=self.friction,
        )


class SliderEntry(Record):
    """A slider, as one writes it in a pipeline. Distances count from the model's written place."""

    axis: Vec3
    """A direction in the model's own frame, along which it moves."""
    limits: tuple[float, float] | None = None
    """Its least and greatest distance, in metres."""
    start: float = 0.0
    """Its distance at first."""
    stiffness: Amount = 0.0
    """Of a spring, in N/m."""
    rest: float = 0.0
    """The distance at which the spring is slack."""
    damping: Amount | None = None
    """In N s/m. Without it, enough for it to settle."""
    friction: Amount = 0.0
    """The force that must be overcome before it moves, in newtons."""

    def joint(self) -> Joint:
        return Joint(
            kind="slider",
            axis=self.axis,
            limits=self.limits,
            position=self.start,
            stiffness=self.stiffness,
            rest=self.rest,
            damping=self.damping,
            friction=self.friction,
        )
