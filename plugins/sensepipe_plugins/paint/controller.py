"""What the stylus does to a painting: which tool it holds, which colour, and whether it steers."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from sensepipe import Pose, Stylus, Text, Thing, vec
from sensepipe.geometry import Floats
from sensepipe_plugins.haptics import Forces, Push, Spring
from sensepipe_plugins.paint.navigation import FADE, RateControl
from sensepipe_plugins.paint.painting import Painting
from sensepipe_plugins.paint.tools import Brush, Fader, Spray, ToolSample
from sensepipe_plugins.paint.twist import TwistDetector
from sensepipe_plugins.paint.widgets import Widgets

FIRST_BUTTON, SECOND_BUTTON = 1, 2
LONGEST_BATCH = 0.05
FORCE_TIMEOUT = 0.5
"""Forces that are not renewed for this long end, so that none outlives a node that hangs."""
_PADS = {
    "move": "Press the button to move and turn the model",
    "undo": "Press the button to undo the last stroke",
    "save": "Press the button to save the painting",
}
_CONTROLS = "A quick twist, and back: next tool. Cube: colour.\nKeys: M move, Z undo, S save."


class PaintController:
    """Turns the stylus's states into strokes and commands. `on_save` serves the save command."""

    def __init__(
        self,
        painting: Painting,
        widgets: Widgets,
        navigator: RateControl,
        tools: tuple[Brush, Fader, Spray],
        color: Floats,
        on_save: Callable[[], None],
    ) -> None:
        self.moving = False
        self._painting, self._widgets, self._navigator = painting, widgets, navigator
        self._tools: list[Brush | Fader | Spray] = [*tools]
        self._spray = tools[2]
        self._color = color
        self._commands = {"move": self._toggle_moving, "undo": self._undo, "save": on_save}
        self._twists = TwistDetector()
        self._tip = widgets.pose.replace(time=np.inf)
        self._buttons = 0
        self._picking = self._stroking = False
        self._hovered_color: Floats | None = None
        self._pad: str | None = None
        painting.pose = widgets.pose.carrying(navigator.model)

    def command(self, name: str) -> None:
        self._commands[name]()

    def follow(self, states: Sequence[Stylus]) -> None:
        """Take in a batch of ticks, in which no button changed."""
        last = states[-1]
        seconds = min(max(last.time - self._tip.time, 0), LONGEST_BATCH)
        self._tip = Pose(position=last.proxy, orientation=last.orientation, time=last.time)
        # The model may have been moved over the cube or a pad, and must still take paint there.
        free = not (last.touching or self._stroking)
        self._hovered_color = self._widgets.color_at(last.proxy) if free else None
        self._pad = self._widgets.pad_at(last.proxy) if free and not self.moving else None
        self._on_buttons(last.buttons)
        if self._picking and self._hovered_color is not None:
            self._color = self._hovered_color
        if self._stroking:
            trail = np.array([state.proxy for state in states])
            self._tools[0].apply(ToolSample(trail, last.orientation, seconds, self._color))
        if self.moving:
            self._navigator.steer(
                self._widgets.from_room(self._tip), seconds, self._hovered_color is not None
            )
            self._painting.pose = self._widgets.pose.carrying(self._navigator.model)
        if self.moving or last.buttons:
            self._twists.reset()
        elif self._twists.detect(self._tip):
            self._tools.append(self._tools.pop(0))
        self._spray.advance(seconds)

    def forces(self, weight: float, pull: float) -> Forces:
        effects: dict[str, Push | Spring] = {
            "weight": Push(force=vec(0, weight, 0), lasts=FORCE_TIMEOUT)
        }
        if self.moving and self._hovered_color is None:
            middle = self._widgets.pose.position
            effects["pull"] = Spring(anchor=middle, stiffness=pull, fade=FADE, lasts=FORCE_TIMEOUT)
        if self._stroking and self._tools[0] is self._spray:
            effects["recoil"] = Push(
                force=vec(0, 0, Spray.RECOIL), with_stylus=True, lasts=FORCE_TIMEOUT
            )
        return Forces(effects={**effects})

    def things(self, text_size: float) -> dict[str, Thing]:
        words = partial(Text, size=text_size, overlay=True, valign="top")
        below_controls = vec(0, 0.98 - 4.4 * text_size, 0)
        color = self._color if self._hovered_color is None else self._hovered_color
        in_hand = not self.moving and self._hovered_color is None and self._pad is None
        return {
            **self._widgets.things(color, "move" if self.moving else self._pad),
            **(self._tools[0].cursor(self._tip, color) if in_hand else {}),
            **self._spray.particles(),
            "controls": words(text=_CONTROLS, position=vec(0, 0.98, 0), color="silver"),
            "prompt": words(text=self._prompt(), position=below_controls, size=1.4 * text_size),
        }

    def _prompt(self) -> str:
        if self._hovered_color is not None:
            return "Press the button to take the ball's colour"
        if self.moving and not self._navigator.armed:
            return "Moving: first bring the stylus to the middle"
        if self.moving:
            return "Moving: push to carry, tilt to turn, and press the button to stop"
        return _PADS[self._pad] if self._pad else f"{self._tools[0].name}: {self._tools[0].purpose}"

    def _on_buttons(self, buttons: int) -> None:
        """Where a press begins decides what it does until it ends."""
        pressed, self._buttons = buttons & ~self._buttons, buttons
        if pressed & SECOND_BUTTON:
            self._toggle_moving()
        if not buttons & FIRST_BUTTON:
            self._picking = self._stroking = False
        elif pressed & FIRST_BUTTON:
            if self._hovered_color is not None:
                self._picking = True
            elif self.moving or self._pad:
                self.command(self._pad or "move")
            else:
                self._stroking = True
                self._painting.begin_stroke()

    def _toggle_moving(self) -> None:
        self.moving, self._stroking = not self.moving, False
        self._navigator.reset()

    def _undo(self) -> None:
        self._stroking = False
        self._spray.clear()
        self._painting.undo()
