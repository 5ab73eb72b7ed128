"""Structured light by phase shifting: the fringes, and what a camera's pictures of them tell.

A fringe's phase outlives blur, a coarse camera, ambient light, a surface's colour and either
device's gamma, as none of those moves it. Every pattern has many fringes, so all are equally bright
and automatic exposure has little to do. Their counts share no factor, so together the phases name
one place in the picture.
"""

import math
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensepipe.geometry import Floats

Levels = NDArray[np.float32]

COUNTS, STEPS = (5, 7, 11, 29), 4
"""Fringes across the picture, the coarsest first; and how many times each pattern is shifted."""
LONGEST_DELAY = 2.0
"""Seconds from drawing a pattern to seeing it."""
FAINTEST, ABOVE_NOISE = 1.0, 2.5
"""The least amplitude that is read: in levels of 255, and as a multiple of a picture's noise."""
LEAST_COHERENCE = 0.93
BLURRED = 0.35
"""A fringe that keeps less of the coarsest one's amplitude may be aliased, and is passed over."""
TRIMMED = 0.2
"""The share of a pattern's time, at each end, in which a frame may also hold its neighbour."""


class Fringe(NamedTuple):
    """One pattern. Its brightness is (1 + cos(tau * (dot(cycles, uv) - phase))) / 2."""

    cycles: tuple[int, int]
    """Across the picture, and up it."""
    phase: float


GREY = Fringe((0, 0), 0.25)
FRINGES = [
    Fringe((0, count) if axis else (count, 0), step / STEPS)
    for count, axis, step in product(COUNTS, range(2), range(STEPS))
]


def exposure_evened(pictures: Levels) -> Levels:
    """Rows of pixels, each scaled so that its typical pixel is as bright as in their mean."""
    some = pictures[:, :: max(pictures.shape[1] // 4000, 1)]
    mean = some.mean(axis=0)
    is_midtone = (mean > 8) & (mean < 235)
    if is_midtone.sum() < 50:
        return pictures
    gains = np.median(some[:, is_midtone] / mean[is_midtone], axis=1, keepdims=True)
    return np.asarray(pictures / gains.clip(0.1, 10))


def find_delay(times: Floats, frames: Levels, changes: Floats) -> float:
    """How long after each change the camera saw it: what leaves the frames between them most alike.

    `changes` are when each of `FRINGES` was first drawn, and then the grey that follows them.
    """
    is_after_start = times > changes[0] - 0.4  # before that, the camera may still see the desktop
    times, frames = times[is_after_start], frames[is_after_start]
    most_varying = np.argsort(frames[::4].std(axis=0))[-5000::5]
    some = frames[:, most_varying].astype(np.float64)
    sums = np.vstack([np.zeros(some.shape[1]), np.cumsum(some - some.mean(axis=0), axis=0)])

    def variance_explained(delay: float) -> float:
        edges = np.unique([0, *np.searchsorted(times, changes + delay), len(times)])
        return float((np.diff(sums[edges], axis=0) ** 2).sum(axis=1) @ (1 / np.diff(edges)))

    return float(max(np.arange(-0.1, 2 * LONGEST_DELAY, 0.01), key=variance_explained))


def mean_pictures(times: Floats, frames: Levels, changes: Floats) -> tuple[Levels, Levels]:
    """A row for each pattern, given when the camera saw each change; and each pixel's noise."""
    pictures, variances = [], []
    for start, end in pairwise(changes):
        offsets = abs(times - (start + end) / 2)
        is_clean = offsets <= max((0.5 - TRIMMED) * (end - start), np.sort(offsets)[1])
        pictures.append(frames[is_clean].mean(axis=0))
        variances.append(frames[is_clean].var(axis=0, ddof=1) / int(is_clean.sum()))
    return np.array(pictures), np.sqrt(np.median(variances, axis=0))


class Decoded(NamedTuple):
    """For each of the camera's pixels."""

    places: Floats
    """Where its light came from, as shares of the picture, across and up. NaN if that is unsure."""
    amplitudes: Floats
    """Of the coarsest fringes, in levels of 255. It is 0 where they are lost in noise."""


def decode(pictures: Levels, noise: Levels) -> Decoded:
    """From a row of pixels for each of `FRINGES`."""
    shifts = np.exp(1j * math.tau * np.arange(STEPS) / STEPS) * 2 / STEPS
    phasors = np.einsum("s,casp->apc", shifts, pictures.reshape(len(COUNTS), 2, STEPS, -1))
    amplitudes = abs(phasors[..., 0]).min(axis=0)
    places = np.full((len(amplitudes), 2), np.nan)
    is_lit = amplitudes > np.maximum(FAINTEST, ABOVE_NOISE * noise)
    places[is_lit] = np.column_stack([_unwrapped(axis[is_lit]) for axis in phasors])
    places[np.isnan(places).any(axis=1)] = np.nan
    return Decoded(places, amplitudes * is_lit)


def _unwrapped(phasors: NDArray[np.complex128]) -> Floats:
    """The place along one axis whose phases match best, found on a grid and then refined."""
    counts, grid = np.array(COUNTS), np.linspace(0, 1, 8 * COUNTS[-1], endpoint=False)
    angles = math.tau * np.outer(counts, grid)
    waves = np.vstack([np.cos(angles), np.sin(angles)]).astype(np.float32)
    parts = np.hstack([phasors.real, phasors.imag]).astype(np.float32)
    rough = grid[(parts @ waves).argmax(axis=1)]

    def misses(places: Floats) -> Floats:
        return np.asarray(np.angle(phasors * np.exp(-1j * math.tau * np.outer(places, counts))))

    sizes = abs(phasors)
    sizes *= sizes > BLURRED * sizes[:, :1]
    weights = (sizes * counts) ** 2
    places = rough + (weights * misses(rough) / counts).sum(axis=1) / weights.sum(axis=1) / math.tau
    coherence = (sizes * np.cos(misses(places))).sum(axis=1) / sizes.sum(axis=1)
    is_sure = (coherence > LEAST_COHERENCE) & ((sizes > 0).sum(axis=1) >= 3)
    # A pixel on the picture's edge is only partly lit, and may be taken for the opposite edge.
    return np.where(is_sure & (abs(places - 0.5) < 0.49), places, np.nan)
