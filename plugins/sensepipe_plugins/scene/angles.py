"""`scene.angles`."""

import math

from sensepipe import Color, Filter, In, Out, Scene, Text, Thing, vec
from sensepipe_plugins.track import Angles, BodyAngles

_ROWS = {
    "Shoulder": "shoulder_elevation",
    "Elbow": "elbow",
    "Hip": "hip_flexion",
    "Knee": "knee",
}


class AnglePanel(Filter):
    """Lays one person's joint angles over the picture, in degrees, with their left on the left.

    It shows the shoulders' elevation and the others' flexion, for whoever has the lowest id.
    """

    angles: In[Angles]
    scene: Out[Scene]
    rate = 8
    color: Color = "white"

    def step(self) -> None:
        if (seen := self.angles.fresh()) is None:
            return
        objects: dict[str, Thing] = {}
        if body := min(seen.bodies, key=lambda body: body.id, default=None):
            objects = {side: self._column(body, side) for side in ("left", "right")}
        self.scene.send(Scene(objects=objects))

    def _column(self, body: BodyAngles, side: str) -> Text:
        rows = [f"{label:8}{_degrees(getattr(body, f'{side}_{n}'))}" for label, n in _ROWS.items()]
        return Text(
            text="\n".join([side.upper(), *rows]),
            overlay=True,
            position=vec(-0.94 if side == "left" else 0.94, 0.92, 0),
            align="left" if side == "left" else "right",
            valign="top",
            font="monospace",
            size=0.04,
            color=self.color,
        )


def _degrees(angle: float | None) -> str:
    return "    -" if angle is None else f"{round(math.degrees(angle)):4}\N{DEGREE SIGN}"
