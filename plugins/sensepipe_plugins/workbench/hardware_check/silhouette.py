"""Follows a person in depth pictures, by background subtraction.

`track.bodies` knows a head by its size and by which way is up, which are what is in doubt here.
This works at any scale and any way up, as all of its limits are shares of the depth.
"""

import math
from collections import deque
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from sensepipe import DepthFrame
from sensepipe.geometry import Floats
from sensepipe_plugins.workbench.hardware_check.findings import Finding

Mask = NDArray[np.bool_]

COLUMNS = 80
NEARER, THICKNESS, HALF_WIDTH = 0.93, 1.2, 0.3
"""Shares of the depth: in front of the background, within one body, and to each side of it."""
LEAST_AREA = 0.01
MOST_NOISE, LEAST_FILLED = 0.02, 0.02


class SilhouetteTracker:
    """The background is the farthest that each pixel has read."""

    def __init__(self) -> None:
        self._background = self._seed = np.zeros((0, 0))
        self._recent: deque[Floats] = deque(maxlen=8)
        self._noises: deque[float] = deque(maxlen=60)
        self._filled = 0.0
        self._newest: DepthFrame | None = None

    def locate(self, frame: DepthFrame, is_seeding: bool) -> Floats | None:
        """The middle of the person, in the camera's frame.

        While `is_seeding`, they are taken to be the nearest thing in the middle of the picture, as
        what is behind them has not been seen yet.
        """
        stride = max(max(frame.depth.shape) // COLUMNS, 1)
        depth = frame.depth[::stride, ::stride].astype(float)
        if depth.shape != self._background.shape:
            self._background, self._seed = np.zeros((2, *depth.shape))
            self._recent.clear()
        self._background = np.maximum(self._background, depth)
        if is_seeding:
            self._measure(frame, depth)
            # Afresh, as someone at the keyboard may have blinded the camera.
            self._background = np.max(self._recent, axis=0)
            self._seed = np.where(_nearest_in_middle(depth), depth, 0)
        # Where the seed has gone and nothing can be read, the background is out of range.
        is_vacated = (self._seed > 0) & _eroded(depth == 0)
        self._background[is_vacated] = np.inf
        self._seed[NEARER * depth > self._seed] = 0
        self._background[self._background == 0] = np.inf
        person = _eroded((depth > 0) & ((depth < NEARER * self._background) | (self._seed > 0)))
        if person.mean() < LEAST_AREA:
            return None
        person &= depth < THICKNESS * np.percentile(depth[person], 20)
        rows, columns = np.nonzero(person)
        with np.errstate(all="ignore"):  # a focal length may be 0
            metres = depth[person] * frame.scale
            points = frame.intrinsics.point(stride * columns, stride * rows, metres)
            return np.asarray(points.mean(axis=0))

    def judge(self) -> Iterator[Finding]:
        """The lens and the pictures, as they were while the user held still."""
        if self._newest:
            yield _judge_lens(self._newest)
            yield _judge_depth(self._filled, float(np.median(self._noises or [0])))

    def _measure(self, frame: DepthFrame, depth: Floats) -> None:
        if self._recent and (both := (depth > 0) & ((last := self._recent[-1]) > 0)).any():
            # For Gaussian noise, the median difference of two readings is 0.95 of its deviation.
            self._noises.append(float(np.median(abs(depth - last)[both] / depth[both])))
        self._recent.append(depth)
        self._filled = float((depth > 0).mean())
        self._newest = frame.replace(depth=np.broadcast_to(0, frame.depth.shape), color=None)


def _nearest_in_middle(depth: Floats) -> Mask:
    height, width = depth.shape
    middle = np.zeros(depth.shape, bool)
    middle[height // 3 : 2 * height // 3, width // 4 : 3 * width // 4] = True
    if not (readings := depth[middle & (depth > 0)]).size:
        return np.zeros(depth.shape, bool)
    nearest = np.percentile(readings, 8)
    # A floor or a table recedes from one pixel to the next, and a person does not.
    is_facing = np.hypot(*np.gradient(depth)) < 1.5 * depth / max(depth.shape)
    seed = (depth > nearest / THICKNESS) & (depth < nearest * THICKNESS)
    column = np.median(np.nonzero(seed & middle)[1])
    is_beside = abs(np.arange(width) - column) < HALF_WIDTH * width
    return np.asarray(seed & is_beside & _dilated(_eroded(is_facing & seed)))


def _eroded(mask: Mask) -> Mask:
    """Without the specks and fringes that flicker at edges."""
    kept = mask.copy()
    for own, neighbours in ((kept, mask), (kept.T, mask.T)):
        own[1:] &= neighbours[:-1]
        own[:-1] &= neighbours[1:]
    return kept


def _dilated(mask: Mask) -> Mask:
    return ~_eroded(~mask)


def _judge_lens(frame: DepthFrame) -> Finding:
    (height, width), lens = frame.depth.shape, frame.intrinsics
    across, down = (
        math.degrees(2 * math.atan2(side / 2, focal))
        for side, focal in ((width, lens.fx), (height, lens.fy))
    )
    figures = {"width": width, "height": height, "degrees across": across, "degrees down": down}
    figures |= {"fx": lens.fx, "fy": lens.fy, "cx": lens.cx, "cy": lens.cy, "scale": frame.scale}
    text = f"{width} by {height} pixels see {across:.0f} by {down:.0f} degrees"
    is_centred = abs(lens.cx / width - 0.5) < 0.2 and abs(lens.cy / height - 0.5) < 0.2
    if is_centred and 20 < across < 140 and 15 < down < 140:
        return Finding("lens", "ok", f"{text}.", figures)
    text += (
        f", about the pixel ({lens.cx:g}, {lens.cy:g}), which is not likely. "
        "The intrinsics must be in pixels, and for this size of picture."
    )
    return Finding("lens", "FAULT", text, figures)


def _judge_depth(filled: float, noise: float) -> Finding:
    figures = {"filled": filled, "noise": noise}
    text = f"{filled:.0%} of the pixels have a reading, which varies by {noise:.1%} of the depth."
    if filled < LEAST_FILLED:
        cure = "Uncover the camera, keep it out of sunlight, and stand within its range."
    elif noise > MOST_NOISE:
        cure = "That is too much jitter. Look for sunlight, or another depth camera."
    else:
        return Finding("depth", "ok", text, figures)
    return Finding("depth", "FAULT", f"{text} {cure}", figures)
