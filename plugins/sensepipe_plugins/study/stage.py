"""What a study has in its scene, now and next, and what has been heard of it since."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from sensepipe import AudibleThing, Exposure, Played, Scene, Shown, Text, Thing
from sensepipe_plugins.study.files import Files

Things: TypeAlias = Scene | Thing | Mapping[str, Thing] | Sequence[Thing] | str | None
"""What can be shown: things by name or in a list, one thing, a scene, some words, or nothing."""


@dataclass
class Showing:
    """One stimulus."""

    label: str
    objects: dict[str, Thing]
    at: float
    frames: int | None
    redraw: Callable[[], Things] | None
    is_planned: bool
    """Whether `at` is an appointment, and not only the soonest that it may come."""
    follows: "Showing | None" = None
    """One that was sent with it, at whose end it is due."""
    onset: Shown | None = None
    exposure: Exposure | None = None
    gone_at: float | None = None
    is_unseen: bool = False
    """Whether the display passed over it, as one does that restarts. `onset` is then when."""

    @property
    def is_wrong(self) -> bool:
        """Whether it came late, never came, or stayed for another number of frames."""
        if self.onset is None or self.is_unseen:
            return True
        due = self.follows.end if self.follows else self.at if self.is_planned else None
        is_late = due is not None and self.onset.time - due > 0.75 * self.onset.period
        stayed = self.exposure.frames if self.exposure else None
        return is_late or self.frames not in (None, stayed)

    @property
    def end(self) -> float | None:
        """When its frames should be up."""
        if self.onset is None or self.frames is None:
            return None
        return self.onset.time + self.frames * self.onset.period


@dataclass
class Playing:
    """One sound."""

    name: str
    sound: AudibleThing
    is_planned: bool
    played: Played | None = None


class Stage:
    """Its scene is always whole: what is up now, and then all that is to follow."""

    def __init__(self, prefix: str, files: Files) -> None:
        """`prefix` keeps its labels apart from those of an earlier start."""
        self.period: float | None = None
        """The display's, once it has shown a frame."""
        self.showings: list[Showing] = []
        """Since it was last cleared. So are the sounds."""
        self.playings: list[Playing] = []
        self._prefix, self._count, self._files = prefix, 0, files
        self._timeline: list[Showing] = []
        self._unfinished: dict[str, Showing] = {}
        self._is_changed = self._has_new_frame = False

    def label(self, word: str) -> str:
        self._count += 1
        return f"{word} {self._prefix}{self._count}"

    def show(self, showing: Showing) -> None:
        showing.objects = self._located(showing.objects)
        self.showings.append(showing)
        self._timeline.append(showing)
        self._unfinished[showing.label] = showing
        self._is_changed = True

    def play(self, playing: Playing) -> None:
        playing.sound = self._files.located(playing.sound)
        self.playings.append(playing)
        self._is_changed = True

    def clear(self) -> None:
        self._is_changed |= bool(self._timeline or self.playings)
        self.showings, self.playings, self._timeline, self._unfinished = [], [], [], {}

    def on_shown(self, shown: Shown) -> None:
        self.period, self._has_new_frame = shown.period, True
        for label in shown.new:
            if (showing := self._unfinished.get(label)) and showing.onset is None:
                showing.onset = shown
                self._drop_before(showing, itself=False)
        for exposure in shown.ended:
            if showing := self._unfinished.pop(exposure.label, None):
                showing.exposure, showing.is_unseen = exposure, showing.onset is None
                showing.onset, showing.gone_at = showing.onset or shown, shown.time
                self._drop_before(showing, itself=True)

    def on_played(self, played: Played) -> None:
        for playing in self.playings:
            if playing.name == played.name and playing.played is None:
                playing.played = played

    def next_scene(self, now: float) -> Scene | None:
        """The scene to send, if it has changed. What follows the hand is made anew each frame."""
        for showing in self._timeline if self._has_new_frame else ():
            if showing.redraw:
                showing.objects = self._located(objects_of(showing.redraw()))
                self._is_changed = True
        is_changed, self._is_changed, self._has_new_frame = self._is_changed, False, False
        if not is_changed:
            return None
        scenes = [
            Scene(objects=each.objects, label=each.label, at=each.at, frames=each.frames)
            for each in self._timeline
        ]
        # A stylus and a speaker read only the first, so that must not be one that is still to come.
        if not scenes or self._timeline[0].onset is None:
            scenes.insert(0, Scene())
        first, *rest = scenes
        parents = {None, *first.objects}
        sounds = {each.name: each.sound for each in self.playings if each.sound.parent in parents}
        return first.replace(time=now, objects=first.objects | sounds, then=tuple(rest))

    def _located(self, objects: dict[str, Thing]) -> dict[str, Thing]:
        return {name: self._files.located(thing) for name, thing in objects.items()}

    def _drop_before(self, showing: Showing, itself: bool) -> None:
        places = [place for place, each in enumerate(self._timeline) if each is showing]
        if places:
            del self._timeline[: places[0] + itself]
            self._is_changed = True


def objects_of(things: Things) -> dict[str, Thing]:
    """Raises TypeError or ValueError for what no scene can hold."""
    if isinstance(things, Scene):
        return dict(things.objects)
    if isinstance(things, str):
        things = Text(text=things, overlay=True)
    if things is None or isinstance(things, Thing):
        things = [things] if things else []
    if isinstance(things, list | tuple):
        things = {f"thing {number}": thing for number, thing in enumerate(things, 1)}
    if not isinstance(things, Mapping):
        kind = type(things).__name__
        raise TypeError(f"show takes things, text, or a function that gives them, not a {kind}.")
    return Scene(objects=dict(things)).objects
