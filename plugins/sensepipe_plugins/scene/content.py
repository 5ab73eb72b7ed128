"""For the nodes that move the things of other scenes, and send them on."""

from collections.abc import Callable
from typing import Any

from sensepipe import AudibleThing, Many, Picture, Pose, Scene, Text, Thing, Video
from sensepipe.geometry import compose


class TimingNotice:
    """Says once that a node drops what only a renderer heeds."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say, self._has_said = say, False

    def check(self, scene: Scene) -> None:
        if (scene.at is not None or scene.frames or scene.then) and not self._has_said:
            self._has_said = True
            self._say(
                "it takes each scene as it comes, and drops `label`, `at`, `frames` and `then`. "
                "Wire timed scenes straight to the renderer."
            )


def gathered(
    content: Many[Scene], place: Callable[[Thing], Thing], notice: TimingNotice
) -> dict[str, Thing]:
    """The things of all the sources, each through `place`, and named after its source."""
    things = {}
    for source in content:
        if not (scene := source.latest()):
            continue
        notice.check(scene)
        for name, thing in scene.objects.items():
            if thing.parent is not None:
                thing = thing.replace(parent=f"{source.source} {thing.parent}")
            things[f"{source.source} {name}"] = place(thing) if _is_in_room(thing) else thing
    return things


def carried(thing: Thing, frame: Pose) -> Thing:
    """A thing that is given in a frame, in the room. A child is left for its parent to carry."""
    if thing.parent is not None:
        return thing
    changes: dict[str, Any] = {
        "position": frame.to_room(thing.position),
        "orientation": compose(frame.orientation, thing.orientation),
    }
    if isinstance(thing, Text | Picture | Video):
        changes["facing"] = thing.facing  # or the new orientation would make it "fixed"
    return thing.replace(**changes)


def _is_in_room(thing: Thing) -> bool:
    """An overlay is not, and nor is a sound that is alike in both ears."""
    if isinstance(thing, AudibleThing):
        return thing.is_spatial() or thing.parent is not None
    return not (isinstance(thing, Text | Picture | Video) and thing.overlay)
