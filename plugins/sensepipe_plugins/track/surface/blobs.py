"""From regions to blobs, which last for as long as a thing that has settled lies there."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensepipe import Blob
from sensepipe.geometry import ZERO, Floats
from sensepipe_plugins.track.surface.heights import HeightGrid
from sensepipe_plugins.track.surface.layout import Rectangle
from sensepipe_plugins.track.surface.point_tracker import PointTracker
from sensepipe_plugins.track.surface.regions import MOST_REGIONS, Region

HAND_LENGTH = 0.15
USUAL_SIZE = 0.1


class SettledThing(NamedTuple):
    """A blob that has joined the background. It lasts while most of its pixels stay raised."""

    blob: Blob
    pixels: NDArray[np.intp]
    halfway: Floats
    """For each of those, the depth between its top and what it lies on."""


class BlobTracker:
    """Gives blobs their ids and velocities, and remembers those that have settled."""

    def __init__(self, ids: Iterator[int]) -> None:
        self._tracker = PointTracker(ids, USUAL_SIZE, sightings=3, misses=3)
        self._moving: dict[int, Blob] = {}
        self._settled: list[SettledThing] = []

    def update(
        self, found: list[tuple[Region, Blob]], background: NDArray[np.float32], time: float
    ) -> tuple[Blob, ...]:
        self._settled = [
            thing
            for thing in self._settled[-MOST_REGIONS:]
            if 2 * np.count_nonzero(background.take(thing.pixels) < thing.halfway)
            > len(thing.pixels)
        ]
        positions = np.array([blob.position for _, blob in found]).reshape(-1, 3)
        moving = {}
        for track in self._tracker.update(positions, time):
            if track.misses:
                moving[track.id] = self._moving[track.id]
                continue
            region, blob = found[track.detection]
            blob = blob.replace(id=track.id, velocity=track.velocity)
            if region.has_settled:
                self._tracker.tracks.remove(track)
                blob = blob.replace(settled=True, velocity=ZERO, hand=None)
                halfway = region.points[:, 2] + region.rises / 2
                self._settled.append(SettledThing(blob, region.pixels, halfway))
            else:
                moving[track.id] = blob
        self._moving = moving
        blobs = [*moving.values(), *(thing.blob for thing in self._settled)]
        return tuple(sorted(blobs, key=lambda blob: blob.id))

    def clear(self) -> None:
        self._tracker.tracks.clear()


def blob_of(region: Region, points: Floats, rectangle: Rectangle, grid: HeightGrid) -> Blob:
    """A region as a blob, with no id yet. `points` are its own, in the room."""
    area = float(region.areas.sum())
    weights = region.areas / area
    position = weights @ points
    offsets = (points - position) @ rectangle.from_room[:2].T
    (uu, uv), (_, vv) = ((offsets.T * weights) @ offsets).tolist()
    mean, spread = (uu + vv) / 2, math.hypot((uu - vv) / 2, uv)
    return Blob(
        id=0,
        position=position,
        height=float((position - rectangle.origin) @ rectangle.normal) - grid.nearest(position),
        hand=_hand(points, region.at_edge),
        area=area,
        uv=tuple(rectangle.uv(position).tolist()),
        uv_size=(4 * math.sqrt(mean + spread), 4 * math.sqrt(max(mean - spread, 0))),
        uv_angle=math.atan2(2 * uv, uu - vv) / 2 % math.pi,
        uv_area=area / rectangle.area,
    )


def _hand(points: Floats, at_edge: NDArray[np.bool_]) -> Floats | None:
    """The middle of what is farthest from where an arm enters the picture."""
    if not at_edge.any():
        return None
    offsets = points - at_edge @ points / np.count_nonzero(at_edge)
    reach = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
    is_hand = reach > reach.max() - HAND_LENGTH
    return np.asarray(is_hand @ points / np.count_nonzero(is_hand))
