"""What each contact asks of MuJoCo's solver.

Between the two halves of a step, each contact has three rows: its normal and two tangents. Each
row has a reference acceleration, which the solver meets as far as the friction cone allows.
MuJoCo's own are those of a spring and damper. We replace them with what reaches a wanted velocity
in one step, for four reasons.

- MuJoCo's convex friction lifts whatever slides, by the coefficient times the slip, so a block
  hops along. Taking that term off again is De Saxce's correction, and leaves Coulomb's law.
- A spring would throw overlapping things apart. We undo a slight overlap slowly, and a deep one
  by a split impulse: a second solution, which changes positions and not velocities.
- A knock gives back a set share of its speed, and a resting contact still does not ring.
- A mocap body has no velocity of its own, so could not carry anything.
"""

from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray

from sensepipe.geometry import Floats
from sensepipe_plugins.physics.triangles import cross_each

IMPEDANCE = (0.99, 0.9999, 0.001, 0.5, 2)
"""MuJoCo's `solimp`. It hardens with depth, so that a light thing bears a heavy one."""
RECOVERY = 0.2
"""The share of an overlap that is undone in each step."""
_RECOVERY_SPEED, _UNTANGLING_SPEED = 0.03, 0.2
_SLOP = 5e-5
"""The overlap that is left, so that a resting contact is found again in each step."""
_SLIGHT_OVERLAP, DEEP_OVERLAP = 3e-4, 4e-3
_FASTEST_GRAZE = 2.0
_SLOWEST_BOUNCE, _BOUNCE_ITERATIONS = 0.1, 4


class Contacts:
    """The contacts that the coming step will solve, a row of each array for each."""

    def __init__(self, data: Any) -> None:
        self._data, contact = data, data.contact
        is_active = contact.efc_address >= 0
        count = int(np.count_nonzero(is_active))
        active = slice(None) if count == len(is_active) else is_active
        self.rows = slice(data.nefc - 3 * count, None)
        """Theirs among the solver's, which follow those of the joints."""
        self.velocities: Floats = data.efc_vel[self.rows].reshape(-1, 3).copy()
        """Of the second geom against the first: along the normal, and then the tangents."""
        self.geoms: NDArray[np.int32] = contact.geom[active]
        self.points: Floats = contact.pos[active]
        self.frames: Floats = contact.frame[active].reshape(-1, 3, 3)
        """The normal, from the first geom to the second, and then the tangents."""
        self.depths: Floats = -contact.dist[active]
        self.frictions: Floats = contact.friction[active, 0]

    def move_followers(self, twists: Floats, geom_mocaps: NDArray[np.int32]) -> None:
        """Count in each mocap body's velocity and angular velocity. Other geoms' mocap is -1."""
        mocaps = geom_mocaps[self.geoms]
        rows, sides = np.nonzero(mocaps >= 0)
        if rows.size:
            mocap = mocaps[rows, sides]
            twist, arms = twists[mocap], self.points[rows] - self._data.mocap_pos[mocap]
            moves = (twist[:, :3] + cross_each(twist[:, 3:], arms)) * (2 * sides - 1)[:, None]
            np.add.at(self.velocities, rows, (self.frames[rows] @ moves[:, :, None])[:, :, 0])


class ContactLaw:
    """For each step that has contacts: `prepare`, `apply`, MuJoCo's second half, and `finish`."""

    def __init__(self, model: Any, data: Any, bounces: Floats) -> None:
        self._model, self._data, self._timestep = model, data, model.opt.timestep
        self._bounces = bounces if bounces.any() else None
        self._down = model.opt.gravity / (np.linalg.norm(model.opt.gravity) or 1)
        self._tangled: NDArray[np.bool_] | None = None
        self._untangling: Floats | None = None
        self._supports: list[tuple[int, Floats, float]] = []
        self.expect_overlaps()

    def expect_overlaps(self) -> None:
        """Things have been placed, so even a slight overlap is not the work of a knock."""
        self._tangled = np.ones(self._model.ngeom, bool)

    def prepare(self, contacts: Contacts) -> None:
        """What rests on one tile is sunk by the slop, so it must pass the side of the next."""
        is_sideways = np.abs(contacts.frames[:, 0] @ self._down) < 0.7
        self._overlaps = contacts.depths - _SLOP - _SLOP * is_sideways
        if (grazes := is_sideways & (contacts.depths < 1.5 * _SLOP)).any():
            closing = contacts.velocities[:, 0]
            closing[
                grazes & (contacts.depths >= 0) & (closing < 0) & (closing > -_FASTEST_GRAZE)
            ] = 0

    def apply(self, contacts: Contacts, has_knock: bool) -> None:
        wanted = np.minimum(self._overlaps * (RECOVERY / self._timestep), _RECOVERY_SPEED)
        if (tangled := self._find_tangled(contacts)) is not None:
            self._set_references(contacts, np.where(tangled, _UNTANGLING_SPEED, wanted))
            self._untangling = self._solve()
            self._supports = self._find_supports(contacts, tangled)
            wanted = np.minimum(wanted, 0)
            # The solver may give up on a tangle. Begun from a dead stop, it still adds no speed.
            self._data.qacc_warmstart = self._data.qvel / -self._timestep
        if has_knock and self._bounce(contacts, wanted):
            self._untangling = None
        else:
            self._set_references(contacts, wanted)

    def finish(self) -> None:
        if self._untangling is not None:
            drift = (self._untangling - self._data.qacc) * self._timestep
            limits = 2 * _UNTANGLING_SPEED / self._model.dof_length  # a wedge would multiply it
            drift = np.clip(drift, -limits, limits)
            mujoco.mj_integratePos(self._model, self._data.qpos, drift, self._timestep)
            self._untangling = None
        # Past the middle of a thin floor, the nearest way out would be through it.
        while self._supports:
            joint, up, height = self._supports.pop()
            position, velocity = self._translation(joint)
            position += up * max(height - float(up @ position), 0)
            velocity -= up * min(float(up @ velocity), 0)

    def _find_supports(
        self, contacts: Contacts, tangled: NDArray[np.bool_]
    ) -> list[tuple[int, Floats, float]]:
        """Each free thing that is sunk in the top of a fixed one: its joint, normal and height."""
        model, supports = self._model, []
        is_fixed = model.geom_conaffinity[contacts.geoms] == 0
        for row, side in zip(*np.nonzero(is_fixed & tangled[:, None]), strict=True):
            up = contacts.frames[row, 0] * (1 - 2 * side)
            joint = model.body_jntadr[model.geom_bodyid[contacts.geoms[row, 1 - side]]]
            if up @ self._down < -0.7 and model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_FREE.value:
                supports.append((joint, up, up @ self._translation(joint)[0]))
        return supports

    def _translation(self, joint: int) -> tuple[Floats, Floats]:
        """A free joint's position and velocity, in place."""
        position, dof = self._model.jnt_qposadr[joint], self._model.jnt_dofadr[joint]
        return self._data.qpos[position:][:3], self._data.qvel[dof:][:3]

    def _find_tangled(self, contacts: Contacts) -> NDArray[np.bool_] | None:
        """The contacts that are deep, or that were and have not yet come clear."""
        tangled = contacts.depths > DEEP_OVERLAP
        if self._tangled is not None:
            were = self._tangled[contacts.geoms].all(axis=1)
            tangled |= were & (contacts.depths > _SLIGHT_OVERLAP)
        if not tangled.any():
            self._tangled = None
            return None
        self._tangled = np.zeros(self._model.ngeom, bool)
        self._tangled[contacts.geoms[tangled]] = True
        return tangled

    def _bounce(self, contacts: Contacts, wanted: Floats) -> bool:
        """Newton's restitution. Says whether it has been asked for."""
        if self._bounces is None:
            return False
        closing = -contacts.velocities[:, 0]
        rebounds = closing * self._bounces[contacts.geoms].max(axis=1)
        has_just_met = contacts.depths < 2 * closing * self._timestep + _SLIGHT_OVERLAP
        if self._tangled is not None:  # what is buried in one thing does not bounce off another
            buried = contacts.geoms[~has_just_met & (contacts.depths > _SLIGHT_OVERLAP)]
            has_just_met &= ~np.isin(
                contacts.geoms, buried[self._model.geom_conaffinity[buried] > 0]
            ).any(axis=1)
        if not (bouncing := has_just_met & (rebounds > _SLOWEST_BOUNCE)).any():
            return False
        # The correction needs the slip after the step. Only in a knock is that far from the last.
        slips, changes = contacts.velocities, np.empty(self._data.nefc)
        for _ in range(_BOUNCE_ITERATIONS):
            self._set_references(contacts, np.where(bouncing, rebounds, wanted), slips)
            accelerations = self._solve()
            mujoco.mj_mulJacVec(self._model, self._data, changes, accelerations * self._timestep)
            slips = contacts.velocities + changes[contacts.rows].reshape(-1, 3)
        # With friction, or with several contacts at once, Newton's law can make energy.
        data = self._data
        power = data.efc_force[contacts.rows] @ (contacts.velocities + slips).ravel()
        allowance = 0.005 * (data.qfrc_constraint @ accelerations) * self._timestep
        has_converged = data.solver_niter[: data.nisland].max() < self._model.opt.iterations
        return bool(has_converged and power <= allowance)

    def _set_references(
        self, contacts: Contacts, separations: Floats, slips: Floats | None = None
    ) -> None:
        slips = contacts.velocities if slips is None else slips
        changes = -contacts.velocities
        changes[:, 0] += separations - contacts.frictions * np.hypot(slips[:, 1], slips[:, 2])
        self._data.efc_aref[contacts.rows] = changes.ravel() / self._timestep

    def _solve(self) -> Floats:
        """The accelerations, if the step were taken now."""
        mujoco.mj_fwdAcceleration(self._model, self._data)
        mujoco.mj_fwdConstraint(self._model, self._data)
        return np.array(self._data.qacc)
