"""`scene.people`."""

from typing import Annotated, Literal

import numpy as np

from sensepipe import (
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
    Scene,
    Text,
    Thing,
    between,
    optional,
    vec,
)
from sensepipe.assets import depth_colors

Part = Literal["head", "left_hand", "right_hand", "hip"]

_COLORS = {"head": "gold", "left_hand": "deepskyblue", "right_hand": "springgreen", "hip": "violet"}


class People(Filter):
    """What the tracker sees: a marker on each head, hand and hip, in the camera's point cloud.

    Heads are gold, left hands blue, right hands green, and hips violet.
    """

    bodies: In[Bodies]
    frame: In[DepthFrame] = optional()
    """For the point cloud."""
    scene: Out[Scene]
    parts: tuple[Part, ...] = ("head", "left_hand", "right_hand", "hip")
    """Which to mark. With the head come the person's id, and lines to the other parts."""
    size: Length = 0.1
    """A marker's width, in metres."""
    points: Annotated[int, between(100, 1_000_000)] = 20_000
    """About how many the cloud has."""

    def start(self) -> None:
        self._cloud: dict[str, Points] = {}

    def step(self) -> None:
        if frame := self.frame.fresh():
            self._cloud = {"cloud": _cloud_of(frame, self.points)}
        objects: dict[str, Thing] = {**self._cloud}
        seen = self.bodies.latest()
        for body in seen.bodies if seen else ():
            objects |= {f"{body.id} {name}": thing for name, thing in self._marks(body).items()}
        self.scene.send(Scene(objects=objects))

    def _marks(self, body: Body) -> dict[str, Model | Text | Lines]:
        places = {part: place for part in self.parts if (place := getattr(body, part)) is not None}
        marks: dict[str, Model | Text | Lines] = {
            part: Model(
                mesh="sphere", size=self.size, position=place, color=_COLORS[part], shadow=False
            )
            for part, place in places.items()
        }
        if (head := places.pop("head", None)) is not None:
            marks["id"] = Text(text=str(body.id), position=head + vec(0, 0.25, 0), size=0.15)
            ends = np.array([(head, place) for place in places.values()], np.float32)
            marks["bones"] = Lines(ends=ends.reshape(-1, 2, 3), color="white")
        return marks


def _cloud_of(frame: DepthFrame, count: int) -> Points:
    stride = max(1, round((frame.depth.size / count) ** 0.5))
    rows, columns = np.multiply(np.nonzero(frame.depth[::stride, ::stride]), stride)
    metres = frame.depth[rows, columns] * frame.scale
    points = frame.pose.to_room(frame.intrinsics.point(columns, rows, metres))
    colors = depth_colors(metres) if frame.color is None else frame.color[rows, columns]
    return Points(positions=points.astype(np.float32), colors=colors, size=4)
