"""What each contact asks of MuJoCo's solver.

Between the two halves of a step, each contact has three rows: its normal and two tangents. Each
row has a reference acceleration, which the solver meets as far as the friction cone allows.
MuJoCo's own are those of a spring and damper. We replace them with what reaches a wanted velocity
in one step, for four reasons.

- An overlap is undone at a limited speed, where a spring would throw the things apart.
- A knock gives back a set share of its speed, and a resting contact still does not ring.
- A mocap body has no velocity of its own, so could not carry anything.
- MuJoCo's convex friction lifts whatever slides, by the coefficient times the slip, so a block
  hops along. Taking that term off again is De Saxce's correction, and leaves Coulomb's law.
"""

from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray

from sensepipe.geometry import Floats

IMPEDANCE = (0.99, 0.9999, 0.001, 0.5, 2)
"""MuJoCo's `solimp`. It hardens with depth, so that a light thing bears a heavy one."""
RECOVERY = 0.2
"""The share of an overlap that is undone in each step."""
SEPARATION_SPEED = 0.1
_SLOP = 5e-5
"""The overlap that is left, so that a resting contact is found again in each step."""
_SLOWEST_BOUNCE = 0.1
_BOUNCE_ITERATIONS = 4


class Contacts:
    """The contacts that the coming step will solve, a row of each array for each."""

    def __init__(self, model: Any, data: Any) -> None:
        self._model, self._data, self._all = model, data, data.contact
        is_active = self._all.efc_address >= 0
        count = int(np.count_nonzero(is_active))
        self._active = slice(None) if count == len(is_active) else is_active
        self._rows = slice(data.nefc - 3 * count, None)  # they follow those of the joints
        self.velocities: Floats = data.efc_vel[self._rows].reshape(-1, 3)
        """Of the second geom against the first: along the normal, and then the tangents."""

    @property
    def geoms(self) -> NDArray[np.int32]:
        return self._all.geom[self._active]  # type: ignore[no-any-return]

    @property
    def points(self) -> Floats:
        return self._all.pos[self._active]  # type: ignore[no-any-return]

    @property
    def frames(self) -> Floats:
        """The normal, from the first geom to the second, and then the tangents."""
        return self._all.frame[self._active].reshape(-1, 3, 3)  # type: ignore[no-any-return]

    def move_followers(self, twists: Floats) -> None:
        """Count in each mocap body's velocity and angular velocity."""
        model = self._model
        mocaps = model.body_mocapid[model.body_rootid[model.geom_bodyid[self.geoms]]]
        rows, sides = np.nonzero(mocaps >= 0)
        if rows.size:
            mocap = mocaps[rows, sides]
            arms = self.points[rows] - self._data.mocap_pos[mocap]
            moves = twists[mocap, :3] + np.cross(twists[mocap, 3:], arms)
            added = np.einsum("nij,nj,n->ni", self.frames[rows], moves, 2.0 * sides - 1)
            self.velocities = self.velocities.copy()
            np.add.at(self.velocities, rows, added)

    def set_references(self, bounces: Floats | None) -> None:
        """`bounces` has each geom's, or is None if nothing can bounce in this step."""
        timestep = self._model.opt.timestep
        recovery = (self._all.dist[self._active] + _SLOP) * (-RECOVERY / timestep)
        wanted, iterations = np.minimum(recovery, SEPARATION_SPEED), 0
        if bounces is not None:
            rebounds = -self.velocities[:, 0] * bounces[self.geoms].max(axis=1)
            if (bouncing := rebounds > _SLOWEST_BOUNCE).any():
                wanted[bouncing], iterations = rebounds[bouncing], _BOUNCE_ITERATIONS
        self._ask_for(wanted, self.velocities, timestep)
        # The correction needs the slip after the step. Only in a knock is that far from the last.
        for _ in range(iterations):
            self._ask_for(wanted, self.velocities + timestep * self._solved(), timestep)

    def _ask_for(self, separations: Floats, slips: Floats, timestep: float) -> None:
        lifts = self._all.friction[self._active, 0] * np.hypot(slips[:, 1], slips[:, 2])
        references = self.velocities / -timestep
        references[:, 0] += (separations - lifts) / timestep
        self._data.efc_aref[self._rows] = references.ravel()

    def _solved(self) -> Floats:
        """Each contact's acceleration, if the step were taken now."""
        model, data = self._model, self._data
        mujoco.mj_fwdAcceleration(model, data)
        mujoco.mj_fwdConstraint(model, data)
        accelerations = np.empty(data.nefc)
        mujoco.mj_mulJacVec(model, data, accelerations, data.qacc)
        return accelerations[self._rows].reshape(-1, 3)
