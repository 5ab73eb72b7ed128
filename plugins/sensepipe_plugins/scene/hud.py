"""`scene.hud` and `scene.caption`."""

from sensepipe import (
    AudibleThing,
    Color,
    Filter,
    Gesture,
    In,
    Instances,
    Length,
    Many,
    Model,
    Out,
    Picture,
    Pose,
    Projector,
    Queue,
    Scene,
    Text,
    Thing,
    Vec3,
    Video,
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
            f"{source.source} {name}": _carried(thing, self._eye, source.source)
            for source in self.content
            if (scene := source.latest())
            for name, thing in scene.objects.items()
        }
        self.scene.send(Scene(objects=objects))


def _carried(thing: Thing, eye: Pose, source: str) -> Thing:
    if isinstance(thing, Model | Instances):
        thing = thing.replace(shadow=False)
    if isinstance(thing, AudibleThing) and thing.parent is None and not thing.is_spatial():
        return thing
    changes = {}
    if isinstance(thing, Text | Picture | Video):
        if thing.overlay:
            return thing
        changes["facing"] = "fixed" if thing.facing == "fixed" else "screen"
    if thing.parent is not None:
        return thing.replace(parent=f"{source} {thing.parent}", **changes)
    orientation = compose(eye.orientation, thing.orientation)
    return thing.replace(position=eye.to_room(thing.position), orientation=orientation, **changes)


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
