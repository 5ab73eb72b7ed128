"""A scene: all the things that one node shows, and when."""

import math
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Any

import msgspec

from sensepipe.messages.billboards import Picture, Text, Video
from sensepipe.messages.lights import Environment, Light
from sensepipe.messages.models import Instances, Model
from sensepipe.messages.primitives import Lines, Points
from sensepipe.messages.sounds import Sound, Tone
from sensepipe.messages.things import Thing, tag_of, thing_from
from sensepipe.messages.visible import Group
from sensepipe.records import Message, Time

MAX_THINGS = 100_000


SHIPPED_KINDS = (
    Model | Text | Picture | Video | Points | Lines | Group | Instances | Light | Environment
) | (Sound | Tone)
if TYPE_CHECKING:
    Things = dict[str, Thing]
    """A scene's things, by name. They may be of any subclass of `Thing`."""
else:
    Things = Annotated[dict[str, Any], msgspec.Meta(extra={"kinds": SHIPPED_KINDS})]  # an open set


class Scene(Message):
    """Everything that one node shows. It is always complete, never a change."""

    objects: Things = {}
    """By any name."""
    label: str | None = None
    """A name, under which a renderer's `shown` tells when it came and went."""
    at: Time | None = None
    """It is shown from the refresh nearest to this. Until then, the scene before it stays."""
    frames: int | None = None
    """For how many refreshes it is shown. Then comes the next of `then`, or else nothing."""
    then: "tuple[Scene, ...]" = ()
    """Scenes to follow it, each at its own `at`, or when the `frames` of the one before are up."""

    def __post_init__(self) -> None:
        if self.at is not None or self.frames is not None or self.then:
            _check_timing(self)
        if dict in set(map(type, self.objects.values())):  # as they are decoded
            things = {name: _decoded(name, thing) for name, thing in self.objects.items()}
            msgspec.structs.force_setattr(self, "objects", things)
        check_things(self.objects)


def _check_timing(scene: Scene) -> None:
    if scene.at is not None and not math.isfinite(scene.at):
        raise ValueError(f"at must be a time on the run's clock, not {scene.at}")
    if scene.frames is not None and not (isinstance(scene.frames, int) and scene.frames > 0):
        raise ValueError(f"frames must be a whole number from 1, not {scene.frames!r}")
    if not isinstance(scene.then, tuple | list):
        raise ValueError("then is a tuple of scenes. For one, write then=(scene,)")
    for before, after in pairwise([scene, *scene.then]):
        if not isinstance(after, Scene) or after.then:
            raise ValueError("then holds only scenes, with no `then` of their own")
        if before.frames is None and after.at is None:
            raise ValueError("a scene in `then` needs an `at`, or the one before it needs `frames`")


def check_things(things: dict[str, Thing]) -> None:
    """Raises ValueError, by name, for what is no thing, has no parent, or is its own ancestor."""
    if len(things) > MAX_THINGS:
        raise ValueError(f"{len(things):,} things are past a scene's limit of {MAX_THINGS:,}")
    for kind in set(map(type, things.values())):
        if not (issubclass(kind, Thing) and tag_of(kind)):
            name = next(name for name, thing in things.items() if type(thing) is kind)
            raise ValueError(f'"{name}" is a {kind.__name__}, which is not a kind of Thing')
    parents = {name: thing.parent for name, thing in things.items() if thing.parent is not None}
    while parents:
        name, parent = parents.popitem()
        chain = {name: None}
        while parent in parents:
            chain[parent] = None
            name, parent = parent, parents.pop(parent)
        if parent not in things:
            raise ValueError(f'the parent of "{name}" is "{parent}", which is not in its scene')
        if parent in chain:
            circle = [*list(chain)[list(chain).index(parent) :][:20], parent]
            raise ValueError(f"these are each other's parents: {' -> '.join(circle)}")


def _decoded(name: str, thing: Any) -> Any:
    try:
        return thing_from(thing) if type(thing) is dict else thing
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name}: {error}") from None
