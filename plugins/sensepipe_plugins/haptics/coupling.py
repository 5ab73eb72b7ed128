"""What passes between a stylus and a physics engine. `ext/haptics/coupling.pyx` says why."""

from collections.abc import Callable, Iterator

import numpy as np

from sensepipe import LocalMessage, Quaternion, Record, Time, Vec3
from sensepipe.geometry import Floats, rotation_matrix
from sensepipe_plugins.haptics.scene_colliders import Location


class Coupling(Record):
    """A spring from a rigid body to a stylus, whose force the hand feels already.

    A body's frame has its centre of mass as the origin.
    """

    body: int
    """As `Motion.body`."""
    anchor: Vec3
    """The spring's end on the body, in its frame."""
    normal: Vec3
    """Out of the surface there, in its frame. It is zero for a body that is held."""
    target: Vec3
    """The spring's other end, in the room."""
    velocity: Vec3
    """Of `target`."""
    stiffness: float
    """In N/m."""
    friction: float
    """Coulomb's coefficient, between the tip and the surface."""
    orientation: Quaternion | None = None
    """For a body that is held: how it should be turned in the room."""


class Couplings(LocalMessage):
    """What a stylus does to a physics engine's bodies, at one tick."""

    position: Vec3
    """Of its proxy."""
    peak: float
    """The most force that it can give, in newtons."""
    couplings: tuple[Coupling, ...] = ()
    """One for each solid that it holds, presses on or all but touches."""


class Motion(Record):
    """The state of a rigid body that is near a stylus."""

    body: int
    """A number for it, which changes whenever it is placed anew."""
    solids: dict[str, Floats]
    """The models that make it up, by name: each one's position and quaternion in its frame."""
    position: Vec3
    """Of its centre of mass, in the room."""
    orientation: Quaternion
    """In the room."""
    velocity: Vec3
    """Of its centre of mass."""
    angular_velocity: Vec3
    """About the room's axes."""
    stiffest: float
    """The stiffest spring, in N/m, that the engine can put on it stably."""
    strongest: float
    """The most force, in newtons, that the engine lets a stylus put on it."""
    heard: Time
    """The time of the `Couplings` that the engine last had from the styluses near it."""


class Motions(LocalMessage):
    """The bodies near styluses, sent far more often than a scene can be."""

    motions: tuple[Motion, ...] = ()
    """The nearest come first."""


SolidMotion = tuple[int, int, int, int, Floats]


def entries_of(message: Motions, locate: Callable[[str], Location | None]) -> Iterator[SolidMotion]:
    """For the tick: one for each solid that it can feel."""
    for motion in message.motions:
        state = np.concatenate(
            [
                (message.time, motion.heard),
                motion.position,
                motion.orientation,
                motion.velocity,
                motion.angular_velocity,
                (motion.stiffest, motion.strongest),
            ]
        )
        for name, pose in motion.solids.items():
            if place := locate(name):
                numbers = np.concatenate([state, pose])
                if place.origin.any():
                    numbers[-7:-4] += rotation_matrix(pose[3:]) @ place.origin
                if np.isfinite(numbers).all():
                    yield place.source, place.row, place.id, motion.body, numbers


def coupling_from(row: Floats) -> Coupling:
    """From the tick's own."""
    stiffness, friction = row[13:15].tolist()
    return Coupling(
        body=int(row.view(np.int64)[0]),
        anchor=row[1:4],
        normal=row[4:7],
        target=row[7:10],
        velocity=row[10:13],
        stiffness=stiffness,
        friction=friction,
        orientation=row[15:19] if row[15:19].any() else None,
    )
