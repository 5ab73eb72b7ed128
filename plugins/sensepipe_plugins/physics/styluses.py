"""Lets styluses push and hold a world's bodies, and tells them how those near them move."""

from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sensepipe import Many, Model
from sensepipe.geometry import UNROTATED, ZERO, Floats, rotation_between
from sensepipe_plugins.haptics import Coupling, Couplings, Motion, Motions
from sensepipe_plugins.physics import stylus_springs as springs

if TYPE_CHECKING:
    from sensepipe_plugins.physics.bodies import RigidBody
    from sensepipe_plugins.physics.simulation import Simulation

_TIMEOUT = 0.25
"""A stylus that has said nothing for so long has let go."""
_LONGEST_PREDICTION = 0.04
_REACH, _MOST_NEAR = 0.04, 6
"""A stylus is told of so many bodies within so many metres, and of any that it is coupled to."""
_UNLIMITED = 1e6
_OWN_FRAME = np.concatenate([ZERO, UNROTATED])


class _Spring(NamedTuple):
    body: "RigidBody"
    coupling: Coupling
    gains: springs.Gains
    stylus: Couplings


class Styluses:
    """Call `read` before the simulation advances, and `motions` after."""

    def __init__(self, readers: Many[Couplings], simulation: "Simulation") -> None:
        self._readers, self._simulation = readers, simulation
        self._live: list[Couplings] = []
        self._springs: list[_Spring] = []
        self._holders: Counter[RigidBody] = Counter()
        self._listed: list[RigidBody] = []
        self._numbers: dict[RigidBody, int] = {}
        self._bodies: dict[int, RigidBody] = {}
        self._solids: dict[RigidBody, dict[str, Floats]] = {}
        self._generation = -1
        # So that a world that has been restarted uses none of its old numbers.
        self._last_number = round(simulation.time * 1e9)
        simulation.before_step.append(self._push)

    def read(self, now: float) -> None:
        messages = (reader.latest() for reader in self._readers)
        self._live = [each for each in messages if each and now - each.time < _TIMEOUT]
        found = [
            (body, coupling, stylus)
            for stylus in self._live
            for coupling in stylus.couplings
            if (body := self._bodies.get(coupling.body)) and body.is_present
        ]
        counts = Counter(body for body, _, _ in found)
        self._holders = Counter(body for body, each, _ in found if each.orientation is not None)
        self._springs = [
            _Spring(body, coupling, self._gains(body, coupling, stylus, counts[body]), stylus)
            for body, coupling, stylus in found
        ]

    def motions(self) -> Motions:
        simulation = self._simulation
        bodies = [*simulation.bodies.values()]
        if simulation.generation != self._generation or bodies != self._listed:
            self._index_bodies()
        heard: dict[RigidBody, float] = {}
        for body, _, _, stylus in self._springs:
            if body.is_present:
                heard[body] = min(heard.get(body, stylus.time), stylus.time)
        for stylus in sorted(self._live, key=lambda stylus: -stylus.time):
            for body in self._near(stylus.position):
                heard.setdefault(body, stylus.time)
        motions = tuple(self._motion_of(body, time) for body, time in heard.items())
        return Motions(time=simulation.time, motions=motions)

    def _index_bodies(self) -> None:
        simulation, known = self._simulation, self._numbers
        self._generation, self._listed = simulation.generation, [*simulation.bodies.values()]
        self._ids = [body.id for body in self._listed]
        self._radii = np.array([body.radius for body in self._listed])
        self._numbers = {body: known.get(body) or self._new_number() for body in self._listed}
        self._bodies = {number: body for body, number in self._numbers.items()}
        self._solids = {body: {} for body in self._listed}
        for name, solid in simulation.layout.solids.items():
            body = simulation.bodies.get(name if solid.mass else solid.owner or "")
            if body and isinstance(solid.thing, Model):
                pose = np.array(_OWN_FRAME if solid.mass else solid.poses[0])
                pose[:3] -= simulation.model.body_ipos[body.id]
                self._solids[body][name] = pose

    def _new_number(self) -> int:
        self._last_number += 1
        return self._last_number

    def _near(self, point: Floats) -> list["RigidBody"]:
        offsets = self._simulation.data.xipos[self._ids] - point
        distances = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
        near = np.flatnonzero(distances < self._radii + _REACH)
        nearest = near[np.argsort((distances - self._radii)[near], kind="stable")]
        return [self._listed[index] for index in nearest[:_MOST_NEAR]]

    def _motion_of(self, body: "RigidBody", heard: float) -> Motion:
        return Motion(
            body=self._numbers[body],
            solids=self._solids[body],
            position=body.center_of_mass,
            orientation=body.orientation,
            velocity=body.velocity,
            angular_velocity=body.angular_velocity,
            stiffest=springs.stiffest_for(body.mass, self._simulation.timestep),
            strongest=_strongest_on(body),
            heard=min(heard, self._simulation.time),
        )

    def _gains(
        self, body: "RigidBody", coupling: Coupling, stylus: Couplings, sharing: int
    ) -> springs.Gains:
        timestep = self._simulation.timestep
        anchor = body.center_of_mass + self._axes_of(body) @ coupling.anchor
        mobility = float(np.linalg.norm(body.mobility_at(anchor)))  # at least its eigenvalues
        stiffness = min(coupling.stiffness, springs.stiffest_for(body.mass, timestep))
        strongest = min(stylus.peak, _strongest_on(body))
        return springs.gains_for(stiffness, strongest, mobility * sharing, timestep)

    def _axes_of(self, body: "RigidBody") -> Floats:
        axes: Floats = self._simulation.data.xmat[body.id].reshape(3, 3)
        return axes

    def _push(self) -> None:
        time = self._simulation.time
        for body, coupling, gains, stylus in self._springs:
            if not body.is_present:
                continue
            ahead = min(max(time - stylus.time, -_LONGEST_PREDICTION), _LONGEST_PREDICTION)
            velocity = coupling.velocity if ahead < _LONGEST_PREDICTION else ZERO
            axes = self._axes_of(body)
            arm, normal = axes @ coupling.anchor, axes @ coupling.normal
            anchor = body.center_of_mass + arm
            stretch = coupling.target + ahead * coupling.velocity - anchor
            if coupling.orientation is not None:
                force = springs.holding_force(stretch, velocity - body.velocity_at(anchor), gains)
                torque = self._grip_torque(body, coupling.orientation, arm, stylus.peak)
                body.apply(force, torque, anchor)
            elif stretch @ normal < 0:
                slip = velocity - body.velocity_at(anchor)
                force = springs.pressing_force(stretch, slip, normal, coupling.friction, gains)
                body.apply(force, point=anchor)

    def _grip_torque(self, body: "RigidBody", wanted: Floats, arm: Floats, peak: float) -> Floats:
        if body.joint:
            return ZERO
        error = rotation_between(body.orientation, wanted)
        weight, timestep = body.mass * self._simulation.gravity, self._simulation.timestep
        turning = springs.turning_torque(error, body.angular_velocity, body.inertia, timestep)
        return springs.grip_torque(turning, arm, weight, peak) / self._holders[body]


def _strongest_on(body: "RigidBody") -> float:
    """A joint keeps a body from being shot away, and a button's spring may need any force."""
    return _UNLIMITED if body.joint else body.mass * springs.GREATEST_ACCELERATION
