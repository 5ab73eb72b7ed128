"""Pulls a held body after its hand. It is a servo of limited force, so contacts always win."""

import math
from typing import TYPE_CHECKING

import numpy as np

from sensepipe import Pose, vec
from sensepipe.geometry import ZERO, Floats, compose, cross, limited, rotation, rotation_between

if TYPE_CHECKING:
    from sensepipe_plugins.physics.bodies import RigidBody
    from sensepipe_plugins.physics.simulation import Simulation

STRENGTH = 300.0
"""In newtons."""
_FREE_ACCELERATION, _TOUCHING_ACCELERATION = 300.0, 25.0
_LEAST_PULL = 30.0
"""On a joint, whose spring or friction may be far more than its weight."""
_CONTACT_MEMORY = 0.03
_CATCH_UP_SPEED, _CATCH_UP_SPIN = 2.0, 12.0
_VELOCITY_GAIN, _SERVO_PERIOD = 200.0, 0.0025
_THROW_SECONDS = 0.1
_PLACING_SPEED = 1.0
_DEEPEST_OVERLAP = 0.002
_TELEPORT_LIFTS = np.arange(0, 0.26, 0.05)


class Hold:
    """A free body keeps its place and turn in the hand. A jointed one is pulled by one point."""

    def __init__(
        self, simulation: "Simulation", body: "RigidBody", hand: Pose, point: Floats
    ) -> None:
        self.body, self._simulation = body, simulation
        anchor = Pose(position=point if body.joint else body.center_of_mass)
        self._anchor = self._body_pose().from_room(anchor.position)
        self._in_hand = hand.undone().carrying(anchor.replace(orientation=body.orientation))
        self._gain = min(_VELOCITY_GAIN, 0.5 / simulation.timestep)
        self._touched_at = self._servo_due = -math.inf
        self._wrench: tuple[Floats, Floats] = (ZERO, ZERO)
        self.gap = 0.0
        """How far it is from where the hand would have it."""
        self.follow(hand, 0)

    def follow(self, hand: Pose, lead: float) -> None:
        """The hand is taken to move on from its time for `lead` seconds, and then to stop."""
        self._target, self._lead = hand.carrying(self._in_hand).replace(time=hand.time), lead

    def pull(self) -> None:
        """Before each step. With short steps, one force serves for several."""
        simulation = self._simulation
        if simulation.time + simulation.timestep > self._servo_due:
            self._servo_due = simulation.time + _SERVO_PERIOD
            self._wrench = self._servo()
        self.body.apply(*self._wrench)

    def throw(self, hand: Pose) -> None:
        """Give it the hand's motion, as far as the hand could have. A door keeps its own."""
        body, simulation = self.body, self._simulation
        if body.joint:
            return
        thrown, most = hand.carrying(self._in_hand), self._most_acceleration() * _THROW_SECONDS
        velocity, spin = thrown.velocity, thrown.angular_velocity
        if math.hypot(*velocity) > _PLACING_SPEED:  # it has been in flight since the hand opened
            velocity = velocity + simulation.gravity * min(max(simulation.time - hand.time, 0), 0.2)
        body.set_velocity(
            limited(velocity, math.hypot(*body.velocity) + most),
            limited(spin, math.hypot(*body.angular_velocity) + most / body.radius),
        )

    def carry(self, shift: Pose) -> bool:
        """Move it with a teleport, or a little above that if there is no room. False if none is."""
        body = self.body
        if body.joint:
            return False
        twist = body.twist()
        was = self._body_pose().replace(velocity=twist[3:], angular_velocity=twist[:3])
        moved = shift.carrying(was)
        for height in _TELEPORT_LIFTS:
            self._place(moved.replace(position=moved.position + vec(0, height, 0)))
            if self._contact_depths().max(initial=0) < _DEEPEST_OVERLAP:
                return True
        self._place(was)
        return False

    def _servo(self) -> tuple[Floats, Floats]:
        """A force at the centre of mass, and a torque."""
        target = self._target
        ahead = max(self._simulation.time - target.time, 0)
        is_moving, ahead = ahead < self._lead, min(ahead, self._lead)
        place = target.position + target.velocity * ahead
        velocity = target.velocity if is_moving else ZERO
        if self._contact_depths().size:
            self._touched_at = self._simulation.time
        if self.body.joint:
            return self._pull_point(place, velocity)
        orientation = compose(rotation(target.angular_velocity * ahead), target.orientation)
        return self._pull_whole(place, velocity, orientation, target.angular_velocity * is_moving)

    def _pull_whole(
        self, place: Floats, velocity: Floats, orientation: Floats, spin: Floats
    ) -> tuple[Floats, Floats]:
        body, most = self.body, self._most_acceleration()
        wanted = self._wanted_velocity(place - body.center_of_mass, velocity, most)
        acceleration = limited(self._gain * (wanted - body.velocity), most)
        force = limited(body.mass * (acceleration - self._simulation.gravity), STRENGTH)
        turn = rotation_between(body.orientation, orientation)
        most_turning = most / body.radius
        spin = spin + self._closing(turn, _CATCH_UP_SPIN, most_turning)
        turning = limited(self._gain * (spin - body.angular_velocity), most_turning)
        return force, body.inertia @ turning

    def _pull_point(self, place: Floats, velocity: Floats) -> tuple[Floats, Floats]:
        body = self.body
        point = self._body_pose().to_room(self._anchor)
        mobility = body.mobility_at(point)
        if not (inverse_mass := float(np.trace(mobility))) > 1e-9:  # it is held by its very hinge
            return ZERO, ZERO
        strongest = min(max(_TOUCHING_ACCELERATION / inverse_mass, _LEAST_PULL), STRENGTH)
        wanted = self._wanted_velocity(place - point, velocity, strongest * inverse_mass)
        acceleration = self._gain * (wanted - body.velocity_at(point))
        # Damped least squares, which asks for no force along the ways that the joint forbids.
        damped = mobility @ mobility + (1e-3 * inverse_mass) ** 2 * np.eye(3)
        force = limited(
            np.asarray(np.linalg.solve(damped, mobility @ acceleration), float), strongest
        )
        return force, cross(point - body.center_of_mass, force)

    def _wanted_velocity(self, error: Floats, velocity: Floats, acceleration: float) -> Floats:
        self.gap = math.hypot(*error.tolist())
        return velocity + self._closing(error, _CATCH_UP_SPEED, acceleration)

    def _closing(self, error: Floats, fastest: float, acceleration: float) -> Floats:
        """The rate at which to close an error: no faster than it could stop from."""
        stoppable = math.sqrt(acceleration * math.hypot(*error.tolist()))
        return limited(error * (self._gain / 4), min(fastest, stoppable))

    def _most_acceleration(self) -> float:
        """Against something it is far weaker, so that it cannot crush a stack or enter a wall."""
        is_touching = self._simulation.time < self._touched_at + _CONTACT_MEMORY
        most = _TOUCHING_ACCELERATION if is_touching else _FREE_ACCELERATION
        return min(most, STRENGTH / self.body.mass)

    def _contact_depths(self) -> Floats:
        contacts, own = self._simulation.data.contact, self.body.geoms
        geoms = contacts.geom
        return np.asarray(-contacts.dist[((geoms >= own.start) & (geoms < own.stop)).any(axis=1)])

    def _body_pose(self) -> Pose:
        return Pose(position=self.body.position, orientation=self.body.orientation)

    def _place(self, pose: Pose) -> None:
        numbers = np.concatenate([pose.position, pose.orientation])
        self.body.place(numbers, pose.velocity, pose.angular_velocity)
