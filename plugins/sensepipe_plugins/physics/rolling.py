"""Rolling resistance, without which a ball would never come to rest."""

import math

import numpy as np

from sensepipe.geometry import Floats
from sensepipe_plugins.physics.bodies import Engine, RigidBody
from sensepipe_plugins.physics.contact_law import Contacts

_COEFFICIENT = 0.003
"""The resistance as a share of the weight: about that of a hard ball on a table."""
_EVERY = 0.008


class RollingResistance:
    """Takes a little spin from each free body that touches something.

    MuJoCo's own would double each contact's rows, and share the cone with sliding friction.
    """

    def __init__(self, engine: Engine, bodies: list[RigidBody], gravity: Floats) -> None:
        self._engine, self._elapsed, model = engine, 0.0, engine.model
        free = [body for body in bodies if not body.joint]
        self._ids = np.array([body.id for body in free], np.intp)
        self._spins = model.body_dofadr[self._ids, None] + np.arange(3, 6)
        moments = np.array([body.mass * body.radius for body in free]) * math.hypot(*gravity)
        self._decelerations = _COEFFICIENT * moments / model.body_inertia[self._ids].max(axis=1)

    def resist(self, contacts: Contacts, timestep: float) -> None:
        self._elapsed += timestep
        if self._elapsed < _EVERY:
            return
        model, speeds = self._engine.model, self._engine.data.qvel
        is_touching = np.zeros(model.nbody, bool)
        is_touching[model.geom_bodyid[contacts.geoms]] = True
        spins = speeds[self._spins]
        losses = self._decelerations * is_touching[self._ids] * self._elapsed
        shares = np.minimum(losses / (np.linalg.norm(spins, axis=1) + 1e-12), 1)
        speeds[self._spins] = spins - spins * shares[:, None]
        self._elapsed = 0.0
