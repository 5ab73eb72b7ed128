"""Finds what the background must leave out, and lets it in once it has lain still."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensepipe import Intrinsics
from sensepipe.geometry import Floats
from sensepipe_plugins.track.surface._surface import Background, label
from sensepipe_plugins.track.surface.heaps import Mask, dilated, find_heaps

STILL, MOSTLY = 0.008, 0.8
"""A region is still while that share of its cells keep their depths, to within this."""
HAND_AREA, FINGER_AREA = 0.008, 0.0035
"""In square metres: what is larger may be a hand, and what is smaller cannot be."""
TALL, PERSON = 0.12, 0.6
DOUBTFUL, SURE = 5, 30
"""How many times longer than a thing it must lie still if it may be part of someone, or is."""
HEAP_FRAMES = 3
LEAST_RISE = 3
"""In margins. A stereo camera's errors come in patches, which stand a little over one."""
MOST_REGIONS = 64


class Region(NamedTuple):
    """Joined cells that stand on or over the surface. Each array has an entry for each cell."""

    pixels: NDArray[np.intp]
    """The middle one, as a flat index."""
    points: Floats
    """In the camera's frame."""
    rises: NDArray[np.float32]
    areas: Floats
    at_edge: Mask
    """Of the picture."""
    has_settled: bool
    """Whether it has just become part of the background."""


class RegionFinder:
    def __init__(self, background: Background, lens: Intrinsics, settle: float) -> None:
        self._background, self._settle = background, settle
        (rows, columns), cell = background.depths.shape, background.cell
        v, u = np.mgrid[0:rows:cell, 0:columns:cell] + (cell - 1) / 2
        self._rays = lens.point(u, v, np.ones_like(u)).reshape(-1, 3)
        self._pixels = np.minimum(v, rows - 1).astype(np.intp) * columns
        self._pixels += np.minimum(u, columns - 1).astype(np.intp)
        self._cell_area = cell**2 / (lens.fx * lens.fy)
        self._at_edge = np.ones(u.shape, bool)
        self._still_depth = np.zeros(u.shape, np.float32)
        self._still_since = np.zeros(u.shape)
        self._was_in_hand = np.zeros(u.shape, bool)
        self._heaped_for = np.zeros(u.shape, np.int32)
        self.held = np.zeros(u.shape, bool)
        """The cells that the background must not learn from."""
        self.find_edges()

    def find_edges(self) -> None:
        """Many cameras have a blind strip at one side, so the edge is where readings begin."""
        known = self._background.depths.take(self._pixels) > 0
        rows, columns = (np.flatnonzero(known.mean(axis=axis) > 0.1) for axis in (1, 0))
        self._at_edge[:] = True
        if len(rows) and len(columns):
            self._at_edge[rows[0] + 2 : rows[-1] - 1, columns[0] + 2 : columns[-1] - 1] = False

    def find(
        self, depth: NDArray[np.uint16], tip_pixels: Floats, time: float
    ) -> tuple[list[Region], Floats]:
        """The regions, largest first, and the area of the one that each fingertip is part of.

        That is 0 for what only looks like a finger, as a pen that a hand has left does.
        """
        depths, rises = self._background.foreground(depth)
        margins = self._background.margins.take(self._pixels)
        tips = self._cells_of(tip_pixels, depths)
        heaps = find_heaps(depths, rises, margins, depth.take(self._pixels) > 0, tips)
        self._heaped_for = np.where(heaps & (depths > 0), self._heaped_for + 1, 0)
        depths[heaps] = 0
        has_moved = np.abs(depths - self._still_depth) > np.maximum(2 * margins, STILL)
        np.copyto(self._still_depth, depths, where=has_moved)
        np.copyto(self._still_since, time, where=has_moved)
        self._was_in_hand &= depths > 0

        labels, count = label(depths, math.inf)
        # A thin line is the flicker of some edge, unless it ends as a finger does.
        is_solid = np.bincount(labels[~dilated(labels == 0)], minlength=count) > 0
        is_kept = is_solid.copy()
        is_kept[labels.take(tips)] = True
        is_kept[0] = False
        kept = is_kept.take(labels)
        self.held = dilated(kept)

        cells = np.flatnonzero(kept)
        owners = labels.take(cells)
        largest = np.argsort(-np.bincount(owners, minlength=count), kind="stable")
        regions, tip_areas = [], np.zeros(len(tips))
        for number in largest[: min(np.count_nonzero(is_kept), MOST_REGIONS)]:
            own, own_tips = cells[owners == number], labels.take(tips) == number
            region = self._region(own, depths, rises)
            area = float(region.areas.sum())
            if area > HAND_AREA:
                self._was_in_hand.put(own, True)
            is_left = area < FINGER_AREA and self._was_in_hand.take(own).mean() > 0.5
            has_fingers = bool(own_tips.any() and (region.at_edge.any() or not is_left))
            tip_areas[own_tips] = area * has_fingers
            still_for = time - self._still_since.take(own)
            if (still_for > self._settle * _patience(region, has_fingers)).mean() > MOSTLY:
                self._background.absorb(depth, dilated(labels == number))
                region = region._replace(has_settled=True)
            if is_solid[number] and region.rises.mean() > LEAST_RISE * margins.take(own).mean():
                regions.append(region)
        return regions, tip_areas

    def absorb_heaps(self, depth: NDArray[np.uint16]) -> None:
        """All at once, as what was left of a heap learnt pixel by pixel would look like things."""
        if (heaps := self._heaped_for >= HEAP_FRAMES).any():
            self._background.absorb(depth, dilated(heaps) & ~self.held)

    def _cells_of(self, pixels: Floats, depths: NDArray[np.float32]) -> NDArray[np.intp]:
        """For each pixel, a foreground cell: its own, or else one beside it."""
        steps = np.array([0, -1, 1])
        u, v = (pixels // self._background.cell).astype(np.intp).T[..., None, None]
        about = np.ravel_multi_index((v + steps[:, None], u + steps), depths.shape, mode="clip")
        about = about.reshape(-1, 9)
        return np.asarray(about[np.arange(len(about)), (depths.take(about) > 0).argmax(axis=1)])

    def _region(
        self, cells: NDArray[np.intp], depths: NDArray[np.float32], rises: NDArray[np.float32]
    ) -> Region:
        z = depths.take(cells).astype(np.float64)
        return Region(
            pixels=self._pixels.take(cells),
            points=self._rays.take(cells, axis=0) * z[:, None],
            rises=rises.take(cells),
            areas=z**2 * self._cell_area,
            at_edge=self._at_edge.take(cells),
            has_settled=False,
        )


def _patience(region: Region, has_fingers: bool) -> float:
    rise = region.rises.mean()
    if region.at_edge.any() or rise > PERSON or (has_fingers and region.areas.sum() > HAND_AREA):
        return SURE
    return DOUBTFUL if has_fingers or rise > TALL else 1
