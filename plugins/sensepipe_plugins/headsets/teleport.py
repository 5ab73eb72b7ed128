"""The arc of a teleport: where it lands, whether one can stand there, and how it looks."""

import math
from typing import NamedTuple

import numpy as np

from sensepipe import Instances, Model, Pose, Thing, vec
from sensepipe.geometry import Floats
from sensepipe_plugins.headsets.ground import Ground

STEEPEST = math.radians(35)
BODY_RADIUS, BODY_HEIGHT = 0.15, 1.8
STEP_HEIGHT = 0.25
"""What is lower than this is stepped over."""
_FOOTHOLD = 0.08
_GRAVITY = vec(0, -9.81, 0)
_SEGMENTS = 48
_RING = np.array([(math.cos(a), 0, math.sin(a)) for a in np.radians(range(0, 360, 45))])
_UP = vec(0, 1, 0)
_ALLOWED, _REFUSED = "#35e0ff", "#ff4040"


class Arc(NamedTuple):
    points: Floats
    """From the hand to what it meets."""
    landing: Floats | None
    """None unless one can stand where it ends."""


def trace_arc(ground: Ground, head: Floats, hand: Pose, reach: float) -> Arc:
    """A thrown stone's path, along the hand's -z. At 45 degrees it goes `reach` on the level."""
    speed = math.sqrt(reach * -_GRAVITY[1])
    velocity = hand.to_room(vec(0, 0, -speed)) - hand.position
    times = np.linspace(0, 0.3 * speed + 0.5, _SEGMENTS + 1)[:, None]
    flight = hand.position + velocity * times + _GRAVITY * times**2 / 2
    points = np.vstack([head, flight])  # from the head, as the hand may have reached through a wall
    shares, on_floor = ground.cast(points[:-1], points[1:])
    if not (hits := np.flatnonzero(shares <= 1)).size:
        return Arc(flight, None)
    first = hits[0]
    end = points[first] + shares[first] * (points[first + 1] - points[first])
    is_good = first > 0 and on_floor[first] and end[1] < points[first, 1] and can_stand(ground, end)
    return Arc(np.vstack([points[1 : first + 1], end]), end if is_good else None)


def can_stand(ground: Ground, spot: Floats) -> bool:
    """Whether the floor about a spot is level enough, and there is room for a body on it."""
    rise = _FOOTHOLD * math.tan(STEEPEST) * _UP
    feet = spot + _FOOTHOLD * _RING
    shares, on_floor = ground.cast(feet + rise, feet - rise)
    if (on_floor & (shares <= 1)).sum() < len(_RING) - 2:  # as two may fall in a crack
        return False
    levels = spot + np.linspace(STEP_HEIGHT, BODY_HEIGHT, 5)[:, None] * _UP
    rims = levels[:, None] + BODY_RADIUS * _RING
    starts = np.vstack([spot + 0.01 * _UP, rims[0], levels.repeat(len(_RING), axis=0)])
    ends = np.vstack([levels[-1], rims[-1], *rims])
    return bool((ground.cast(starts, ends)[0] > 1).all())


def arc_things(arc: Arc) -> dict[str, Thing]:
    """Beads along it, and a ring where one may land."""
    color = _REFUSED if arc.landing is None else _ALLOWED
    along = np.cumsum([0, *np.linalg.norm(np.diff(arc.points, axis=0), axis=1)])
    spaced = np.arange(along[-1], min(along[-1] - 1e-9, 0.2), -max(0.12, along[-1] / 80))
    beads = np.column_stack([np.interp(spaced, along, axis) for axis in arc.points.T])
    things: dict[str, Thing] = {
        "teleport arc": Instances(
            mesh="box",
            positions=beads.astype(np.float32),
            sizes=(0.008 + 0.006 * spaced).astype(np.float32),
            color=color,
            lit=False,
            shadow=False,
            solid=False,
        )
    }
    if arc.landing is not None:
        things["teleport mark"] = Model(
            mesh="torus",
            size=(0.5, 0.04, 0.5),
            position=arc.landing + 0.02 * _UP,
            color=color,
            lit=False,
            shadow=False,
            solid=False,
        )
    return things
