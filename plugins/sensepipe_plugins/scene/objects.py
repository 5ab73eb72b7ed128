"""`scene.objects`."""

from collections.abc import Iterator, Mapping
from functools import reduce
from operator import or_
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from sensepipe import (
    BadFile,
    In,
    Out,
    Problem,
    RunStart,
    Scene,
    Source,
    Text,
    Thing,
    computed,
    installed_kinds,
    optional,
    pack,
    suggest,
    unpack,
)
from sensepipe.assets import load_panorama
from sensepipe_plugins.scene.billboards import Label, Movie, Poster, billboard_problems
from sensepipe_plugins.scene.lights import EnvironmentSettings, EnvironmentSource, Lamp
from sensepipe_plugins.scene.models import Prop
from sensepipe_plugins.scene.placement import Placement
from sensepipe_plugins.scene.sounds import AudibleEntry, SoundEntry, ToneEntry

_POLL_EVERY = 0.1

if TYPE_CHECKING:
    Entry = Placement | SoundEntry | ToneEntry | Thing
else:
    _SHIPPED = Prop | Lamp | Label | Poster | Movie | SoundEntry | ToneEntry | Text | Placement
    Entry = reduce(or_, installed_kinds(), _SHIPPED)


def _things_of(name: str, entry: Entry) -> dict[str, Thing]:
    if isinstance(entry, Prop):
        return entry.things(name)
    return {name: entry if isinstance(entry, Thing) else entry.thing()}


class Objects(Source):
    """A fixed scene of shapes, mesh files, text, sounds, and the kinds of thing that plugins add.

    If it has an animation, a video or a sound, their times count from its input `run_start`.
    """

    scene: Out[Scene] = computed()
    objects: dict[str, Entry] = {}
    """By any name. `mesh` makes a Prop, `light` a Lamp, `text` a Label, `picture` a Poster, `video`
    a Movie, `sound` a SoundEntry, `tone` a ToneEntry, and none of them a group."""
    environment: EnvironmentSource | EnvironmentSettings | None = None
    """Light from all around: "studio", "uniform", an `.hdr` or a 360 photo, or a table."""

    def extra_ports(self) -> Mapping[str, Any]:
        return {"run_start": Annotated[In[RunStart], optional()]} if self._plays() else {}

    def check_settings(self) -> Iterator[Problem]:
        parents = {entry.parent for entry in self.objects.values()}
        for name, entry in self.objects.items():
            if entry.parent is not None and entry.parent not in self.objects:
                hint = suggest(entry.parent, self.objects.keys() - {name})
                yield Problem(f"objects.{name}.parent", f'there is no "{entry.parent}". {hint}')
            if type(entry) is Placement and name not in parents:
                yield Problem(f"objects.{name}", "has no mesh or text, and is nothing's parent.")
            yield from billboard_problems(f"objects.{name}", entry)
            if isinstance(entry, Prop | SoundEntry):
                yield from entry.problems(f"objects.{name}")
        if (environment := self._environment()) and isinstance(environment.source, Path):
            try:
                load_panorama(str(environment.source))
            except BadFile as error:
                yield Problem("environment", str(error))
        try:
            if parents - {None} <= self.objects.keys():
                self._scene()
        except ValueError as error:
            yield Problem("objects", f"{error}.")

    def start(self) -> None:
        self._run_start: In[RunStart] | None = getattr(self, "run_start", None)
        self._written = self._scene()
        self._send(self._run_start and self._run_start.latest())

    def warm_up(self) -> None:
        if self._run_start and (began := self._run_start.fresh()):
            self._send(began)

    def step(self) -> None:
        # Only a wired input has a source. To poll any other would keep a virtual run from ending.
        if hasattr(self._run_start, "source"):
            self.warm_up()
            self.wake_at(self.now + _POLL_EVERY)

    def _send(self, began: RunStart | None) -> None:
        scene = self._written
        if began:  # unpacking at another time moves every `Time` inside by as much
            raw = pack(scene.replace(time=0.0)).replace(time=began.at)
            scene = Scene(objects=unpack(raw, Scene).objects)
        self.scene.send(scene)

    def _plays(self) -> bool:
        entries = self.objects.values()
        return any(
            isinstance(entry, Movie | AudibleEntry) or (isinstance(entry, Prop) and entry.plays())
            for entry in entries
        )

    def _scene(self) -> Scene:
        things: dict[str, Thing] = {}
        for name, entry in self.objects.items():
            try:
                made = _things_of(name, entry)
            except ValueError as error:
                raise ValueError(f"{name}: {error}") from None
            if taken := made.keys() & things.keys():
                raise ValueError(f'"{min(taken)}" is the name of both an object and a copy')
            things |= made
        if environment := self._environment():
            name = "environment"
            while name in things:
                name += "_"
            things[name] = environment.thing()
        return Scene(objects=things)

    def _environment(self) -> EnvironmentSettings | None:
        if isinstance(self.environment, str | Path):
            return EnvironmentSettings(source=self.environment)
        return self.environment
