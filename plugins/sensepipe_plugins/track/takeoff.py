"""Tells when one person leaves the floor, before they reach the top."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensepipe import Body
from sensepipe.geometry import Floats
from sensepipe_plugins.track.strides import StrideDetector

GRAVITY = 9.81
MEMORY, SPEED_SPAN, STILL_SPAN = 0.9, 0.09, 0.3
LIFT = 0.04
"""Above standing height. Less is only a stretch."""
LEAP, LEAP_SPEED = 0.16, 1.2
"""What is as high and as quick as this needs no dip before it."""
HOP, HOP_SPEED, DIP = 0.1, 0.45, 0.045
HOP_WITH_LIMBS_UNSEEN = 0.15
BOUND = 0.25
"""A runner's stride can be as high as a hop or a leap, but not as this, and has no deep crouch."""
LEANING, DEEP_DIP = 0.2, 0.1
"""Of the head, from over the hip. Rising from a chair is quick too, but leans and has no dip."""
STOOP = 0.15
"""How much farther than the hip the head has sunk."""
FASTEST = 5.0


class HeightSample(NamedTuple):
    """What is kept of one frame."""

    time: float
    heights: Floats
    """Of the head and the hip. NaN if unseen."""
    lean: float


class TakeoffDetector:
    """Compares a person's height and speed with their standing height."""

    def __init__(self) -> None:
        self._samples: deque[HeightSample] = deque()
        self._strides = StrideDetector(MEMORY)
        self._standing = np.full(2, np.nan)
        self._top: float | None = None
        """So far, of the jump that is under way."""

    @property
    def time(self) -> float:
        return self._samples[-1].time if self._samples else -math.inf

    def update(self, body: Body, time: float) -> float | None:
        """How high they will rise, if they have just taken off."""
        heights = np.array([math.nan if p is None else p[1] for p in (body.head, body.hip)])
        heights[~np.isfinite(heights)] = math.nan
        if time <= self.time or np.isnan(heights).all():
            return None
        elapsed = min(time - self.time, 0.1)
        self._strides.update(body, time)
        head, hip = body.head, body.hip
        lean = 0 if head is None or hip is None else math.hypot(*(head - hip)[::2])
        self._samples.append(HeightSample(time, heights, lean))
        while self._samples[0].time < time - MEMORY:
            self._samples.popleft()
        self._update_standing_height(heights, elapsed, is_stooping=lean > LEANING)
        return self._detect()

    def _update_standing_height(self, heights: Floats, elapsed: float, is_stooping: bool) -> None:
        """It follows someone who is still: slowly into a crouch, and never into a stoop."""
        self._standing = np.where(np.isnan(self._standing), heights, self._standing)
        recent = np.array([s.heights for s in self._samples if s.time > self.time - STILL_SPAN])
        spread = np.fmax.reduce(recent) - np.fmin.reduce(recent)
        gaps = np.nan_to_num(heights - self._standing)
        if is_stooping or gaps[0] - gaps[1] < -STOOP:
            gaps = np.where(gaps > -DEEP_DIP, gaps, 0)
        is_still = len(recent) > 2 and np.fmin.reduce(spread) < 0.02
        self._standing += gaps * elapsed / np.where(is_still & (gaps > -0.1), 0.4, 12)

    def _detect(self) -> float | None:
        *before, now = self._samples
        earlier = next((s for s in reversed(before) if s.time < now.time - SPEED_SPAN), None)
        if not earlier or not (seen := np.isfinite(now.heights + earlier.heights)).any():
            return None
        speeds = (now.heights - earlier.heights)[seen] / (now.time - earlier.time)
        lift, speed = float((now.heights - self._standing)[seen].mean()), float(speeds.mean())
        if self._top is not None:
            self._top = max(self._top, lift) if lift > max(self._top - LIFT, LIFT / 2) else None
            return None
        # A tracker's slip moves one part alone, or moves in one frame.
        span = np.array([s.heights[seen] for s in self._samples if s.time >= earlier.time])
        is_smooth = (
            len(span) < 3 or (np.diff(span, axis=0) < 0.85 * (span[-1] - span[0])).all(0).any()
        )
        is_whole = speeds.min() > speed / 4
        if not (lift > LIFT and HOP_SPEED < speed < FASTEST and is_smooth and is_whole):
            return None
        top = lift + speed**2 / (2 * GRAVITY)
        if self._strides.is_on_the_floor() or not self._is_jump(top, speed, seen):
            return None
        self._top = lift
        return max(top, lift + self._latest_speed(seen) ** 2 / (2 * GRAVITY))

    def _is_jump(self, top: float, speed: float, seen: NDArray[np.bool_]) -> bool:
        heights = np.array([self._standing[seen], *(s.heights[seen] for s in self._samples)])
        dip = np.fmax.reduce(np.fmax.accumulate(heights) - heights).min()
        crouch = np.fmax.reduce(heights[0] - heights).min()
        is_upright = max(sample.lean for sample in self._samples) < LEANING
        has_dipped = dip > (DIP if is_upright else DEEP_DIP)
        is_leap = top > LEAP and speed > LEAP_SPEED and (has_dipped or is_upright)
        if is_running := self._strides.is_running():
            return bool(is_leap and (crouch > DEEP_DIP or top > BOUND))
        least_hop = HOP_WITH_LIMBS_UNSEEN if is_running is None else HOP
        return bool(is_leap or (has_dipped and top > least_hop))

    def _latest_speed(self, seen: NDArray[np.bool_]) -> float:
        """The one over SPEED_SPAN is steadier, but still holds some of the push."""
        now = self._samples[-1]
        then = next(s for s in reversed(self._samples) if s.time < now.time - SPEED_SPAN / 3.5)
        rise = np.nan_to_num(now.heights - then.heights)[seen].min()
        return float(np.clip(rise / (now.time - then.time), 0, FASTEST))
