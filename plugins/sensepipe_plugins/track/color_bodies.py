"""Whole bodies from colour alone."""

from collections.abc import Mapping

import numpy as np

from sensepipe import JOINTS, Body, ColorFrame
from sensepipe.geometry import Floats
from sensepipe_plugins.track.landmarks import pose
from sensepipe_plugins.track.landmarks.pose import PoseLandmarks, PoseModel
from sensepipe_plugins.track.landmarks.roi_tracker import RoiTracker
from sensepipe_plugins.track.lifting import lift
from sensepipe_plugins.track.one_euro import OneEuroFilter
from sensepipe_plugins.track.perspective import from_view, rays_through
from sensepipe_plugins.track.trunk import USUAL_HEIGHT, TrunkFilter

APPEAR, VANISH = 0.6, 0.4
"""The visibilities at which a joint comes to be seen, and ceases to be."""


def _blends() -> Floats:
    """Each of `JOINTS` as a mean of the model's landmarks, by the conventions of a Kinect."""
    one = np.eye(pose.COUNT)
    head, chest, pelvis = (one[pair].mean(0) for pair in (pose.EARS, pose.SHOULDERS, pose.HIPS))
    joints = {"head": head, "neck": 0.8 * chest + 0.2 * head, "hip": 0.78 * pelvis + 0.22 * chest}
    pairs = {
        "shoulder": one[pose.SHOULDERS],
        "elbow": one[pose.ELBOWS],
        "wrist": one[pose.WRISTS],
        "hand": (one[pose.WRISTS] + one[pose.INDEX_KNUCKLES] + one[pose.LITTLE_KNUCKLES]) / 3,
        "hip": one[pose.HIPS],
        "knee": one[pose.KNEES],
        "ankle": one[pose.ANKLES],
    }
    for name, (left, right) in pairs.items():
        joints |= {f"left_{name}": left, f"right_{name}": right}
    return np.array([joints[name] for name in JOINTS])


_BLENDS = _blends()


class ColorBodyFinder:
    """Follows up to `most` people, all taken to be of one height."""

    def __init__(self, models: Mapping[str, bytes], most: int, height: float) -> None:
        self._tracker, self._height = RoiTracker(PoseModel(models), most), height
        self._people: dict[int, _Person] = {}

    def find(self, frame: ColorFrame) -> tuple[Body, ...]:
        seen = self._tracker.update(frame.pixels, frame.time)
        self._people = {
            id: self._people.get(id) or _Person(id, self._height) for id in self._tracker.ids
        }
        return tuple(self._people[id].body(landmarks, frame) for id, landmarks in seen.items())


class _Person:
    """Each joint lies on its own pixel's line of sight, so a crop that moves hides no motion."""

    def __init__(self, id: int, height: float) -> None:
        self._id, self._scale = id, height / USUAL_HEIGHT
        self._trunk = TrunkFilter(height)
        self._pixels, self._world = OneEuroFilter(1, 40), OneEuroFilter(1, 2)
        self._visibility = OneEuroFilter(3, 0)
        self._seen = np.zeros(len(JOINTS), bool)

    def body(self, landmarks: PoseLandmarks, frame: ColorFrame) -> Body:
        time = frame.time
        pixels = self._pixels.update(landmarks.points, time, landmarks.crop.size)
        visibility = self._visibility.update(landmarks.visibility[:, None], time)[:, 0]
        rays = rays_through(pixels, frame.intrinsics)
        world = from_view(self._world.update(landmarks.world, time), visibility @ rays)
        distances = self._trunk.update(rays, world, visibility, time)
        points = _BLENDS @ lift(rays, world, distances, self._scale)

        rows, columns = frame.pixels.shape[:2]
        u, v = frame.intrinsics.pixel(points).T
        inside = (u > -1) & (u < columns) & (v > -1) & (v < rows)
        visibility = _BLENDS @ visibility
        self._seen = inside & (visibility > np.where(self._seen, VANISH, APPEAR))
        confidences = (visibility * (_BLENDS @ landmarks.sharpness)).tolist()
        room = frame.pose.to_room(points)
        kept = {name: row for row, name in enumerate(JOINTS) if self._seen[row]}
        return Body(
            id=self._id,
            joints={name: room[row] for name, row in kept.items()},
            confidences={name: confidences[row] for name, row in kept.items()},
        )
