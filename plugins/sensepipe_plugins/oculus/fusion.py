"""A head's pose in the room, from a headset's orientation and perhaps another tracker."""

import math
from collections import deque

from sensepipe import Pose, vec
from sensepipe.geometry import ZERO, Floats, compose, inverse, rotation, rotation_matrix

NECK_TO_EYES = vec(0, 0.075, -0.0805)
NECK_TO_MIDDLE = vec(0, 0.075, 0)
HISTORY_SECONDS = 0.5
SMOOTHING_TIME, RECOVERY_TIME = 0.05, 0.3
"""Time constants, with which the neck moves to where it is seen: usually, and after a loss."""
LOST_AFTER = 0.2
MAX_YAW_CORRECTION_RATE = math.radians(2)
"""A second, which is too slow to be felt."""
YAW_TIME_FROM_ORIENTATION, YAW_TIME_FROM_SWAY = 2.0, 15.0
"""Time constants of the correction of yaw. The second counts only while the head sways."""
SWAY_SPAN, FULL_SWAY, WALKING = 0.3, 0.012, 0.15
"""Over so many seconds, the metres that make a sway count in full, and that are no sway at all."""
SWAY_LEVER = vec(0, 0.12, -0.04)
"""To what a camera takes for the middle of a head in a headset, from where a neck really bends."""


class HeadPoseFilter:
    """A neck model, with a complementary filter for yaw.

    `rest` is the pose of the eyes when they face forward.
    """

    def __init__(self, rest: Pose) -> None:
        self._forward = _yaw_of(rest.orientation)
        self._yaw, self._yaw_pending = self._forward, 0.0
        """Added to the sensor's; and what is yet to be added to that."""
        self._neck = Pose(position=rest.to_room(-NECK_TO_EYES), time=-math.inf, tracked=False)
        self._offset, self._offset_decay_time = ZERO, SMOOTHING_TIME
        """From where the neck is thought to be, to where it is shown."""
        self._sensed: deque[Pose] = deque()
        self._seen: deque[tuple[Pose, Floats]] = deque()

    def recentre(self, sensed: Floats, orientation: Floats | None = None) -> None:
        """Take the sensor's heading for that of `orientation`, or else for forward."""
        wanted = self._forward if orientation is None else _yaw_of(orientation)
        self._yaw, self._yaw_pending = wanted - _yaw_of(sensed), 0.0
        self._sensed.clear()
        self._seen.clear()

    def update_orientation(self, sensed: Floats, angular_velocity: Floats, time: float) -> Pose:
        """Both are in the sensor's frame, which is level but has drifted about y."""
        elapsed = time - self._sensed[-1].time if self._sensed else 0
        self._sensed.append(
            Pose(time=time, position=ZERO, orientation=sensed, angular_velocity=angular_velocity)
        )
        while self._sensed[0].time < time - HISTORY_SECONDS:
            self._sensed.popleft()
        most = MAX_YAW_CORRECTION_RATE * elapsed
        applied = min(max(self._yaw_pending, -most), most)
        self._yaw, self._yaw_pending = self._yaw + applied, self._yaw_pending - applied
        if self._neck.tracked and time > self._neck.time + LOST_AFTER:
            self._move_neck(self._neck.replace(tracked=False, velocity=ZERO), time)
        self._offset = self._offset * math.exp(-elapsed / self._offset_decay_time)
        eyes = self._about_neck(self._sensed[-1], NECK_TO_EYES)
        return eyes.replace(
            position=eyes.position + self._neck.predicted(time).position + self._offset,
            velocity=eyes.velocity + self._neck.velocity - self._offset / self._offset_decay_time,
        )

    def update_position(self, middle: Pose, now: float) -> None:
        """Take in where another tracker saw the middle of the head, a little while ago."""
        if not (self._sensed and middle.tracked and middle.is_finite()):
            return
        then = min(self._sensed, key=lambda sensed: abs(sensed.time - middle.time))
        swung = self._about_neck(then, NECK_TO_MIDDLE)
        position, velocity = middle.position - swung.position, middle.velocity - swung.velocity
        # A tracker that gives no velocity must not seem to say that the head is still.
        velocity = velocity if middle.velocity.any() else ZERO
        self._move_neck(Pose(time=middle.time, position=position, velocity=velocity), now)
        if self._seen and (elapsed := middle.time - self._seen[-1][0].time) > 0:
            self._correct_yaw(middle, then.orientation, min(elapsed, LOST_AFTER))
        self._seen.append((middle, then.orientation))
        while self._seen[0][0].time < middle.time - SWAY_SPAN:
            self._seen.popleft()

    def _about_neck(self, sensed: Pose, from_neck: Floats) -> Pose:
        neck = Pose(position=ZERO, orientation=rotation(vec(0, self._yaw, 0))).carrying(sensed)
        return neck.carrying(Pose(time=sensed.time, position=from_neck))

    def _move_neck(self, neck: Pose, now: float) -> None:
        """What is shown does not jump."""
        self._offset = (
            self._offset + self._neck.predicted(now).position - neck.predicted(now).position
        )
        self._offset_decay_time = (
            RECOVERY_TIME if math.hypot(*self._offset) > 0.05 else SMOOTHING_TIME
        )
        self._neck = neck

    def _correct_yaw(self, middle: Pose, sensed: Floats, elapsed: float) -> None:
        heading = rotation(vec(0, self._yaw + self._yaw_pending, 0))
        if middle.orientation[:3].any():
            error = _yaw_of(compose(middle.orientation, inverse(compose(heading, sensed))))
            self._yaw_pending += error * elapsed / YAW_TIME_FROM_ORIENTATION
            return
        # A head that turns or tips moves along a line that the sensor can predict: mostly that
        # way, but in a crouch the other. The angle between the two lines is the error.
        earlier, sensed_earlier = self._seen[0]
        swing = (rotation_matrix(sensed) - rotation_matrix(sensed_earlier)) @ SWAY_LEVER
        predicted, moved = rotation_matrix(heading) @ swing, middle.position - earlier.position
        sway, travel = math.hypot(*predicted[::2]), math.hypot(*moved)
        if sway / 2 < travel < min(5 * sway, WALKING):
            angle = math.atan2(*moved[::2]) - math.atan2(*predicted[::2])
            weight = min(sway / FULL_SWAY, 1) ** 2
            self._yaw_pending += weight * math.sin(2 * angle) / 2 * elapsed / YAW_TIME_FROM_SWAY


def _yaw_of(orientation: Floats) -> float:
    """The turn about y that is left once the tilt is undone. It is sound when looking down."""
    _, y, _, w = orientation.tolist()
    return math.remainder(2 * math.atan2(y, w), math.tau)
