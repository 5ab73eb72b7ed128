"""Finds what the background must leave out, and lets it in once it has lain still."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensepipe import Intrinsics
from sensepipe.geometry import Floats
from sensepipe_plugins.track.surface._surface import Background, label
from sensepipe_plugins.track.surface.heaps import Mask, dilated, find_heaps, heaps_under_hands

STILL, MOSTLY = 0.008, 0.8
"""A region is still while that share of its cells keep their depths, to within this."""
HAND_AREA, FINGER_AREA = 0.008, 0.0035
"""In square metres: what is larger may be a hand, and what is smaller cannot be."""
TALL, PERSON = 0.12, 0.6
"""Mean rises, in metres, above which a region may be part of someone, and surely is."""
MAYBE_PERSON_SECONDS, PERSON_SECONDS = 10, 60
"""Seconds for which it must lie still if it may be part of someone, and if it surely is."""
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
    """Splits the foreground into regions, and times how long each has been still."""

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
        self._heaped_for = np.zeros(u.shape, np.uint8)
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
        self, depth: NDArray[np.uint16], tip_pixels: Floats, time: float, absorbs_heaps: bool
    ) -> tuple[list[Region], Floats]:
        """The regions, largest first, and the area of the one that each fingertip is part of.

        That is 0 for what only looks like a finger, as a pen that a hand has left does.
        """
        depths, rises = self._background.foreground(depth)
        tips = self._cells_of(tip_pixels, depths)
        self._remove_heaps(depth, depths, rises, tips, absorbs_heaps)
        is_filled = depths > 0
        cells = np.flatnonzero(is_filled)
        self._was_in_hand &= is_filled
        self._still_depth *= is_filled
        noise = self._background.margins.take(self._pixels.take(cells))
        drift = np.abs(depths.take(cells) - self._still_depth.take(cells))
        moved = cells[drift > np.maximum(2 * noise, STILL)]
        self._still_depth.put(moved, depths.take(moved))
        self._still_since.put(moved, time)

        labels, count = label(depths, math.inf)
        owners, tip_owners = labels.take(cells), labels.take(tips)
        # A thin line is the flicker of some edge, unless it ends as a finger does.
        is_solid = np.bincount(owners[~dilated(~is_filled).take(cells)], minlength=count) > 0
        is_kept = is_solid.copy()
        is_kept[tip_owners] = True
        is_kept[0] = False
        is_filled.put(cells[~is_kept.take(owners)], False)
        self.held = dilated(is_filled)

        largest = np.argsort(-np.bincount(owners, minlength=count) * is_kept, kind="stable")
        regions, tip_areas = [], np.zeros(len(tips))
        for number in largest[: min(np.count_nonzero(is_kept), MOST_REGIONS)]:
            is_own, own_tips = owners == number, tip_owners == number
            own = cells[is_own]
            region = self._region(own, depths, rises)
            area = float(region.areas.sum())
            if area > HAND_AREA:
                self._was_in_hand.put(own, True)
            is_left = area < FINGER_AREA and self._was_in_hand.take(own).mean() > 0.5
            has_fingers = bool(own_tips.any() and (region.at_edge.any() or not is_left))
            tip_areas[own_tips] = area * has_fingers
            still_for = time - self._still_since.take(own)
            settling_time = _settling_time(region, has_fingers, self._settle)
            if np.count_nonzero(still_for > settling_time) > MOSTLY * len(own):
                moving = np.zeros(labels.shape, bool)
                moving.put(own[still_for < settling_time / 4], True)
                self._background.absorb(depth, dilated(labels == number) & ~moving)
                region = region._replace(has_settled=True)
            if is_solid[number] and region.rises.sum() > LEAST_RISE * noise[is_own].sum():
                regions.append(region)
        return regions, tip_areas

    def _remove_heaps(
        self,
        depth: NDArray[np.uint16],
        depths: NDArray[np.float32],
        rises: NDArray[np.float32],
        tips: NDArray[np.intp],
        absorbs: bool,
    ) -> None:
        """A heap is absorbed whole, as what was left of one learnt bit by bit would be a thing."""
        corners = np.s_[:: self._background.cell, :: self._background.cell]
        margins = self._background.margins[corners]
        heaps, may_be_more = find_heaps(depths, rises, margins, depth[corners], tips)
        self._heaped_for += self._heaped_for < HEAP_FRAMES
        self._heaped_for *= heaps
        if absorbs:
            ready = self._heaped_for == HEAP_FRAMES
            if may_be_more:
                ready |= heaps_under_hands(depths, rises, margins, tips)
            heaps |= ready
            if ready.any():
                self._background.absorb(depth, dilated(ready) & ~dilated((depths > 0) & ~heaps))
        depths[heaps] = 0

    def _cells_of(self, pixels: Floats, depths: NDArray[np.float32]) -> NDArray[np.intp]:
        """For each pixel, a foreground cell: its own, or else one beside it."""
        if not len(pixels):
            return np.zeros(0, np.intp)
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


def _settling_time(region: Region, has_fingers: bool, settle: float) -> float:
    rise = region.rises.sum() / len(region.rises)
    if region.at_edge.any() or rise > PERSON or (has_fingers and region.areas.sum() > HAND_AREA):
        return max(settle, PERSON_SECONDS)
    return max(settle, MAYBE_PERSON_SECONDS) if has_fingers or rise > TALL else settle
