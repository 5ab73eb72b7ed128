"""Forces that need no surface. Positions and directions are the room's."""

import math
from typing import Annotated, NamedTuple

import msgspec
import numpy as np

from sensepipe import LocalMessage, Record, Time, Vec3, between
from sensepipe.geometry import ZERO
from sensepipe_plugins.haptics._effects import NUMBERS
from sensepipe_plugins.haptics.boundaries import Plane, Sphere, check_vectors
from sensepipe_plugins.haptics.matrices import (
    LARGEST,
    NO_PARTS,
    Matrix,
    Parts,
    damping_parts,
    stiffness_parts,
)

Stiffness = Annotated[float, between(0, 1e6, "N/m")]
"""The type of a stiffness, in N/m."""
Damping = Annotated[float, between(0, 1e3, "N s/m")]
"""The type of a damping, in N s/m."""
Seconds = Annotated[float, between(0, 1e6, "seconds")]
"""The type of a time in seconds, which is not negative."""
_MATRICES = ("stiffness", "damping")


class Impedance(NamedTuple):
    """The most that an effect asks of a device, in any direction."""

    stiffness: float
    """In N/m."""
    damping: float
    """In N s/m."""
    curl: float = 0
    """In N s/m, across the velocity."""


class Effect(Record):
    """What every effect has."""

    fade: Seconds = 0.1
    """How long it takes to come, to change, and to go."""
    lasts: Seconds | None = None
    """It fades this long after it was last sent; or, with a start of its own, after that."""
    starts_at: Time | None = None
    """It waits for the first tick from this time on the run's clock."""
    starts_on: Plane | Sphere | None = None
    """It waits, after any `starts_at`, for the first tick in which the tip has crossed this."""
    ends_at: Time | None = None
    """It fades from this time on the run's clock."""
    ends_on: Plane | Sphere | None = None
    """Once it has started, it fades from the first tick in which the tip has crossed this."""

    def __post_init__(self) -> None:
        for name, value in msgspec.structs.asdict(self).items():
            if name in ("starts_at", "ends_at"):  # which a replay may shift to before its start
                if value is not None and not math.isfinite(value):
                    raise ValueError(f"{name} must be finite: {value}")
            elif isinstance(value, float | int) and not 0 <= value < math.inf:
                raise ValueError(f"{name} must be finite and not negative: {value}")
            elif isinstance(value, np.ndarray) and value.shape != (3,) and name not in _MATRICES:
                raise ValueError(f"{name} needs three numbers")
        start, end = self.starts_at, self.ends_at
        if start is not None and end is not None and end <= start:
            raise ValueError("ends_at must be after starts_at")

    def impedance(self) -> Impedance:
        """As far as it is known before the effect is felt."""
        return Impedance(getattr(self, "stiffness", 0), getattr(self, "damping", 0))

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


class Field(Effect, tag="field"):
    """The force -stiffness (x - anchor) - damping v. A matrix that would add energy is refused."""

    anchor: Vec3 | None = None
    """In the room. It is needed only with a `stiffness`."""
    stiffness: Matrix | None = None
    """In N/m. It must be symmetric, with no negative eigenvalue."""
    damping: Matrix | None = None
    """In N s/m. Its antisymmetric part is a curl, and the rest may have no negative eigenvalue."""

    def __post_init__(self) -> None:
        if self.stiffness is None and self.damping is None:
            raise ValueError("a field needs a stiffness or a damping")
        if self.anchor is not None:
            check_vectors(self, "anchor")
        if self.impedance().stiffness and self.anchor is None:
            raise ValueError("a field with a stiffness needs an anchor")
        super().__post_init__()

    def impedance(self) -> Impedance:
        stiffness, damping = self._parts()
        return Impedance(stiffness.largest, damping.largest, math.hypot(*damping.curl))

    def native(self) -> tuple[str, tuple[float, ...]]:
        stiffness, damping = self._parts()
        anchor = ZERO if self.anchor is None else self.anchor
        return "field", (*anchor, *stiffness.symmetric.flat, *damping.symmetric.flat, *damping.curl)

    def _parts(self) -> tuple[Parts, Parts]:
        return (
            NO_PARTS if self.stiffness is None else stiffness_parts(self.stiffness),
            NO_PARTS if self.damping is None else damping_parts(self.damping),
        )


class Channel(Effect, tag="channel"):
    """An error clamp: stiff across a line, and free along it."""

    start: Vec3
    """A point on the line, in the room."""
    end: Vec3
    """Another. The line goes on past both."""
    stiffness: Stiffness
    """Across the line, in N/m."""
    damping: Damping = 0
    """Across the line, in N s/m, besides what stability needs."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_vectors(self, "start", "end")
        if not 1e-6 < math.dist(self.start, self.end) < math.inf:
            raise ValueError("start and end must be apart, to give the channel a direction")
        if np.ndim(self.stiffness) or np.ndim(self.damping) or max(self.impedance()) > LARGEST:
            raise ValueError(f"stiffness and damping are one number each, up to {LARGEST:,.0f}")

    def native(self) -> tuple[str, tuple[float, ...]]:
        along = np.subtract(self.end, self.start) / math.dist(self.start, self.end)
        across = (np.eye(3) - np.outer(along, along)).ravel()
        return "field", (*self.start, *self.stiffness * across, *self.damping * across, *ZERO)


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


AnyEffect = Spring | Push | Viscosity | Vibration | Custom | Channel | Field
"""What `Forces` may hold."""


class Forces(LocalMessage):
    """Every effect that one node wants. It is always complete: one that is left out fades."""

    effects: dict[str, AnyEffect] = {}
    """By any name. One that keeps its name changes smoothly."""
