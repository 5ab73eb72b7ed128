"""Turns scenes, which are states, into the starts and ends of sounds, which are events."""

from dataclasses import dataclass
from typing import NamedTuple

from sensepipe import AudibleThing, Scene, SceneTracker, Sound, Tone, Vec3

SAME_TIME_WITHIN = 0.005
"""A link converts `at` afresh for each scene, by an estimate that wavers."""


@dataclass(eq=False)
class Cue:
    """One playing of one thing."""

    source: str
    name: str
    thing: AudibleThing
    position: Vec3
    """In the room. It is NaN while the thing has no usable place."""
    at: float | None
    """The thing's own, or else that of the scene in which it came."""


class CueChanges(NamedTuple):
    added: list[Cue]
    changed: list[Cue]
    removed: list[Cue]
    misplaced: list[Cue]
    """Sounds that are only in the scene's `then`, whose times a renderer alone knows."""


class CueTracker:
    """Follows the scenes of one source."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._tracker = SceneTracker()
        self._cues: dict[str, Cue] = {}
        self._misplaced: dict[str, Cue] = {}

    def update(self, scene: Scene) -> CueChanges:
        changes, cues = self._tracker.update(scene), self._cues
        removed = [cues.pop(name) for name in changes.removed if name in cues]
        found = CueChanges([], [], removed, self._newly_misplaced(scene))
        for row, (name, thing) in enumerate(changes.changed.items()):
            cue = cues.get(name)
            if cue and isinstance(thing, AudibleThing) and is_same_playing(cue.thing, thing):
                cue.thing, cue.position = thing, changes.positions[row]
                found.changed.append(cue)
                continue
            if cue:
                found.removed.append(cues.pop(name))
            if isinstance(thing, Sound | Tone):
                at = scene.at if thing.at is None else thing.at
                cues[name] = Cue(self._source, name, thing, changes.positions[row], at)
                found.added.append(cues[name])
        return found

    def _newly_misplaced(self, scene: Scene) -> list[Cue]:
        before = self._misplaced
        self._misplaced = {
            name: Cue(self._source, name, thing, thing.position, thing.at)
            for later in scene.then
            for name, thing in later.objects.items()
            if isinstance(thing, AudibleThing) and thing != scene.objects.get(name)
        }
        return [cue for name, cue in self._misplaced.items() if name not in before]


def is_same_playing(old: AudibleThing, new: AudibleThing) -> bool:
    """Whether it differs only in what may change while a sound plays."""
    if old.at is None or new.at is None:
        is_same_time = old.at is new.at
    else:
        is_same_time = abs(old.at - new.at) <= SAME_TIME_WITHIN
    if not is_same_time or (old.seconds, old.loop) != (new.seconds, new.loop):
        return False
    if isinstance(old, Tone) and isinstance(new, Tone):
        return old.loop or old.frequency == new.frequency
    return isinstance(old, Sound) and isinstance(new, Sound) and old.file == new.file
