"""What the stylus does to a painting: which tool it holds, which colour, and whether it steers."""

from collections.abc import Callable, Sequence

import numpy as np

from sensepipe import Pose, Stylus, Text, Thing, vec
from sensepipe.geometry import Floats
from sensepipe_plugins.haptics import Forces, Push, Spring
from sensepipe_plugins.paint.desk import Desk
from sensepipe_plugins.paint.navigation import FADE, Navigator
from sensepipe_plugins.paint.painting import Painting
from sensepipe_plugins.paint.tools import Brush, Fader, Spray, Touch
from sensepipe_plugins.paint.twist import TwistFinder

FIRST_BUTTON, SECOND_BUTTON = 1, 2
LONGEST_MOMENT = 0.05
LAPSE = 0.5
"""Forces that are not renewed for this long end, so that none outlives a studio that hangs."""
_PADS = {
    "move": "Press the button to move and turn the model",
    "undo": "Press the button to undo the last stroke",
    "save": "Press the button to save the painting",
}
_CONTROLS = "A quick twist, and back: next tool. Cube: colour. Keys: M move, Z undo, S save."


class Easel:
    """`on_save` is called when the user asks for that."""

    def __init__(
        self,
        painting: Painting,
        desk: Desk,
        navigator: Navigator,
        tools: tuple[Brush, Fader, Spray],
        color: Floats,
        on_save: Callable[[], None],
    ) -> None:
        self.moving = False
        self._painting, self._desk, self._navigator = painting, desk, navigator
        self._tools: list[Brush | Fader | Spray] = [*tools]
        self._spray = tools[2]
        self._color = color
        self._commands = {"move": self._toggle_moving, "undo": self._undo, "save": on_save}
        self._twists = TwistFinder()
        self._tip = desk.pose.replace(time=np.inf)
        self._buttons = 0
        self._picking = self._stroking = False
        self._offered: Floats | None = None
        self._pad: str | None = None
        painting.pose = desk.pose.carrying(navigator.model)

    def command(self, name: str) -> None:
        self._commands[name]()

    def follow(self, states: Sequence[Stylus]) -> None:
        """Take in a moment's ticks, in which no button changed."""
        last = states[-1]
        seconds = min(max(last.time - self._tip.time, 0), LONGEST_MOMENT)
        self._tip = Pose(position=last.proxy, orientation=last.orientation, time=last.time)
        # The model may have been moved over the cube or a pad, and must still take paint there.
        free = not (last.touching or self._stroking)
        self._offered = self._desk.color_at(last.proxy) if free else None
        self._pad = self._desk.pad_at(last.proxy) if free and not self.moving else None
        self._notice(last.buttons)
        if self._picking and self._offered is not None:
            self._color = self._offered
        if self._stroking:
            trail = np.array([state.proxy for state in states])
            self._tools[0].apply(Touch(trail, last.orientation, seconds, self._color))
        if self.moving:
            self._navigator.steer(
                self._desk.from_room(self._tip), seconds, self._offered is not None
            )
            self._painting.pose = self._desk.pose.carrying(self._navigator.model)
        if self.moving or last.buttons:
            self._twists.forget()
        elif self._twists.sees_twist(self._tip):
            self._tools.append(self._tools.pop(0))
        self._spray.fly(seconds)

    def forces(self, weight: float, pull: float) -> Forces:
        effects: dict[str, Push | Spring] = {"weight": Push(force=vec(0, weight, 0), lasts=LAPSE)}
        if self.moving and self._offered is None:
            middle = self._desk.pose.position
            effects["pull"] = Spring(anchor=middle, stiffness=pull, fade=FADE, lasts=LAPSE)
        if self._stroking and self._tools[0] is self._spray:
            effects["recoil"] = Push(force=vec(0, 0, Spray.RECOIL), with_stylus=True, lasts=LAPSE)
        return Forces(effects={**effects})

    def things(self) -> dict[str, Thing]:
        color = self._color if self._offered is None else self._offered
        in_hand = not self.moving and self._offered is None and self._pad is None
        return {
            **self._desk.things(color, "move" if self.moving else self._pad),
            **(self._tools[0].marks(self._tip, color) if in_hand else {}),
            **self._spray.mist(),
            "prompt": Text(text=self._prompt(), position=vec(0, 0.93, 0), size=0.04, overlay=True),
            "controls": Text(
                text=_CONTROLS, position=vec(0, -0.88, 0), size=0.028, color="silver", overlay=True
            ),
        }

    def _prompt(self) -> str:
        if self._offered is not None:
            return "Press the button to take the ball's colour"
        if self.moving and not self._navigator.armed:
            return "Moving: first bring the stylus to the middle"
        if self.moving:
            return "Moving: push to carry, tilt to turn, and press the button to stop"
        return _PADS[self._pad] if self._pad else f"{self._tools[0].name}: {self._tools[0].purpose}"

    def _notice(self, buttons: int) -> None:
        """Where a press begins decides what it does until it ends."""
        pressed, self._buttons = buttons & ~self._buttons, buttons
        if pressed & SECOND_BUTTON:
            self._toggle_moving()
        if not buttons & FIRST_BUTTON:
            self._picking = self._stroking = False
        elif pressed & FIRST_BUTTON:
            if self._offered is not None:
                self._picking = True
            elif self.moving or self._pad:
                self.command(self._pad or "move")
            else:
                self._stroking = True
                self._painting.begin_stroke()

    def _toggle_moving(self) -> None:
        self.moving, self._stroking = not self.moving, False
        self._navigator.rest()

    def _undo(self) -> None:
        self._stroking = False
        self._spray.clear()
        self._painting.undo()
