"""One hand's recent poses: how it is moving, and whether it has jumped."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from sensepipe import Pose
from sensepipe.geometry import ZERO, Floats, compose, rotation, rotation_between
from sensepipe_plugins.physics.grab_fit import fit_end

_KEPT_SECONDS, _CLOSEST_SAMPLES = 1.0, 0.006
_FASTEST = 25.0
_LONGEST_STEP = 0.05
# A step that outgrows the one before by more than an amount plus a rate is a tracking glitch.
_JUMP_METRES, _JUMP_SPEED = 0.03, 6.0
_JUMP_RADIANS, _JUMP_SPIN = 0.5, 20.0
_HARDEST_ACCELERATION, _HARDEST_SPIN_UP = 80.0, 500.0
_LONGEST_DEBOUNCE = 0.11


class _Sample(NamedTuple):
    pose: Pose
    turned: Floats
    """The sum of its turns so far, whose rate is the angular velocity."""
    is_firm: bool


class HandTrack:
    """Poses are in the frame of the hand's play area, in which a teleport moves nothing."""

    def __init__(self) -> None:
        self._samples: deque[_Sample] = deque()

    @property
    def last(self) -> Pose:
        return self._samples[-1].pose

    @property
    def interval(self) -> float:
        """The usual time between its samples."""
        if (count := len(self._samples)) < 2:
            return 1 / 30
        return (self.last.time - self._samples[0].pose.time) / (count - 1)

    def add(self, pose: Pose, is_firm: bool = True) -> bool:
        """False if it has jumped, and so starts afresh. A hand is not firm as its fingers open."""
        samples, turned, is_continuous = self._samples, ZERO, True
        if samples:
            turn = rotation_between(self.last.orientation, pose.orientation)
            turned, is_continuous = samples[-1].turned + turn, not self._is_jump(pose, turn)
        if not is_continuous:
            samples.clear()
        if len(samples) > 1 and self.last.time - samples[-2].pose.time < _CLOSEST_SAMPLES:
            samples.pop()
        while samples and self.last.time > pose.time - 1e-4:
            samples.pop()
        samples.append(_Sample(pose, turned, is_firm))
        while samples[0].pose.time < pose.time - _KEPT_SECONDS:
            samples.popleft()
        return is_continuous

    def motion(self) -> Pose:
        """The last pose, steadied, with its velocities."""
        last = self.last
        if last.velocity.any() and len(self._samples) > 1:  # the device's own are cheaper
            before = self._samples[-2].pose
            seconds = last.time - before.time
            spin = rotation_between(before.orientation, last.orientation) / seconds
            stepped = last.replace(
                velocity=(last.position - before.position) / seconds, angular_velocity=spin
            )
            if _agree(last, stepped):
                return last
        return self._fitted(len(self._samples))

    def release_motion(self) -> Pose:
        """The pose and the velocities at the moment that its fingers began to open."""
        samples, count = self._samples, len(self._samples)
        since = self.last.time - _LONGEST_DEBOUNCE
        while count > 2 and not samples[count - 2].is_firm and samples[count - 2].pose.time > since:
            count -= 1
        if not samples[max(count - 2, 0)].is_firm:
            count = len(samples)
        motion = self._fitted(count)
        if count > 2 and _is_sudden(before := self._fitted(count - 1), motion):
            # No arm did that, so the last sample is at fault. Or else the one before it is.
            is_earlier_good = count < 4 or not _is_sudden(self._fitted(count - 2), before)
            if is_earlier_good or math.hypot(*before.velocity) < math.hypot(*motion.velocity):
                count, motion = count - 1, before
        reported = samples[count - 1].pose
        return reported if reported.velocity.any() and _agree(reported, motion) else motion

    def _fitted(self, count: int) -> Pose:
        samples = list(self._samples)[:count]
        times, last = np.array([sample.pose.time for sample in samples]), samples[-1]
        position, velocity = fit_end(times, np.array([each.pose.position for each in samples]))
        turned, spin = fit_end(times, np.array([each.turned for each in samples]))
        orientation = compose(rotation(turned - last.turned), last.pose.orientation)
        return last.pose.replace(
            position=position, orientation=orientation, velocity=velocity, angular_velocity=spin
        )

    def _is_jump(self, pose: Pose, turn: Floats) -> bool:
        last, speed, spin = self._samples[-1], 0.0, 0.0
        if len(self._samples) > 1:
            before = self._samples[-2]
            earlier = last.pose.time - before.pose.time
            speed = math.dist(last.pose.position, before.pose.position) / earlier
            spin = math.dist(last.turned, before.turned) / earlier
        seconds = pose.time - last.pose.time
        gaining = min(seconds, _LONGEST_STEP)
        farthest = min(speed * seconds + _JUMP_SPEED * gaining, _FASTEST * seconds) + _JUMP_METRES
        widest = spin * seconds + _JUMP_SPIN * gaining + _JUMP_RADIANS
        return math.dist(pose.position, last.pose.position) > farthest or math.hypot(*turn) > widest


def _is_sudden(earlier: Pose, later: Pose) -> bool:
    seconds = later.time - earlier.time
    return (
        math.dist(later.velocity, earlier.velocity) > _HARDEST_ACCELERATION * seconds
        or math.dist(later.angular_velocity, earlier.angular_velocity) > _HARDEST_SPIN_UP * seconds
    )


def _agree(reported: Pose, fitted: Pose) -> bool:
    """Whether the velocities that a device gives are borne out by its poses."""
    speed, spin = math.hypot(*fitted.velocity), math.hypot(*fitted.angular_velocity)
    return (
        math.dist(reported.velocity, fitted.velocity) < 0.2 + 0.2 * speed
        and math.dist(reported.angular_velocity, fitted.angular_velocity) < 1 + 0.3 * spin
    )
