"""The kind of thing, and where each one is."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sensepipe import In, Length, Pose, Scene, SceneTracker, Thing, Vec3


class Zone(Thing):
    """An unseen box about its position. Renderers and styluses pass over it."""

    extent: tuple[Length, Length, Length]
    """Its width, height and depth, in metres."""


class PlacedZone(NamedTuple):
    """A zone, with its place in the room rather than in its parent's frame."""

    name: str
    zone: Zone
    pose: Pose

    def contains(self, point: Vec3) -> bool:
        """Whether a point of the room lies within it."""
        offsets = self.pose.undone().to_room(point)
        return bool((2 * abs(offsets) <= self.zone.extent).all())


class ZoneIndex:
    """The zones of several scenes. It does no work for those that have not changed."""

    def __init__(self, scenes: Sequence[In[Scene]]) -> None:
        self._sources = [(scene, SceneTracker()) for scene in scenes]
        self._zones: dict[tuple[int, str], PlacedZone] = {}

    def __iter__(self) -> Iterator[PlacedZone]:
        return iter(self._zones.values())

    def update(self) -> bool:
        """Read the scenes, and say whether any zone has come, gone or moved."""
        has_changed = False
        for number, (source, tracker) in enumerate(self._sources):
            if (scene := source.fresh()) is None:
                continue
            changes = tracker.update(scene)
            for name in [*changes.removed, *changes.changed]:
                has_changed |= self._zones.pop((number, name), None) is not None
            for row, (name, thing) in enumerate(changes.changed.items()):
                if isinstance(thing, Zone):
                    pose = Pose(
                        position=changes.positions[row], orientation=changes.orientations[row]
                    )
                    self._zones[number, name] = PlacedZone(name, thing, pose)
                    has_changed = True
        return has_changed
