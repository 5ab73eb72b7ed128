"""Tells when one person leaves the floor, before they reach the top."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensepipe import Body
from sensepipe.geometry import Floats, unit

GRAVITY = 9.81
MEMORY, SPEED_SPAN, STILL_SPAN = 0.9, 0.09, 0.3
LIFT = 0.04
"""Above standing height. Less is only a stretch."""
LEAP, LEAP_SPEED = 0.16, 1.2
"""No stride of a run is as high and as quick as this."""
HOP, HOP_SPEED, DIP = 0.1, 0.45, 0.045
"""A run's stride can be. So a hop must follow a dip, and must not have a runner's arms."""
STRIDE, HOP_WITH_ARMS_UNSEEN = 0.15, 0.15
LEANING, DEEP_DIP = 0.2, 0.1
"""Of the head, from over the hip. Rising from a chair is quick too, but leans and has no dip."""
FASTEST = 5.0


class HeightSample(NamedTuple):
    """What is kept of one frame."""

    time: float
    heights: Floats
    """Of the head and the hip. NaN if unseen."""
    hands: Floats | None
    """The left and the right."""
    lean: float


class TakeoffDetector:
    """Compares a person's height and speed with their standing height."""

    def __init__(self) -> None:
        self._samples: deque[HeightSample] = deque()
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
        left, right, elapsed = body.left_hand, body.right_hand, min(time - self.time, 0.1)
        hands = None if left is None or right is None else np.array([left, right])
        head, hip = body.head, body.hip
        lean = 0 if head is None or hip is None else math.hypot(*(head - hip)[::2])
        self._samples.append(HeightSample(time, heights, hands, lean))
        while self._samples[0].time < time - MEMORY:
            self._samples.popleft()
        self._update_standing_height(heights, elapsed)
        return self._detect()

    def _update_standing_height(self, heights: Floats, elapsed: float) -> None:
        """Standing height follows someone who is still; but down into a crouch, only slowly."""
        self._standing = np.where(np.isnan(self._standing), heights, self._standing)
        recent = np.array([s.heights for s in self._samples if s.time > self.time - STILL_SPAN])
        spread = np.fmax.reduce(recent) - np.fmin.reduce(recent)
        gaps = np.nan_to_num(heights - self._standing)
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
        is_upright = max(sample.lean for sample in self._samples) < LEANING
        has_dipped = self._dip(seen) > (DIP if is_upright else DEEP_DIP)
        is_leap = top > LEAP and speed > LEAP_SPEED and (has_dipped or is_upright)
        if is_leap or (has_dipped and top > self._least_hop()):
            self._top = lift
            return max(top, lift + self._latest_speed(seen) ** 2 / (2 * GRAVITY))
        return None

    def _latest_speed(self, seen: NDArray[np.bool_]) -> float:
        """The one over SPEED_SPAN is steadier, but still holds some of the push."""
        now = self._samples[-1]
        then = next(s for s in reversed(self._samples) if s.time < now.time - SPEED_SPAN / 3.5)
        rise = np.nan_to_num(now.heights - then.heights)[seen].min()
        return float(np.clip(rise / (now.time - then.time), 0, FASTEST))

    def _dip(self, seen: NDArray[np.bool_]) -> float:
        heights = np.array([self._standing[seen], *(s.heights[seen] for s in self._samples)])
        return float(np.fmax.reduce(np.fmax.accumulate(heights) - heights).min())

    def _least_hop(self) -> float:
        """A jumper's hands mirror each other. A runner's pass each other, to and fro."""
        hands = np.array([s.hands for s in self._samples if s.hands is not None]).reshape(-1, 2, 3)
        spans = hands[:, 1] - hands[:, 0]
        if len(spans) < 3 or not (across := spans.mean(axis=0) * (1, 0, 1)).any():
            return HOP_WITH_ARMS_UNSEEN
        passing = spans - np.outer(spans @ unit(across), unit(across))
        together = np.ptp(hands[..., 1].mean(axis=1))
        is_running = np.linalg.norm(np.ptp(passing, axis=0)) > max(STRIDE, together / 2)
        return math.inf if is_running else HOP
