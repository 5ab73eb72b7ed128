"""`haptics.pen`."""

import math
from typing import Annotated

from sensepipe import (
    Color,
    In,
    Length,
    Model,
    Out,
    Pose,
    Projector,
    Scene,
    Stylus,
    Text,
    between,
    optional,
    vec,
)
from sensepipe.geometry import compose, rotation
from sensepipe_plugins.haptics.device import Workspace

_POINT_FORWARD = rotation(vec(-math.pi / 2, 0, 0))


class Pen(Projector):
    """Shows a stylus, where its tip is felt to be. It steps with its renderer, so lags little."""

    state: In[Stylus]
    workspace: In[Workspace] = optional()
    """With this, it also tells how to work a simulated stylus."""
    scene: Out[Scene]
    length: Length = 0.035
    color: Color = "whitesmoke"
    touching_color: Color = "gold"
    """Of the tip, while it touches something."""
    text_size: Annotated[float, between(0.01, 0.1)] = 0.028
    """Of the hint: a line's height, as a share of the picture's."""

    def step(self) -> None:
        objects: dict[str, Model | Text] = {}
        if state := self.state.latest():
            tip = self.touching_color if state.touching else self.color
            objects["tip"] = self._part(state, "cone", 0, 0.25, tip)
            objects["barrel"] = self._part(state, "cylinder", 0.25, 1, self.color)
        if (workspace := self.workspace.latest()) and workspace.hint:
            place = vec(0, -0.98, 0)
            objects["hint"] = Text(
                text=workspace.hint,
                position=place,
                size=self.text_size,
                valign="bottom",
                color="silver",
                overlay=True,
            )
        self.scene.send(Scene(objects={**objects}))

    def _part(self, state: Stylus, mesh: str, start: float, end: float, color: Color) -> Model:
        held = Pose(position=state.proxy, orientation=state.orientation)
        width = self.length / 12
        return Model(
            mesh=mesh,
            size=(width, (end - start) * self.length, width),
            position=held.to_room(vec(0, 0, (start + end) / 2 * self.length)),
            orientation=compose(state.orientation, _POINT_FORWARD),
            color=color,
            solid=False,
        )
