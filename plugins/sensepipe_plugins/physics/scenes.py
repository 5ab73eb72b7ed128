"""The scenes that a world reads, and the one that it sends."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from sensepipe import Many, Model, Scene, Thing, VisibleThing
from sensepipe.geometry import Floats

if TYPE_CHECKING:
    from sensepipe_plugins.physics.bodies import RigidBody
    from sensepipe_plugins.physics.simulation import Simulation


class SceneMerger:
    """Joins several scenes. A name that is taken becomes "node.port/name", and stays so."""

    def __init__(self, readers: Many[Scene], warn: Callable[[str], None]) -> None:
        self.things: dict[str, Thing] = {}
        self.stamps: dict[str, float] = {}
        """The time of each thing's scene, for the scenes that were new in the last `read`."""
        self.label: str | None = None
        self._readers, self._warn = readers, warn
        self._names: list[dict[str, str]] = [{} for _ in readers]
        self._renamed: list[dict[str, Thing]] = [{} for _ in readers]
        self._labels: list[str | None] = [None for _ in readers]

    def read(self) -> bool:
        """Whether there was news."""
        self.stamps, has_news = {}, False
        for index, reader in enumerate(self._readers):
            if (scene := reader.fresh()) is None:
                continue
            if scene.at is not None or scene.frames is not None or scene.then:
                self._warn(
                    f"{reader.source} times its scenes, but physics takes each as it comes, and "
                    "passes over `at`, `frames` and `then`. Wire timed scenes to the renderer."
                )
            self._rename(index, reader.source, scene.objects)
            self.stamps |= dict.fromkeys(self._renamed[index], scene.time)
            self._labels[index], has_news = scene.label, True
        if has_news:
            self.things = {name: thing for each in self._renamed for name, thing in each.items()}
            self.label = next(filter(None, self._labels), None)
        return has_news

    def _rename(self, index: int, source: str, things: dict[str, Thing]) -> None:
        names = self._names[index]
        if names.keys() != things.keys():
            self._names[index] = names = {own: names[own] for own in things if own in names}
            taken = {name for each in self._names for name in each.values()}
            for own in things:
                if own not in names:
                    name = own
                    while name in taken:
                        name = f"{source}/{name}"
                    names[own] = name
                    taken.add(name)
        self._renamed[index] = {
            names[own]: thing
            if thing.parent is None or names[thing.parent] == thing.parent
            else thing.replace(parent=names[thing.parent])
            for own, thing in things.items()
        }


class SceneWriter:
    """A model that has not moved stays the very same object, so that readers pass over it."""

    def __init__(self, simulation: "Simulation") -> None:
        self._simulation = simulation
        self._written: dict[str, tuple[Thing, bytes, Model]] = {}

    def changed_things(self, has_news: bool) -> dict[str, Thing] | None:
        """The whole scene, or None if the inputs had no news and nothing has moved."""
        layout, before, self._written = self._simulation.layout, self._written, {}
        states = self._simulation.states()
        for (name, body), state in zip(self._simulation.bodies.items(), states, strict=True):
            given, written, key = layout.things[name], before.get(name), state.tobytes()
            if written is None or written[0] is not given or written[1] != key:
                written, has_news = (given, key, _moved(given, body, state, layout.things)), True
            self._written[name] = written
        if not has_news and len(before) == len(self._written):
            return None
        things = layout.things | {name: model for name, (_, _, model) in self._written.items()}
        return _without(things, layout.lost) if layout.lost else things


def _moved(given: Thing, body: "RigidBody", state: Floats, things: dict[str, Thing]) -> Model:
    assert isinstance(given, Model)
    joint = given.joint and given.joint.replace(
        position=float(body.coordinates[0]), velocity=float(body.speeds[0])
    )
    return given.replace(
        parent=None,
        eye=given.eye if given.parent is None else _eye(given, things),
        position=state[:3],
        orientation=state[3:7],
        velocity=state[7:10],
        angular_velocity=state[10:],
        joint=joint,
    )


def _eye(thing: Thing, things: dict[str, Thing]) -> str | None:
    """It leaves its parent, but keeps what it had from that."""
    while not (isinstance(thing, VisibleThing) and thing.eye):
        if thing.parent is None:
            return None
        thing = things[thing.parent]
    return thing.eye


def _without(things: dict[str, Thing], names: set[str]) -> dict[str, Thing]:
    """Their descendants go too."""
    while names:
        things = {name: thing for name, thing in things.items() if name not in names}
        names = {name for name, thing in things.items() if thing.parent in names}
    return things
