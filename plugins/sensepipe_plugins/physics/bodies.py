"""A rigid body: its state in MuJoCo, and the ways to push and place it."""

from typing import Any, NamedTuple

import mujoco
import numpy as np

from sensepipe import Joint
from sensepipe.geometry import Floats, cross, rotation_matrix
from sensepipe_plugins.physics.compiler import TO_WXYZ, TO_XYZW


class Engine:
    """A MuJoCo model and its state. Between steps, the first half of the next has been taken."""

    def __init__(self, model: Any) -> None:
        self.model, self.data = model, mujoco.MjData(model)
        self.is_stale = True
        """Whether the state has been edited since that half."""

    def current(self) -> Any:
        """The data, with all that follows from its positions and velocities."""
        if self.is_stale:
            mujoco.mj_step1(self.model, self.data)
            self.is_stale = False
        return self.data


class RigidBody:
    """A model that has a mass. Vectors are in the room's frame. It outlasts rebuilds."""

    def __init__(self, name: str, joint: Joint | None) -> None:
        self.name = name
        self.joint = joint.kind if joint else None
        """Either "hinge", "slider" or None."""
        self.is_present = True
        """False once it has been removed, or another has taken its place."""

    def bind(self, engine: Engine, body_id: int) -> None:
        model = engine.model
        self._engine, self.id = engine, body_id
        position, dof = model.jnt_qposadr[model.body_jntadr[body_id]], model.body_dofadr[body_id]
        self.coordinates: Floats = engine.data.qpos[position:][: 1 if self.joint else 7]
        """Its part of MuJoCo's `qpos`, in place."""
        self.speeds: Floats = engine.data.qvel[dof:][: 1 if self.joint else 6]
        """The same for `qvel`."""
        self.mass = float(model.body_mass[body_id])
        self.geoms = range(
            first := model.body_geomadr[body_id], first + model.body_geomnum[body_id]
        )
        arms = model.geom_pos[self.geoms] - model.body_ipos[body_id]
        self.radius = float((np.linalg.norm(arms, axis=1) + model.geom_rbound[self.geoms]).max())
        """Of a sphere about its centre of mass that holds it all."""

    @property
    def position(self) -> Floats:
        return np.array(self._engine.current().xpos[self.id])

    @property
    def orientation(self) -> Floats:
        return np.array(self._engine.current().xquat[self.id][TO_XYZW])

    @property
    def center_of_mass(self) -> Floats:
        return np.array(self._engine.current().xipos[self.id])

    @property
    def inertia(self) -> Floats:
        """3 by 3, about its centre of mass."""
        axes = self._engine.current().ximat[self.id].reshape(3, 3)
        return np.array(axes * self._engine.model.body_inertia[self.id] @ axes.T)

    @property
    def velocity(self) -> Floats:
        """Of its centre of mass."""
        return self.twist(mujoco.mjtObj.mjOBJ_BODY)[3:]

    @property
    def angular_velocity(self) -> Floats:
        return self.twist(mujoco.mjtObj.mjOBJ_BODY)[:3]

    def twist(self, about: int = mujoco.mjtObj.mjOBJ_XBODY) -> Floats:
        """Its angular velocity, and then the velocity of its `position`."""
        twist, engine = np.empty(6), self._engine
        mujoco.mj_objectVelocity(engine.model, engine.current(), about, self.id, twist, 0)
        return twist

    def velocity_at(self, point: Floats) -> Floats:
        return np.array(self._jacobians(point)[:3] @ self._engine.data.qvel)

    def mobility_at(self, point: Floats) -> Floats:
        """3 by 3: a point's acceleration for each newton there, if it touched nothing."""
        jacobian = self._jacobians(point)[:3]
        solved = np.empty_like(jacobian)
        mujoco.mj_solveM(self._engine.model, self._engine.data, solved, jacobian)
        return jacobian @ solved.T

    def apply(
        self, force: Floats, torque: Floats | None = None, point: Floats | None = None
    ) -> None:
        """Push it during the next step, by default at its centre of mass. Calls add up."""
        if not self.is_present:
            return
        data = self._engine.data
        wrench = data.xfrc_applied[self.id]
        wrench[:3] += force
        if torque is not None:
            wrench[3:] += torque
        if point is not None:
            wrench[3:] += cross(point - self.center_of_mass, force)
        if data.body_awake[self.id] == mujoco.mjtSleepState.mjS_ASLEEP.value:
            self._engine.is_stale = True  # it wakes in the first half of a step

    def set_velocity(self, velocity: Floats, angular_velocity: Floats) -> None:
        """Of its centre of mass. With a joint, it takes as much of this as the joint allows."""
        if not self.is_present:
            return
        if self.joint:
            dof = self._engine.model.body_dofadr[self.id]
            along, about = self._jacobians(self.center_of_mass)[:, dof].reshape(2, 3)
            along_mass, about_mass = self.mass * along, self.inertia @ about
            momentum = along_mass @ velocity + about_mass @ angular_velocity
            self.speeds[0] = momentum / (along_mass @ along + about_mass @ about)
        else:
            arm = self.position - self.center_of_mass
            self.speeds[:3] = velocity + cross(angular_velocity, arm)
            self.speeds[3:] = angular_velocity @ rotation_matrix(self.orientation)
        self._engine.is_stale = True

    def place(self, pose: Floats, velocity: Floats, angular_velocity: Floats) -> None:
        """For one with no joint. The velocity is that of its `position`."""
        self.coordinates[:] = *pose[:3], *pose[3:][TO_WXYZ]
        self.speeds[:] = *velocity, *(angular_velocity @ rotation_matrix(pose[3:]))
        self._engine.is_stale = True

    def _jacobians(self, point: Floats) -> Floats:
        """From all the speeds to a point's velocity, and then to the angular velocity."""
        model = self._engine.model
        rows = np.empty((6, model.nv))
        mujoco.mj_jac(model, self._engine.current(), rows[:3], rows[3:], point, self.id)
        return rows


class Hit(NamedTuple):
    """A point on a body's surface, and how far that is from where one looked."""

    body: RigidBody
    point: Floats
    distance: float
