"""`scene.hud` and `scene.caption`."""

from sensepipe import (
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
from sensepipe.geometry import ZERO
from sensepipe_plugins.scene.content import TimingNotice, carried, gathered


class HeadUp(Projector):
    """A head-up display: it carries scenes along with the head.

    Their positions are from the eye, which faces -z. It steps with its renderer and predicts as
    the views do, so that it stays still before the eye.
    """

    eye: In[Pose]
    content: Many[Scene]
    scene: Out[Scene]

    def start(self) -> None:
        self._eye, self._notice = Pose(position=ZERO), TimingNotice(self.say)

    def step(self) -> None:
        if (eye := self.eye.latest()) and eye.is_finite():
            self._eye = eye.predicted(self.next_frame.time)
        self.scene.send(Scene(objects=gathered(self.content, self._before_the_eye, self._notice)))

    def _before_the_eye(self, thing: Thing) -> Thing:
        if isinstance(thing, Model | Instances):
            thing = thing.replace(shadow=False)
        elif isinstance(thing, Text | Picture | Video) and thing.facing != "fixed":
            thing = thing.replace(facing="screen")
        return carried(thing, self._eye)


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
