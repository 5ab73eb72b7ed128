"""How far away a palm is, by a depth picture."""

import numpy as np

from sensepipe import DepthFrame
from sensepipe.geometry import Floats
from sensepipe_plugins.track.hand_shape import KNUCKLES, WRIST

HALF_THICKNESS = 0.012
SMALLEST, LARGEST = 0.5, 1.6
"""A real hand over the one assumed. Depths outside these are of something else."""
SAME_SURFACE = 0.1
FEWEST_READINGS = 5


def measured_depth(frame: DepthFrame, points: Floats, expected: float) -> float | None:
    """The depth of the palm's middle, unless too little of the hand has a reading.

    Each row is a joint's u and v, and how many metres it lies behind the palm's middle. Pixels that
    miss a finger see what is behind it, so only the nearest surface counts.
    """
    spokes = [points[WRIST] + t * (points[KNUCKLES] - points[WRIST]) for t in (0.3, 0.5, 0.7)]
    samples = np.vstack([points, *spokes])
    pixels = samples[:, 1::-1].round().astype(int)
    inside = ((pixels >= 0) & (pixels < frame.depth.shape)).all(axis=1)
    readings = frame.depth[tuple(pixels[inside].T)] * frame.scale
    depths = (readings + HALF_THICKNESS - samples[inside, 2])[readings > 0]
    depths = depths[(depths > SMALLEST * expected) & (depths < LARGEST * expected)]
    if len(depths) < FEWEST_READINGS:
        return None
    return float(np.median(depths[depths < np.percentile(depths, 20) + SAME_SURFACE]))
