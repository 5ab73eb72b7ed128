"""What each kind of device is asked to do, and the limits that it is held to.

The user faces the screen or the camera, along -z. So their right is +x, and up is +y.
"""

import math
from dataclasses import dataclass

Axis = tuple[int, int, int]
RIGHT, UP, DOWN, FORWARD = (1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, -1)


@dataclass(frozen=True)
class Movement:
    """A move along an axis, in metres, or a turn about it, in radians."""

    name: str
    """Fits "when you ..."."""
    prompt: str
    axis: Axis
    amount: float
    is_turn: bool = False
    is_roll: bool = False
    """Whether the axis is the device's own, which tips with it."""


@dataclass(frozen=True, kw_only=True)
class Profile:
    """One kind of device."""

    kind: str
    get_ready: str
    lead_in: float
    """The seconds that getting ready takes, at least."""
    movements: tuple[Movement, ...]
    least_rate: float
    most_jitter: float
    """In metres."""
    most_age: float = 0.15
    """Of a reading when it arrives, in seconds."""
    follows_heading: bool = False
    """Whether forward is wherever the wearer faces, as no screen defines it."""
    points_forward: bool = False
    """Whether it is known how it is held. A tracker may be mounted any way up."""
    needs_position: bool = True

    @property
    def moves(self) -> list[Movement]:
        return [movement for movement in self.movements if not movement.is_turn]

    @property
    def turns(self) -> list[Movement]:
        return [movement for movement in self.movements if movement.is_turn]


def _turns(left: str, down: str, roll: str) -> tuple[Movement, Movement, Movement]:
    return (
        Movement("turned left", left, UP, math.radians(45), True),
        Movement("tipped down", down, (-1, 0, 0), math.radians(30), True),
        Movement("rolled right", roll, FORWARD, math.radians(30), True, is_roll=True),
    )


def _interleaved(moves: tuple[Movement, ...], turns: tuple[Movement, ...]) -> tuple[Movement, ...]:
    """One of each comes first, which soon shows whether anybody is there."""
    return (moves[0], turns[0], *moves[1:], *turns[1:])


CAMERA = Profile(
    kind="depth camera",
    get_ready="Stand about 2 m from the camera, facing it, with nothing else between you and it.",
    lead_in=8,
    movements=(
        Movement("moved right", "Step 50 cm to your right", RIGHT, 0.5),
        # The middle of a body drops half as far as its head.
        Movement("moved down", "Bend your knees, to be 40 cm lower", DOWN, 0.2),
        Movement("moved forward", "Step 50 cm toward the camera", FORWARD, 0.5),
    ),
    least_rate=12,
    most_jitter=0.05,
    most_age=0.25,
)
STYLUS = Profile(
    kind="stylus",
    get_ready="Hold the stylus level, in the middle of its reach, with its tip toward the screen.",
    lead_in=5,
    movements=_interleaved(
        (
            Movement("moved right", "Move it 5 cm to your right", RIGHT, 0.05),
            Movement("moved up", "Move it 5 cm up", UP, 0.05),
            Movement("moved forward", "Move it 5 cm toward the screen", FORWARD, 0.05),
        ),
        _turns(
            "Point its tip 45 degrees to your left",
            "Point its tip 30 degrees down",
            "Twist it 30 degrees clockwise, as you would a screwdriver",
        ),
    ),
    least_rate=500,
    most_jitter=0.001,
    most_age=0.05,
    points_forward=True,
)
HEADSET = Profile(
    kind="headset",
    get_ready="Put the headset on, with room to step, and look straight ahead.",
    lead_in=10,
    movements=_interleaved(
        (
            Movement("moved right", "Step 30 cm to your right", RIGHT, 0.3),
            Movement("moved down", "Bend your knees, to be 20 cm lower", DOWN, 0.2),
            Movement("moved forward", "Step 30 cm forward", FORWARD, 0.3),
        ),
        _turns(
            "Turn your head 45 degrees to your left",
            "Nod 30 degrees down",
            "Tilt your head 30 degrees toward your right shoulder",
        ),
    ),
    least_rate=40,
    most_jitter=0.003,
    follows_heading=True,
    points_forward=True,
    needs_position=False,
)
TRACKER = Profile(
    kind="tracker",
    get_ready="Wear or hold what is tracked, and face the screen.",
    lead_in=5,
    movements=_interleaved(
        (
            Movement("moved right", "Move 20 cm to your right", RIGHT, 0.2),
            Movement("moved down", "Move 20 cm down", DOWN, 0.2),
            Movement("moved forward", "Move 20 cm toward the screen", FORWARD, 0.2),
        ),
        _turns(
            "Turn 45 degrees to your left",
            "Nod, or tip it, 30 degrees down",
            "Tilt 30 degrees toward your right shoulder",
        ),
    ),
    least_rate=20,
    most_jitter=0.01,
    needs_position=False,
)
