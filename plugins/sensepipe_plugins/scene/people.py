"""`scene.people`."""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import Annotated

import numpy as np

from sensepipe import (
    BONES,
    JOINTS,
    MAIN_JOINTS,
    Bodies,
    Body,
    DepthFrame,
    Filter,
    In,
    Length,
    Lines,
    Model,
    Out,
    Points,
    Problem,
    Scene,
    Text,
    Thing,
    between,
    optional,
    suggest,
    vec,
)
from sensepipe.assets import depth_colors
from sensepipe.geometry import Floats

_COLORS = dict(zip(MAIN_JOINTS, ("gold", "deepskyblue", "springgreen", "violet"), strict=True))
MINOR_SIZE = 0.5
"""Of the other joints' markers, as a fraction of `size`."""


class People(Filter):
    """What the tracker sees: each person's joints and bones, in the camera's point cloud.

    Heads are gold, left hands blue, right hands green, hips violet, and other joints white.
    """

    bodies: In[Bodies]
    frame: In[DepthFrame] = optional()
    """For the point cloud."""
    scene: Out[Scene]
    parts: tuple[str, ...] | None = None
    """Which joints to mark, if not all. With the head comes the person's id."""
    size: Length = 0.1
    """The width of a marker on a head, hand or hip, in metres. Others are half as wide."""
    points: Annotated[int, between(100, 1_000_000)] = 20_000
    """About how many the cloud has."""

    def check_settings(self) -> Iterator[Problem]:
        for part in self.parts or ():
            if part not in JOINTS and (meant := get_close_matches(part, JOINTS, 1, 0.9)):
                yield Problem("parts", f'there is no joint "{part}". Did you mean {meant[0]}?')

    def start(self) -> None:
        self._cloud: dict[str, Points] = {}
        self._unchecked = [part for part in self.parts or () if part not in JOINTS]

    def step(self) -> None:
        if frame := self.frame.fresh():
            self._cloud = {"cloud": _cloud_of(frame, self.points)}
        objects: dict[str, Thing] = {**self._cloud}
        seen = self.bodies.latest()
        for body in seen.bodies if seen else ():
            self._report_unknown_parts(body)
            objects |= {f"{body.id} {name}": thing for name, thing in self._marks(body).items()}
        self.scene.send(Scene(objects=objects))

    def _report_unknown_parts(self, body: Body) -> None:
        """Another tracker's joints are known only once a body has come."""
        while self._unchecked:
            if (part := self._unchecked.pop()) not in body.joints:
                hint = suggest(part, [*JOINTS, *body.joints])
                self.say(f'the first body has no joint "{part}". {hint}')

    def _marks(self, body: Body) -> dict[str, Thing]:
        joints = {
            name: point
            for name, point in body.joints.items()
            if (self.parts is None or name in self.parts) and np.isfinite(point).all()
        }
        marks: dict[str, Thing] = {
            name if name in JOINTS else f"joint {name}": Model(
                mesh="sphere",
                size=self.size if name in MAIN_JOINTS else self.size * MINOR_SIZE,
                position=point,
                color=_COLORS.get(name, "white"),
                shadow=False,
            )
            for name, point in joints.items()
        }
        if "head" in joints:
            above = joints["head"] + vec(0, 0.25, 0)
            marks["id"] = Text(text=str(body.id), position=above, size=0.15)
        if ends := _bones_between(joints):
            marks["bones"] = Lines(ends=np.array(ends, np.float32), color="white")
        return marks


def _bones_between(joints: dict[str, Floats]) -> list[tuple[Floats, Floats]]:
    """No bone joins two main joints, so a body with only those gets lines from its head."""
    has_skeleton = any(name in JOINTS and name not in MAIN_JOINTS for name in joints)
    pairs = BONES if has_skeleton else [("head", name) for name in MAIN_JOINTS if name != "head"]
    return [(joints[a], joints[b]) for a, b in pairs if a in joints and b in joints]


def _cloud_of(frame: DepthFrame, count: int) -> Points:
    stride = max(1, round((frame.depth.size / count) ** 0.5))
    rows, columns = np.multiply(np.nonzero(frame.depth[::stride, ::stride]), stride)
    metres = frame.depth[rows, columns] * frame.scale
    points = frame.pose.to_room(frame.intrinsics.point(columns, rows, metres))
    colors = depth_colors(metres) if frame.color is None else frame.color[rows, columns]
    return Points(positions=points.astype(np.float32), colors=colors, size=4)
