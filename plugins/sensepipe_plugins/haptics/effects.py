"""Forces that need no surface. Positions and directions are the room's."""

import math
from typing import Annotated

import msgspec
import numpy as np

from sensepipe import LocalMessage, Record, Vec3, between
from sensepipe_plugins.haptics._effects import NUMBERS

Stiffness = Annotated[float, between(0, 1e6, "N/m")]
"""The type of a stiffness, in N/m."""
Damping = Annotated[float, between(0, 1e3, "N s/m")]
"""The type of a damping, in N s/m."""
Seconds = Annotated[float, between(0, 1e6, "seconds")]
"""The type of a time in seconds, which is not negative."""


class Effect(Record):
    """What every effect has."""

    fade: Seconds = 0.1
    """How long it takes to come, to change, and to go."""
    lasts: Seconds | None = None
    """It fades this long after it was last sent. None keeps it until it is left out."""

    def __post_init__(self) -> None:
        for name, value in msgspec.structs.asdict(self).items():
            if isinstance(value, float | int) and not 0 <= value < math.inf:
                raise ValueError(f"{name} must be finite and not negative: {value}")
            if isinstance(value, np.ndarray) and value.shape != (3,):
                raise ValueError(f"{name} needs three numbers")

    def native(self) -> tuple[str, tuple[float, ...]]:
        """The name of its C function, and that function's numbers."""
        raise NotImplementedError


class Spring(Effect, tag="spring"):
    """Pulls the tip to a point."""

    anchor: Vec3
    """The point that it pulls to, in the room."""
    stiffness: Stiffness
    """In N/m."""

    def native(self) -> tuple[str, tuple[float, ...]]:
        return "spring", (*self.anchor, self.stiffness)


class Push(Effect, tag="push"):
    """A steady force."""

    force: Vec3
    """In newtons."""
    with_stylus: bool = False
    """Whether it is in the stylus's frame, where +z runs from the tip to the hand."""

    def native(self) -> tuple[str, tuple[float, ...]]:
        return "push", (*self.force, self.with_stylus)


class Viscosity(Effect, tag="viscosity"):
    """Resists movement, as honey does."""

    damping: Damping
    """In N s/m."""

    def native(self) -> tuple[str, tuple[float, ...]]:
        return "viscosity", (self.damping,)


class Vibration(Effect, tag="vibration"):
    """A sine wave."""

    amplitude: Vec3
    """In newtons."""
    frequency: Annotated[float, between(0, 400, "Hz")]
    """In hertz."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.frequency > 400:
            raise ValueError(f"frequency must be 400 Hz at most: {self.frequency}")

    def native(self) -> tuple[str, tuple[float, ...]]:
        return "vibration", (*self.amplitude, self.frequency)


class Custom(Effect, tag="custom"):
    """An effect from one of the stylus's `libraries`."""

    function: str
    """NAME, for `sp_effect_NAME`."""
    numbers: tuple[float, ...] = ()
    """What its C function is given."""
    stiffness: Stiffness = 0
    """The least that safety assumes. The tick measures it too, and takes the greater."""
    damping: Damping = 0
    """The same, for how its force changes with velocity."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.numbers) > NUMBERS:
            raise ValueError(f"an effect takes {NUMBERS} numbers at most")

    def native(self) -> tuple[str, tuple[float, ...]]:
        return self.function, self.numbers


AnyEffect = Spring | Push | Viscosity | Vibration | Custom
"""What `Forces` may hold."""


class Forces(LocalMessage):
    """Every effect that one node wants. It is always complete: one that is left out fades."""

    effects: dict[str, AnyEffect] = {}
    """By any name. One that keeps its name changes smoothly."""
