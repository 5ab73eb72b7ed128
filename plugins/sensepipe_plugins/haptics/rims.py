"""Tells the mouth of a vessel, which a stylus may go in by, from a hole that a scanner left.

A mouth is too broad for a flaw, or ends a neck, or was cut cleanly; and nothing covers it.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from sensepipe.geometry import Floats

Flags = NDArray[np.bool_]
CastRays = Callable[[Floats, Floats], Floats]

NARROWEST, PLAIN, BROAD = 0.02, 0.08, 0.15
"""Breadths, as shares of the shell's diagonal: of any mouth, of one that has few sides, and of one
that may be ragged."""
MANY_SIDES = 8
FLAT = 0.01
"""How far a clean cut strays from a plane, as a share of its length."""
CONVEX = 1.15
"""The most that its perimeter is, over a circle's. A square's is 1.10, and a staircase's 1.27."""
UPRIGHT = 0.6
"""The most that the cosine is between a neck's wall and the plane of its rim."""


def find_mouths(
    edges: Floats,
    rims: NDArray[np.intc],
    fronts: Floats,
    sizes: Floats,
    wide: Flags,
    cast: CastRays,
) -> Flags:
    """Whether each open edge is part of a mouth.

    Each has its two ends, a number for its rim, the normal of its triangle (as long as twice that
    one's area), its shell's diagonal, and whether its rim is known to be too wide for a hole.
    `cast` is the mesh's `Tree.cast`.
    """
    _, first, rim, sides = np.unique(
        rims, return_index=True, return_inverse=True, return_counts=True
    )
    starts, ends = np.moveaxis(np.asarray(edges, np.float64), 1, 0)
    lengths = np.linalg.norm(ends - starts, axis=1)
    perimeters = np.bincount(rim, lengths)

    def mean_along_rim(values: Floats) -> Floats:
        totals = np.zeros((len(first), *values.shape[1:]))
        np.add.at(totals, rim, (values.T * lengths / perimeters[rim]).T)
        return totals

    middles = mean_along_rim((starts + ends) / 2)
    offsets, spans = (starts + ends) / 2 - middles[rim], ends - starts
    moments = offsets[:, :, None] * offsets[:, None] + spans[:, :, None] * spans[:, None] / 12
    variances, axes = np.linalg.eigh(mean_along_rim(moments))
    thickness, breadth, length = np.sqrt(8 * np.maximum(variances, 0)).T  # a circle's diameter
    normals, share = axes[:, :, 0], breadth / sizes[first]

    is_clean = (thickness < FLAT * length) & (
        perimeters < CONVEX * np.pi * np.hypot(breadth, length) / np.sqrt(2)
    )
    # One missing quad is clean too, but is small, and twice the size of the triangles round it.
    areas = np.linalg.norm(fronts, axis=1) / 2
    is_quad = (sides < MANY_SIDES) & (mean_along_rim(areas) < 0.6 * breadth * length)
    is_cut = is_clean & ~(is_quad & (share < PLAIN))
    is_neck = mean_along_rim(abs((fronts * normals[rim]).sum(axis=1)) / (2 * areas)) < UPRIGHT
    is_neck &= breadth > length / 4
    is_shaped = (is_cut | is_neck) & (sides > 3) & (share > NARROWEST)
    is_mouth = is_shaped | (share > BROAD) | (wide[first] & (breadth > length / 20))

    # Through most of a mouth, a ray from just within gets away. Either side may be the inside.
    tried = is_mouth[rim]
    points, ways = (middles[rim] + offsets / 2)[tried], normals[rim][tried]
    backs, reach = 0.05 * breadth[rim][tried, None], 1000 * sizes[tried, None]
    is_open = np.zeros_like(is_mouth)
    for side in (-1, 1):
        escapes = np.zeros(len(rim))
        escapes[tried] = np.isinf(cast(points - side * backs * ways, side * reach * ways))
        is_open |= mean_along_rim(escapes) > 0.5
    mouths: Flags = is_open[rim]
    return mouths
