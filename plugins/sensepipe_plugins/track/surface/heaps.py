"""Tells heaped sand, which slopes up from the surface, from hands and things, which have cliffs."""

import math

import numpy as np
from numpy.typing import NDArray

from sensepipe_plugins.track.surface._surface import label, outlines

Mask = NDArray[np.bool_]
Cells = NDArray[np.float32]

CLIFF = 0.015
"""A greater step from one cell to the next is more than sand can hold."""
OCCLUSION = 0.04
"""A step of this share of the depth parts an arm from the sand under it."""
GENTLE = 0.85
"""The share of a heap's outline that slopes gently."""
CELLS_ABOUT_A_HAND, LEAST_FOOT = 3, 16
"""How far a hand's cliffs keep sand off, and the gentle outline of a heap that it rests on."""


def find_heaps(
    depths: Cells,
    rises: Cells,
    margins: Cells,
    readings: NDArray[np.uint16],
    tips: NDArray[np.intp],
) -> tuple[Mask, bool]:
    """The cells that are plainly sand, and whether more may be joined to a hand.

    `tips` are the flat indices of the cells that have fingertips.
    """
    parts, count = label(depths, OCCLUSION)
    gentle, steep = outlines(parts, count, rises, margins, readings, CLIFF)
    is_heap = gentle > GENTLE * (gentle + steep)
    is_heap[parts.take(tips)] = False
    heaps = is_heap.take(parts) if is_heap.any() else np.zeros(parts.shape, bool)
    return heaps, bool((gentle[~is_heap] >= LEAST_FOOT).any())


def heaps_under_hands(depths: Cells, rises: Cells, margins: Cells, tips: NDArray[np.intp]) -> Mask:
    """What climbs well up from the surface, clear of any cliff and of any ridge like a finger."""
    cliff = np.maximum(2 * margins, CLIFF)
    near_hand = np.zeros(depths.shape, bool)
    near_hand.put(tips, True)
    for marks, rise, step in (near_hand, rises, cliff), (near_hand.T, rises.T, cliff.T):
        marks[1:] |= np.abs(rise[1:] - rise[:-1]) > step[1:]
        marks[2:-2] |= 2 * rise[2:-2] - rise[:-4] - rise[4:] > 1.3 * step[2:-2]
    slopes, count = label(depths * ~dilated(near_hand, CELLS_ABOUT_A_HAND), math.inf)
    has_foot = np.bincount(slopes[dilated(depths == 0)], minlength=count) >= LEAST_FOOT
    climbs = np.bincount(slopes[rises > 1.3 * cliff], minlength=count) > 0
    is_heap = has_foot & climbs
    is_heap[0] = False
    return is_heap.take(slopes)


def dilated(mask: Mask, times: int = 1) -> Mask:
    for _ in range(times):
        wide = mask.copy()
        wide[:, 1:] |= mask[:, :-1]
        wide[:, :-1] |= mask[:, 1:]
        mask = wide.copy()
        mask[1:] |= wide[:-1]
        mask[:-1] |= wide[1:]
    return mask
