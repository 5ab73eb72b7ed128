"""What joins moving things, and what they strike."""

import math
from typing import Literal

from sensepipe.geometry import ZERO, Vec3
from sensepipe.messages.fields import as_vector, make_plain
from sensepipe.records import Message, Record

LIGHTEST, HEAVIEST = 1e-4, 500.0
STIFFEST = 1e6


class Joint(Record):
    """Holds a model that has a `mass` to its parent or the room, leaving it one way to move.

    A hinge's numbers are in radians and newton metres, and a slider's in metres and newtons.

    ```python
    Joint(kind="hinge", axis=vec(0, 1, 0), pivot=vec(-0.4, 0, 0), limits=(0, 1.6))
    ```
    """

    kind: Literal["hinge", "slider"]
    """A hinge turns about its axis, by the right hand, and a slider moves along it."""
    axis: Vec3
    """A direction, in the model's own frame."""
    pivot: Vec3 = ZERO
    """A point on a hinge's axis, in metres, in the model's own frame."""
    limits: tuple[float, float] | None = None
    """Its least and greatest `position`. None leaves it free."""
    stiffness: float = 0.0
    """Of a spring that pulls it to `rest`."""
    rest: float = 0.0
    """Where the spring is slack. Past a limit, it holds the joint against that."""
    damping: float | None = None
    """The resistance for each unit of speed. None is enough for it to settle."""
    friction: float = 0.0
    """The resistance that must be overcome before it moves."""
    position: float = 0.0
    """How far it is from the model's written place: at first, or now if `physics.world` sent it."""
    velocity: float = 0.0
    """How fast `position` changes."""

    def __post_init__(self) -> None:
        if self.kind not in ("hinge", "slider"):
            raise ValueError(f'the kind of a Joint is "hinge" or "slider", not {self.kind!r}')
        if not as_vector(self, "axis").any():
            raise ValueError(f"a {self.kind}'s axis must be a direction, not all zeros")
        as_vector(self, "pivot")
        for name in ("stiffness", "damping", "friction"):
            if not 0 <= (value := getattr(self, name) or 0) <= STIFFEST:
                raise ValueError(f"a {self.kind}'s {name} must be from 0 to {STIFFEST:g}: {value}")
        for name in ("rest", "position", "velocity"):
            if not math.isfinite(value := getattr(self, name)):
                raise ValueError(f"a {self.kind}'s {name} must be finite: {value}")
        if self.limits is not None:
            make_plain(self, "limits")
            if len(self.limits) != 2 or not -math.inf < self.limits[0] < self.limits[1] < math.inf:
                raise ValueError(f"a {self.kind}'s limits are two finite numbers, the lesser first")


class Contact(Message):
    """Two things have knocked together, at its `time`."""

    names: tuple[str, str]
    """As in the scene that `physics.world` sends. The first has a mass, or is part of what has."""
    point: Vec3
    """Where they met, in the room."""
    normal: Vec3
    """The direction in which the first was pushed."""
    speed: float
    """How fast they closed along the normal, in metres a second."""
