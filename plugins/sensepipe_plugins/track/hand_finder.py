"""Hands in the room, from their landmarks in colour."""

import math
from collections.abc import Mapping

import numpy as np

from sensepipe import FINGERS, HAND_JOINTS, ColorFrame, DepthFrame, Hand
from sensepipe.geometry import Floats, unit
from sensepipe_plugins.track import hand_shape
from sensepipe_plugins.track.hand_depth import measured_depth
from sensepipe_plugins.track.landmarks.crops import Pixels
from sensepipe_plugins.track.landmarks.hand import HandLandmarks, HandModel
from sensepipe_plugins.track.landmarks.roi_tracker import RoiTracker
from sensepipe_plugins.track.one_euro import OneEuroFilter
from sensepipe_plugins.track.perspective import rays_through
from sensepipe_plugins.track.schmitt import SchmittTrigger

PINCH_ON, PINCH_OFF = 0.87, 0.7
GRIP_ON, GRIP_OFF = hand_shape.FIST, hand_shape.FIST_BEGINS
DEBOUNCE_SECONDS = 0.06
"""A hand that closes into a fist passes through a pinch, but in less time than this."""
SIDE_EVIDENCE = 5.0
"""How many clear frames it takes to overturn a side that has long been held."""
SIZE_SECONDS = 1.0


class HandFinder:
    """Follows up to `most` hands, each taken to be `length` long until depth says otherwise."""

    def __init__(self, models: Mapping[str, bytes], most: int, length: float) -> None:
        self._tracker, self._length = RoiTracker(HandModel(models), most), length
        self._hands: dict[int, HandFilter] = {}

    def find(self, frame: ColorFrame | DepthFrame, pixels: Pixels) -> tuple[Hand, ...]:
        seen = self._tracker.update(pixels, frame.time)
        self._hands = {
            id: self._hands.get(id) or HandFilter(id, self._length) for id in self._tracker.ids
        }
        return tuple(self._hands[id].update(landmarks, frame) for id, landmarks in seen.items())


class HandFilter:
    """What is remembered of one hand from frame to frame."""

    def __init__(self, id: int, length: float) -> None:
        self._id, self._length = id, length
        self._measured_at = -math.inf
        self._rightness = 0.0
        self._pixels, self._behind = OneEuroFilter(1.5, 15), OneEuroFilter(2, 20)
        self._depth, self._motion = OneEuroFilter(1, 2), OneEuroFilter(1, 0, speed_cutoff=5)
        self._pinching = SchmittTrigger(PINCH_ON, PINCH_OFF, DEBOUNCE_SECONDS)
        self._gripping = SchmittTrigger(GRIP_ON, GRIP_OFF, DEBOUNCE_SECONDS)

    def update(self, landmarks: HandLandmarks, frame: ColorFrame | DepthFrame) -> Hand:
        evidence = self._rightness + 2 * landmarks.rightness - 1
        self._rightness = min(max(evidence, -SIDE_EVIDENCE), SIDE_EVIDENCE)
        joints = frame.pose.to_room(self._lift(landmarks, frame))
        position = hand_shape.palm_middle(joints)
        self._motion.update(position, frame.time)
        sight = unit(position - frame.pose.position)
        pinch, grip = hand_shape.pinch_and_grip(joints, self._length, sight)
        gripping = self._gripping.update(grip, frame.time)
        named = dict(zip(HAND_JOINTS, joints, strict=True))
        return Hand(
            id=self._id,
            side="right" if self._rightness > 0 else "left",
            position=position,
            orientation=hand_shape.palm_orientation(joints, self._rightness > 0),
            velocity=self._motion.velocities,
            fingertips={finger: named[f"{finger}_tip"] for finger in FINGERS},
            joints=named,
            pinch=pinch,
            grip=grip,
            pinching=self._pinching.update(pinch, frame.time) and not gripping,
            gripping=gripping,
        )

    def _lift(self, landmarks: HandLandmarks, frame: ColorFrame | DepthFrame) -> Floats:
        """Each joint on its own pixel's line of sight, in the camera's frame."""
        points, lens, time = landmarks.points, frame.intrinsics, frame.time
        scale = self._length / hand_shape.length_by_palm(points[:, :2])
        # The model has two guesses at depth. One is too flat, and the other is noisy.
        world_scale = self._length / hand_shape.length_by_palm(landmarks.world)
        behind = (points[:, 2] * scale + landmarks.world[:, 2] * world_scale) / 2
        behind = self._behind.update((behind - hand_shape.palm_middle(behind))[:, None], time)
        rays = rays_through(self._pixels.update(points[:, :2], time, landmarks.crop.size), lens)
        sight = unit(hand_shape.palm_middle(rays))

        depth = scale * math.sqrt(lens.fx * lens.fy)
        if isinstance(frame, DepthFrame):
            samples = np.hstack([points[:, :2], behind])
            if (measured := measured_depth(frame, samples, depth)) is not None:
                self._learn_length(measured / depth, time)
                depth = measured
        depth = math.exp(self._depth.update(np.log([depth]), time)[0])
        return np.asarray(rays * (depth / sight[2] + behind).clip(depth / 4))

    def _learn_length(self, ratio: float, time: float) -> None:
        """So that the distance does not leap when depth fails, as it does close to a camera."""
        weight = -math.expm1(-abs(time - self._measured_at) / SIZE_SECONDS)
        self._length = min(max(self._length * ratio**weight, 0.1), 0.25)
        self._measured_at = time
