"""`scene.hud` and `scene.caption`."""

import numpy as np

from sensepipe import (
    Color,
    Filter,
    Gesture,
    In,
    Length,
    Lines,
    Many,
    Model,
    Out,
    Picture,
    Points,
    Pose,
    Projector,
    Queue,
    Scene,
    Text,
    Thing,
    Vec3,
    vec,
)
from sensepipe.geometry import ZERO, compose


class HeadUp(Projector):
    """A head-up display: it carries scenes along with the head.

    Their positions are from the eye, which faces -z. It steps with its renderer and predicts as
    the views do, so that it stays still before the eye.
    """

    eye: In[Pose]
    content: Many[Scene]
    scene: Out[Scene]

    def start(self) -> None:
        self._eye = Pose(position=ZERO)

    def step(self) -> None:
        if (eye := self.eye.latest()) and eye.is_finite():
            self._eye = eye.predicted(self.next_frame.time)
        objects = {
            f"{source.source} {name}": _carried(thing, self._eye)
            for source in self.content
            if (scene := source.latest())
            for name, thing in scene.objects.items()
        }
        self.scene.send(Scene(objects=objects))


def _carried(thing: Thing, eye: Pose) -> Thing:
    match thing:
        case Model():
            orientation = compose(eye.orientation, thing.orientation)
            return thing.replace(
                position=eye.to_room(thing.position), orientation=orientation, shadow=False
            )
        case Text() | Picture():
            return thing if thing.overlay else thing.replace(position=eye.to_room(thing.position))
        case Points():
            return thing.replace(positions=eye.to_room(thing.positions).astype(np.float32))
        case Lines():
            return thing.replace(ends=eye.to_room(thing.ends).astype(np.float32))


class Caption(Filter):
    """Names the gestures that are under way, as text in a scene."""

    gestures: Queue[Gesture]
    scene: Out[Scene]
    position: Vec3 = vec(0, -0.05, -0.5)
    size: Length = 0.02
    """A line's height, in metres."""
    color: Color = "white"

    def start(self) -> None:
        self._active: dict[str, bool] = {}

    def step(self) -> None:
        self._active |= {gesture.name: gesture.began for gesture in self.gestures}
        words = "\n".join(name.replace("_", " ") for name, on in self._active.items() if on)
        caption = Text(text=words, position=self.position, size=self.size, color=self.color)
        self.scene.send(Scene(objects={"caption": caption} if words else {}))
