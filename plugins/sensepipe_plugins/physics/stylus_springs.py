"""The world's half of a virtual coupling: the forces that a stylus puts on a body in one step.

Each is a damped spring to where the tip is expected to be by then. It is worked out afresh from
the body's own state in every step, so the body feels no delay, and its gains are bounded by the
body's mass, so an explicit step is stable. The hand feels only the spring: the damper is here to
keep the body in phase with the tip.
"""

import math
from typing import NamedTuple

from sensepipe.geometry import ZERO, Floats, cross, limited

DAMPING_TIME = 0.02
"""Damping over stiffness."""
FASTEST_CLOSING = 0.4
"""In metres a second. However far a spring is stretched, it brings a body no faster."""
GREATEST_ACCELERATION = 400.0
"""In metres a second squared. A harder press would shoot a light body out from under the tip."""
_TURNING_FREQUENCY, _LONGEST_TURN = 200.0, 0.1
_LEVER = 0.05
"""With the device's peak force, this gives the most torque that a grip has."""


class Gains(NamedTuple):
    """Of one spring."""

    stiffness: float
    damping: float
    strongest: float


def stiffest_for(mass: float, timestep: float) -> float:
    """A stiffness that `gains_for` allows at the corners of a block of this mass, or nearly."""
    return mass / (14 * timestep**2)


def gains_for(stiffness: float, strongest: float, mobility: float, timestep: float) -> Gains:
    """`mobility` is the inverse of the least mass that the spring can meet."""
    deadbeat = 1 / (max(mobility, 1e-12) * timestep)
    stiffness = min(stiffness, 0.5 * deadbeat / timestep)
    return Gains(stiffness, min(stiffness * DAMPING_TIME, deadbeat), strongest)


def holding_force(stretch: Floats, slip: Floats, gains: Gains) -> Floats:
    """`stretch` runs from the body to the tip, and `slip` is its rate of change."""
    spring = limited(gains.stiffness * stretch, gains.strongest)
    if distance := math.hypot(*stretch.tolist()):
        closing = -float(slip @ stretch) / distance
        spring = spring * min(max(2 - 2 * closing / FASTEST_CLOSING, 0), 1)
    return limited(spring + gains.damping * slip, gains.strongest)


def pressing_force(
    stretch: Floats, slip: Floats, normal: Floats, friction: float, gains: Gains
) -> Floats:
    """The part of the `holding_force` that a tip can give by contact: within the friction cone."""
    force = holding_force(stretch, slip, gains)
    pressure = -float(force @ normal)
    if pressure <= 0:
        return ZERO
    return limited(force + pressure * normal, friction * pressure) - pressure * normal


def turning_torque(error: Floats, spin: Floats, inertia: Floats, timestep: float) -> Floats:
    """Turns a body through a rotation vector, critically damped."""
    frequency = min(_TURNING_FREQUENCY, 0.2 / timestep)
    return inertia @ (frequency**2 * limited(error, _LONGEST_TURN) - 2 * frequency * spin)


def grip_torque(turning: Floats, arm: Floats, weight: Floats, peak: float) -> Floats:
    """It also moves the weight to the grip, at the end of `arm`, so that the body does not droop.

    No device here can give a torque back, so none of this is felt.
    """
    return limited(turning + cross(arm, limited(weight, peak)), peak * _LEVER)
