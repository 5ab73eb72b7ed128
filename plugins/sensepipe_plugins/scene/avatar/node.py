"""`scene.avatar`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import numpy as np

from sensepipe import (
    JOINTS,
    BadFile,
    Bodies,
    Body,
    Color,
    Filter,
    In,
    Model,
    Out,
    Problem,
    Scene,
    Thing,
    Vec3,
    between,
    vec,
)
from sensepipe.geometry import Floats
from sensepipe_plugins.scene.avatar.figure import Figure
from sensepipe_plugins.scene.avatar.follower import Follower
from sensepipe_plugins.scene.avatar.segments import TRUNK
from sensepipe_plugins.scene.avatar.steadying import eased

LINGER = 0.5
"""Seconds for which a figure stays after its person was last seen."""
RECENTRE = 4.0
"""The time constant, in seconds, with which figures drift back to `stand_at`."""
FARTHEST = 1e6
_OTHER_SIDE = {"left": "right", "right": "left"}


class Avatar(Filter):
    """A rigged figure for each person, with their pose and size, and its own proportions."""

    bodies: In[Bodies]
    scene: Out[Scene]
    mesh: Path | None = None
    """A glTF or VRM figure with a skeleton. By default, a wooden mannequin."""
    bones: dict[str, str] = {}
    """For bones with unusual names, the one that begins at a joint: { left_elbow = "Bone.007" }."""
    mirror: bool = False
    """Whether to swap left and right, about x = 0. From the camera, it then looks like a mirror."""
    stand_at: Vec3 | None = None
    """A point on a floor for the figures, in place of where the people are. They still step
    aside and jump, but drift back to its z."""
    smoothing: Annotated[float, between(0, 10)] = 1.0
    """More is steadier, and lags more. 0 suits motion capture."""
    color: Color | None = None
    """In place of the figure's own."""

    def check_settings(self) -> Iterator[Problem]:
        try:
            Figure(self._mesh_name(), self.bones)
        except BadFile as error:
            yield Problem("mesh", str(error))
        except LookupError as error:
            yield Problem("bones", str(error))

    def start(self) -> None:
        self._figure = Figure(self._mesh_name(), self.bones)
        self._at_rest = Model(mesh=self._mesh_name(), color=self.color, solid=False)
        self._followers: dict[int, Follower] = {}
        self._distance: float | None = None
        self._time = 0.0

    def step(self) -> None:
        if (seen := self.bodies.fresh()) is None:
            return
        followers = self._followers
        for body in seen.bodies:
            if (joints := self._joints_of(body)).keys() & TRUNK:
                if body.id not in followers:
                    followers[body.id] = Follower(self._figure, self._at_rest, self.smoothing)
                followers[body.id].update(joints, seen.time)
        for id in [id for id, each in followers.items() if abs(seen.time - each.seen_at) > LINGER]:
            del followers[id]
        self._follow_distance(seen.time)
        objects: dict[str, Thing] = {str(id): self._placed(each) for id, each in followers.items()}
        self.scene.send(Scene(objects=objects))

    def _mesh_name(self) -> str:
        return str(self.mesh or "mannequin")

    def _joints_of(self, body: Body) -> dict[str, Floats]:
        joints = {
            name: np.asarray(point, np.float64)
            for name, point in body.joints.items()
            if name in JOINTS and np.abs(point).max() < FARTHEST
        }
        if not self.mirror:
            return joints
        return {_mirrored(name): point * (-1, 1, 1) for name, point in joints.items()}

    def _follow_distance(self, time: float) -> None:
        """The people's mean z, slowly, so that a step toward the camera still shows."""
        seconds, self._time = max(time - self._time, 0), time
        if not (each := [float(one.posture.middle[2]) for one in self._followers.values()]):
            self._distance = None
        elif self._distance is None:
            self._distance = sum(each) / len(each)
        else:
            self._distance += (sum(each) / len(each) - self._distance) * eased(seconds, RECENTRE)

    def _placed(self, follower: Follower) -> Model:
        if self.stand_at is None or self._distance is None:
            return follower.model
        shift = self.stand_at + vec(0, follower.clearance - follower.sole, -self._distance)
        return follower.model.replace(position=follower.model.position + shift)


def _mirrored(joint: str) -> str:
    side, joiner, part = joint.partition("_")
    return _OTHER_SIDE.get(side, side) + joiner + part
