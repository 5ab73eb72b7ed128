"""A mesh's vertex colours, and their history."""

from collections import deque

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sensepipe import Pose
from sensepipe.assets import Surface, srgb, vertex_colors
from sensepipe.geometry import ZERO, Floats
from sensepipe_plugins.haptics import Tree

Indices = NDArray[np.intp]
MOST_STROKES = 200


class Painting:
    """Tools work on welded points: each is all the vertices at one place, so seams do not show.

    Places are the room's, where the mesh has its middle at `pose` and a longest side of `size`.
    """

    def __init__(self, surface: Surface, size: float) -> None:
        from scipy.spatial import KDTree

        vertices, triangles = surface.joined()
        own = np.concatenate([vertex_colors(part) for part in surface.parts])
        self.colors = np.rint(255 * srgb(own)).astype(np.uint8)
        self.pose = Pose(position=ZERO)
        self.version = 0
        """It goes up with each change."""
        low, high = surface.bounds
        vertices = (vertices - (low + high) / 2) * size / ((high - low).max() or 1)
        self._tree = Tree(vertices, triangles)
        used = np.unique(triangles)
        places = np.ascontiguousarray(vertices[used] + 0.0).view("V24").ravel()
        _, first, points, self._counts = np.unique(places, True, True, True)
        self._members = used[np.argsort(points, kind="stable")]
        self._starts = np.cumsum(self._counts) - self._counts
        self.places = vertices[used[first]]
        self._index = KDTree(self.places)
        self._exact = self.colors.astype(np.float32)  # or a slow blend would round to nothing
        self._strokes: deque[tuple[Indices, NDArray[np.uint8]]] = deque(maxlen=MOST_STROKES)
        self._before_stroke = self.colors.copy()

    def place_of(self, point: int) -> Floats:
        return self.pose.to_room(self.places[point])

    def nearest(self, places: Floats, reach: float = np.inf) -> Indices:
        """The nearest point to each of the places that has one in reach."""
        distances, points = self._index.query(
            self.pose.from_room(places), distance_upper_bound=reach
        )
        return np.asarray(points[np.isfinite(distances)])

    def around(self, place: Floats, radius: float) -> tuple[Indices, Floats]:
        """The points within a radius, and their distances."""
        middle = self.pose.from_room(place)
        points = np.array(self._index.query_ball_point(middle, radius, return_sorted=True), np.intp)
        return points, np.linalg.norm(self.places[points] - middle, axis=1)

    def hits(self, starts: Floats, ends: Floats) -> Floats:
        """How far along each line it meets the mesh. It is less than 1 only if it does."""
        starts = self.pose.from_room(starts)
        return self._tree.cast(starts, self.pose.from_room(ends) - starts)

    def blend(self, points: Indices, colors: ArrayLike, fractions: ArrayLike = 1.0) -> None:
        """Move points a share of the way to sRGB colours from 0 to 255: one, or one for each."""
        if not len(points):
            return
        counts = self._counts[points]
        owners = np.repeat(np.arange(len(points)), counts)
        ranks = np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]
        vertices = self._members[self._starts[points][owners] + ranks]
        wanted = np.broadcast_to(np.clip(colors, 0, 255), (len(points), 3))[owners]
        way = np.broadcast_to(fractions, len(points))[owners, None]
        self._exact[vertices] += (wanted - self._exact[vertices]) * way
        rounded = np.rint(self._exact[vertices]).astype(np.uint8)
        self.version += not np.array_equal(rounded, self.colors[vertices])
        self.colors[vertices] = rounded

    def begin_stroke(self) -> None:
        """All from here to the next is undone as one, with any spray that lands meanwhile."""
        changed = np.unique(np.flatnonzero(self.colors != self._before_stroke) // 3)
        if len(changed):
            self._strokes.append((changed, self._before_stroke[changed]))
            self._before_stroke[changed] = self.colors[changed]

    def undo(self) -> bool:
        """False if there is nothing to undo."""
        self.begin_stroke()
        if not self._strokes:
            return False
        vertices, before = self._strokes.pop()
        self.colors[vertices] = self._exact[vertices] = self._before_stroke[vertices] = before
        self.version += 1
        return True
