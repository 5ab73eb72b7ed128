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
    ColorFrame,
    DepthFrame,
    Filter,
    In,
    Instances,
    Length,
    Lines,
    Model,
    Out,
    Picture,
    Points,
    Problem,
    Scene,
    Text,
    Thing,
    between,
    optional,
    rgb,
    suggest,
    vec,
)
from sensepipe.assets import depth_colors
from sensepipe.geometry import compose
from sensepipe_plugins.scene.rods import rods

_COLORS = dict(zip(MAIN_JOINTS, ("gold", "deepskyblue", "springgreen", "violet"), strict=True))
_SIDES = {"left": "lightskyblue", "right": "palegreen"}
MINOR_SIZE, FOREIGN_SIZE, BONE_SIZE = 0.6, 0.25, 0.4
"""The widths of the rest of `JOINTS`, of another tracker's, and of bones, as shares of `size`."""
BEHIND, EMPTY_ROOM = 0.3, 2.0
"""Metres to a colour picture: from the farthest joint, and from the camera until one is seen."""
LONGEST_PICTURE = 960
_ABOUT_FACE = vec(0, 1, 0, 0)


class People(Filter):
    """What the tracker sees: each person's joints and bones, with the camera's picture.

    Heads are gold, left hands blue, right hands green, hips violet, and other joints white.
    Bones are blue on the left, and green on the right.
    """

    bodies: In[Bodies]
    frame: In[DepthFrame | ColorFrame] = optional()
    """Depth is shown as a point cloud, and colour alone as a picture behind the people."""
    scene: Out[Scene]
    parts: tuple[str, ...] | None = None
    """Which joints to mark, if not all. With the head comes the person's id."""
    size: Length = 0.1
    """The width of a marker on a head, hand or hip, in metres. The rest are in proportion."""
    points: Annotated[int, between(100, 1_000_000)] = 20_000
    """About how many the cloud has."""

    def check_settings(self) -> Iterator[Problem]:
        for part in self.parts or ():
            if part not in JOINTS and (meant := get_close_matches(part, JOINTS, 1, 0.9)):
                yield Problem("parts", f'there is no joint "{part}". Did you mean {meant[0]}?')

    def start(self) -> None:
        self._background: dict[str, Thing] = {}
        self._frame: ColorFrame | None = None
        self._distance = 0.0
        self._unchecked = [part for part in self.parts or () if part not in JOINTS]

    def step(self) -> None:
        frame, seen = self.frame.fresh(), self.bodies.latest()
        bodies = seen.bodies if seen else ()
        if isinstance(frame, DepthFrame):
            self._background = {"cloud": _cloud_of(frame, self.points)}
        elif frame:
            self._frame = frame
        if self._frame:
            self._background = {"picture": self._backdrop(self._frame, bodies)}
        objects = dict(self._background)
        for body in bodies:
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
            name: Model(
                mesh="sphere", size=self.size, position=joints[name], color=color, shadow=False
            )
            for name, color in _COLORS.items()
            if name in joints
        }
        if "head" in joints:
            above = joints["head"] + vec(0, 0.25, 0)
            marks["id"] = Text(text=str(body.id), position=above, size=0.15)
        if minor := [name for name in joints if name not in MAIN_JOINTS]:
            shares = [MINOR_SIZE if name in JOINTS else FOREIGN_SIZE for name in minor]
            marks["joints"] = Instances(
                mesh="sphere",
                positions=np.array([joints[name] for name in minor], np.float32),
                sizes=np.array(shares, np.float32) * self.size,
                color="white",
                shadow=False,
            )
        if bones := [(a, b) for a, b in BONES if a in joints and b in joints]:
            tints = [rgb(_SIDES.get(joint.partition("_")[0], "white")) for _, joint in bones]
            colors = np.rint(255 * np.array(tints)).astype(np.uint8)
            ends = [(joints[a], joints[b]) for a, b in bones]
            marks["bones"] = rods(ends, self.size * BONE_SIZE, colors=colors, shadow=False)
        # No bone joins two main joints, so with only those, lines show whose they are.
        others = [joints[name] for name in MAIN_JOINTS[1:] if name in joints]
        if others and "head" in joints and not JOINTS.keys() & minor:
            marks["lines"] = Lines(
                ends=np.array([(joints["head"], at) for at in others], np.float32)
            )
        return marks

    def _backdrop(self, frame: ColorFrame, bodies: tuple[Body, ...]) -> Picture:
        """It recedes at once to stay behind everybody, and comes nearer slowly."""
        points = np.reshape([point for body in bodies for point in body.joints.values()], (-1, 3))
        depths = frame.pose.from_room(points[np.isfinite(points).all(axis=1)])[:, 2]
        if len(depths):
            self._distance = max(depths.max() + BEHIND, self._distance - 0.01, BEHIND)
        return _picture_of(frame, float(self._distance or EMPTY_ROOM))


def _picture_of(frame: ColorFrame, distance: float) -> Picture:
    """So far in front of the camera, with each pixel on its own ray."""
    height, width = frame.pixels.shape[:2]
    middle = frame.intrinsics.point((width - 1) / 2, (height - 1) / 2, distance)
    stride = -(-max(width, height) // LONGEST_PICTURE)
    return Picture(
        pixels=np.ascontiguousarray(frame.pixels[stride // 2 :: stride, stride // 2 :: stride]),
        position=frame.pose.to_room(middle),
        orientation=compose(frame.pose.orientation, _ABOUT_FACE),
        size=height * distance / frame.intrinsics.fy,
    )


def _cloud_of(frame: DepthFrame, count: int) -> Points:
    stride = max(1, round((frame.depth.size / count) ** 0.5))
    rows, columns = np.multiply(np.nonzero(frame.depth[::stride, ::stride]), stride)
    metres = frame.depth[rows, columns] * frame.scale
    points = frame.pose.to_room(frame.intrinsics.point(columns, rows, metres))
    colors = depth_colors(metres) if frame.color is None else frame.color[rows, columns]
    return Points(positions=points.astype(np.float32), colors=colors, size=4)
