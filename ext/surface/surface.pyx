# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The per-pixel work of `track.surface`: the background, regions, fingertips and heights.

Lengths are in metres, in the camera's frame, and depths are along its axis.
A pixel's *rise* is how much nearer it is than the background. It is *foreground* if that passes
its *margin*, which follows from its own noise. A *cell* is a square of a few pixels.
"""

include "background.pxi"
include "regions.pxi"
include "fingertips.pxi"
include "grid.pxi"
