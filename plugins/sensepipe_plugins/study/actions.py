"""What a trial yields to present something: scenes, sounds, forces and markers."""

import math
from collections.abc import Callable, Generator, Sequence
from functools import partial
from typing import Any

from sensepipe import AudibleThing, DeviceError, Marker
from sensepipe_plugins.haptics import Forces
from sensepipe_plugins.study.context import LEAD, NEVER, Context
from sensepipe_plugins.study.stage import Playing, Showing, Things, objects_of

SOUND_TIMEOUT = 5.0


class Action:
    """What a trial yields. The trial goes on when it is done, and is sent its result."""

    result: Any = None
    """What its `yield` gives."""
    is_begun = False
    """Whether it has been yielded."""

    def begin(self, context: Context) -> None:
        """Called when it is yielded, which may be more than once."""

    def __iter__(self) -> Generator["Action", Any, Any]:
        """So that `yield from` does as `yield` does."""
        return (yield self)

    def poll(self, context: Context) -> float | None:
        """None once it is done. Until then, when to ask again if no message comes first."""
        return None

    def conclude(self, context: Context) -> None:
        """Move the trial's time on."""


class Nested(Action):
    """A script of its own, which the runner runs in its place."""

    def __init__(self, script: Generator[Any, Any, Any]) -> None:
        self.script = script


class Show(Action):
    showing: Showing

    def __init__(
        self,
        things: Things | Callable[[], Things],
        seconds: float | None = None,
        frames: int | None = None,
        at: float | None = None,
        marker: Marker | None = None,
        is_stimulus: bool = True,
    ) -> None:
        """One that is no stimulus only answers a press, and is not waited for."""
        if seconds is not None and frames is not None:
            raise ValueError("show takes seconds or frames, and not both.")
        if seconds is not None and not 0 < seconds < math.inf:
            raise ValueError(f"seconds must be above 0, not {seconds}.")
        if frames is not None and not (frames >= 1 and frames == int(frames)):
            raise ValueError(f"frames must be a whole number from 1, not {frames}.")
        self._things = things if callable(things) else objects_of(things)
        self._seconds, self._frames, self._at, self._marker = seconds, frames, at, marker
        self.is_timed = seconds is not None or frames is not None
        self.follows: Show | None = None
        self._is_stimulus = is_stimulus

    def begin(self, context: Context) -> None:
        stage, frames = context.stage, self._frames and int(self._frames)
        if stage.period is None and self._is_stimulus:
            raise DeviceError('no renderer shows this study. Give one in.scene = "study".')
        if self._seconds is not None and stage.period:
            frames = max(round(self._seconds / stage.period), 1)
        redraw = self._things if callable(self._things) else None
        self.showing = Showing(
            stage.label((self._marker and self._marker.text) or "scene"),
            objects_of(self._things() if callable(self._things) else self._things),
            context.time if self._at is None else float(self._at),
            frames,
            redraw,
            context.is_planned or self._at is not None,
            self.follows.showing if self.follows and self._at is None else None,
        )
        self.result = None
        stage.show(self.showing)
        if context.observer:
            context.observer.on_show(self.showing, context.now)

    def poll(self, context: Context) -> float | None:
        showing = self.showing
        if showing.onset is None:
            return NEVER if self._is_stimulus else None
        if self.result is None:
            self.result = showing.onset
            if self._marker and not showing.is_unseen:
                context.send_marker(self._marker.replace(time=showing.onset.time))
        if showing.end is not None and context.now < showing.end - LEAD:
            return showing.end - LEAD
        return None

    def conclude(self, context: Context) -> None:
        if not self._is_stimulus:
            return
        context.time = min(context.time, self.result.time)  # the nearest refresh may be earlier
        context.reach(self.result.time)
        if self.showing.end is not None:
            context.plan(self.showing.end)


class Play(Action):
    def __init__(self, sound: AudibleThing, marker: Marker | None) -> None:
        if not isinstance(sound, AudibleThing):
            raise TypeError(f"play takes a Tone or a Sound, not a {type(sound).__name__}.")
        self._sound, self._marker = sound, marker

    def begin(self, context: Context) -> None:
        if "sounds" in context.unheard:
            raise DeviceError('nothing plays its sounds. Add a sound.out, with in.scene = "study".')
        is_planned = context.is_planned or self._sound.at is not None
        self._at = context.time if self._sound.at is None else self._sound.at
        sound = self._sound.replace(at=self._at)
        self._playing = Playing(context.stage.label("sound"), sound, is_planned)
        self._gives_up_at = max(self._at, context.now) + SOUND_TIMEOUT
        self.result = None
        context.stage.play(self._playing)
        if context.observer:
            context.observer.on_play(self._playing, context.now)

    def poll(self, context: Context) -> float | None:
        played = self._playing.played
        if played is None and context.now < self._gives_up_at:
            return self._gives_up_at
        if played is None or played.failure:
            reason = played.failure if played else "the speaker did not answer"
            raise DeviceError(f"a sound was not played: {reason}")
        if self.result is None and self._marker:
            context.send_marker(self._marker.replace(time=played.time))
        self.result = played
        return None

    def conclude(self, context: Context) -> None:
        context.reach(self.result.time)


class Push(Action):
    def __init__(self, forces: Forces) -> None:
        self._forces = forces

    def begin(self, context: Context) -> None:
        if self._forces.effects and "forces" in context.unheard:
            raise DeviceError('no stylus takes its forces. Give one in.forces = "study".')
        context.at_trial_time(partial(context.push, self._forces))


class Mark(Action):
    def __init__(self, marker: Marker) -> None:
        self._marker = marker

    def begin(self, context: Context) -> None:
        is_stamped = not math.isnan(self._marker.time)
        self.result = self._marker if is_stamped else self._marker.replace(time=context.time)
        context.at_trial_time(partial(context.send_marker, self.result))


class Together(Action):
    """Several that are sent at once. Scenes among them follow each other with no gap."""

    def __init__(self, actions: Sequence[Any]) -> None:
        if not all(isinstance(each, Show | Play | Push | Mark) for each in actions):
            text = "only show, play, push and mark can be yielded together."
            raise TypeError(f"{text} To wait for one of several things, use self.first.")
        self._actions: list[Action] = list(actions)
        self._shows = [each for each in actions if isinstance(each, Show)]
        if not all(show.is_timed for show in self._shows[:-1]):
            raise ValueError("of scenes that are yielded together, all but the last need a length.")

    def begin(self, context: Context) -> None:
        for before, show in zip([None, *self._shows], self._shows, strict=False):
            show.follows = before
        for action in self._actions:
            action.is_begun = True
            action.begin(context)

    def poll(self, context: Context) -> float | None:
        dues = [due for action in self._actions if (due := action.poll(context)) is not None]
        return min(dues, default=None)

    def conclude(self, context: Context) -> None:
        """Answers are awaited from the first onset, as that is the target's and not its mask's."""
        self.result = tuple(action.result for action in self._actions)
        onsets = [each.result.time for each in self._actions if isinstance(each, Show | Play)]
        for action in sorted(self._actions, key=lambda each: isinstance(each, Show)):
            action.conclude(context)
        context.listening_since = min(onsets, default=context.listening_since)
        for show in self._shows:
            show.follows = None


class Settle(Action):
    """Waits until all that was presented is over, and its frames have been counted."""

    def poll(self, context: Context) -> float | None:
        if any(each.frames and not each.exposure for each in context.stage.showings):
            return NEVER
        return context.time if context.now < context.time else None

    def conclude(self, context: Context) -> None:
        ends = [each.gone_at for each in context.stage.showings if each.gone_at is not None]
        context.reach(max([context.time, *ends]))


class FirstFrame(Action):
    """Waits until the display has shown that it works, and how fast."""

    def poll(self, context: Context) -> float | None:
        return NEVER if context.stage.period is None else None

    def conclude(self, context: Context) -> None:
        context.reach(context.now)
