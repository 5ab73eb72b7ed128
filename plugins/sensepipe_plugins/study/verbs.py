"""The methods whose results a trial yields."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from sensepipe import AudibleThing, In, Key, Marker, Message, Queue
from sensepipe_plugins.haptics import Forces
from sensepipe_plugins.study import prompts
from sensepipe_plugins.study.actions import Action, Mark, Nested, Play, Push, Show
from sensepipe_plugins.study.presses import BUTTONS, CLICKS, check_key_name
from sensepipe_plugins.study.prompts import Script
from sensepipe_plugins.study.stage import Things
from sensepipe_plugins.study.streams import Stream
from sensepipe_plugins.study.waits import First, Pause, Press, Until

M = TypeVar("M", bound=Message)
A = TypeVar("A", bound=Action)


class Verbs:
    """Each of these does nothing until it is yielded. The `yield` gives its result."""

    _study_made: list[tuple[Action, str]]
    """Those of this trial, each with where it was made, so that a missing `yield` is noticed."""
    _study_buttons: str
    _study_has_other_keys: bool
    _study_choose: Callable[[str, Sequence[Any]], int | None]

    def show(
        self,
        things: Things | Callable[[], Things] = None,
        *,
        seconds: float | None = None,
        frames: int | None = None,
        at: float | None = None,
        marker: Marker | str | int | None = None,
    ) -> Action:
        """Show things in place of the last. Gives the `Shown` of their first frame.

        Args:
            things: A dict or list of things, one thing, a `Scene`, or text. A function that gives
                any of those is called again for each frame.
            seconds: How long they stay, to the nearest frame. By default, until the next `show`.
            frames: The same, in frames.
            at: When they come, on the run's clock. By default, at the trial's time.
            marker: To be sent with the time of the onset: a `Marker`, or its text or its code.
        """
        return self._made(Show(things, seconds, frames, at, _marker(marker)))

    def play(self, sound: AudibleThing, *, marker: Marker | str | int | None = None) -> Action:
        """Play a `Tone` or a `Sound`. Gives its `Played` as soon as it begins."""
        return self._made(Play(sound, _marker(marker)))

    def push(self, *effects: Any, **named: Any) -> Action:
        """Give a stylus these effects, or a `Forces`, in place of the last, for the trial.

        With none, it lets go. An effect that keeps its name changes smoothly.
        """
        every: dict[str, Any] = {}
        for number, given in enumerate(effects, 1):
            own = given.effects if isinstance(given, Forces) else given
            every |= own if isinstance(own, Mapping) else {f"effect {number}": own}
        return self._made(Push(Forces(effects=every | named)))

    def mark(self, marker: Marker | str | int) -> Action:
        """Send a marker with the trial's time, which after an answer is the time of the press."""
        return self._made(Mark(_marker(marker) or Marker()))

    def pause(self, seconds: float = 0) -> Action:
        """Let time pass. Presses until then answer nothing."""
        return self._made(Pause(seconds))

    def key(self, *names: str, within: float | None = None) -> Action:
        """Wait for one of these keys or buttons, or for any key. Gives its `Key`, or None.

        A press counts from the last onset, answer or pause, and so does `within`, in seconds.
        """
        if names and isinstance(names[0], list | tuple):
            raise TypeError('give each key by itself: key("left", "right"), or key(*names).')
        press = Press(names, within)
        for name in () if self._study_has_other_keys else names:
            check_key_name(name)
        return self._made(press)

    def click(self, *, within: float | None = None) -> Action:
        """As `key`, for any of the mouse's buttons. The `Key` has its `x` and `y`."""
        return self._made(Press(CLICKS, within))

    def button(self, *names: str, within: float | None = None) -> Action:
        """As `key`, for these buttons of a controller or a stylus, or for any."""
        if unknown := [name for name in names if name not in BUTTONS]:
            raise ValueError(f"there is no button {unknown[0]!r}. They are: {', '.join(BUTTONS)}.")
        return self._made(Press(names or BUTTONS, within))

    def until(
        self,
        port: In[M] | Queue[M],
        test: Callable[[M], Any] = lambda _: True,
        *,
        hold: float = 0,
        within: float | None = None,
    ) -> Action:
        """Wait for a message that passes a test. Gives it, or None. It counts as a press does.

        With `hold`, every message must have passed for that many seconds.
        """
        if not isinstance(port, Stream):
            raise TypeError("until takes one of the study's inputs, such as self.stylus.")
        return self._made(Until(port, test, hold, within))

    def first(self, **waits: Action) -> Action:
        """Wait for whichever comes first. Gives its keyword, and its result."""
        return self._made(First(waits))

    def instruct(self, text: str) -> Action:
        """Show text until space, Enter, a trigger or a stylus's button. Gives the `Key`."""
        script: Script[Key] = prompts.instruct(text, self._study_buttons)
        return self._made(Nested(script))

    def ask(
        self, question: str, choices: Iterable[Any] = range(1, 8), *, ends: Sequence[str] = ()
    ) -> Action:
        """Show a rating scale, of numbers or words. Gives the choice. `ends` label its two ends."""
        listed = list(choices)
        if not 2 <= len(listed) <= prompts.MAX_CHOICES:
            raise ValueError(f"ask takes from 2 to {prompts.MAX_CHOICES} choices.")
        if isinstance(ends, str) or len(ends) not in (0, 2):
            raise ValueError('ends are two labels, such as ("not at all", "very").')
        intended = self._study_choose(question, listed)
        script = prompts.ask(question, listed, ends, self._study_buttons, intended)
        return self._made(Nested(script))

    def _made(self, action: A) -> A:
        frame = inspect.currentframe()
        if (verb := frame and frame.f_back) and (caller := verb.f_back):
            place = f"{caller.f_code.co_name}, line {caller.f_lineno}"
            self._study_made.append((action, f"self.{verb.f_code.co_name}(...) in {place}"))
        return action


def _marker(given: Marker | str | int | None) -> Marker | None:
    if given is None or isinstance(given, Marker):
        return given
    return Marker(text=given) if isinstance(given, str) else Marker(code=int(given))
