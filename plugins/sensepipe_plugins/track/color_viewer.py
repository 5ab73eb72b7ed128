"""Keeps to one face in colour alone, and says where it is."""

import math
from typing import NamedTuple

from sensepipe import ColorFrame
from sensepipe.geometry import Floats
from sensepipe_plugins.track.face_distance import DistanceEstimator
from sensepipe_plugins.track.face_geometry import from_pixels, head_orientation
from sensepipe_plugins.track.landmarks.crops import Pixels
from sensepipe_plugins.track.landmarks.face_mesh import EYE_CORNERS, FaceMesh
from sensepipe_plugins.track.selection import SAME_PLACE
from sensepipe_plugins.track.viewpoint import WAIT_FOR_RETURN

AXIS_WEIGHTS = (3, 1, 1)
"""In choosing a viewer, to be off to one side counts for more than to be tall or far."""
FAR_FROM_REST = 1.2
"""A face beyond this may be a poster or a bystander, and gives way to one that is half as far."""
LOOK_AROUND_EVERY = 1.0


class FaceObservation(NamedTuple):
    """The viewer in one frame, in the camera's own frame."""

    eye: Floats
    orientation: Floats
    noise_scale: float
    """How many times noisier than usual it is."""
    is_newcomer: bool


class _Candidate(NamedTuple):
    landmarks: Floats
    eye: Floats


class ColorViewer:
    """Each frame is cropped by the last one's landmarks. Detectors run when that fails."""

    def __init__(self, mesh: FaceMesh, rest: Floats, eye_distance: float | None) -> None:
        self._mesh, self._rest, self._eye_distance = mesh, rest, eye_distance
        self._last: _Candidate | None = None
        self._estimator: DistanceEstimator | None = None
        self._seen_at = self._searched_at = -math.inf
        self._is_following = False

    def find(self, frame: ColorFrame) -> FaceObservation | None:
        if not frame.pixels.size:
            return None
        if not 0 <= frame.time - self._seen_at < WAIT_FOR_RETURN and not self._is_following:
            self._last = None
        face = self._same_face(frame, self._last) if self._last else None
        if self._last is None or (face is not None and self._is_due_to_look_around(frame)):
            newcomer = self._newcomer(frame)
            if newcomer is not None:
                face, self._estimator = newcomer, None
        self._is_following = face is not None
        return None if face is None else self._measure(frame, face)

    def _same_face(self, frame: ColorFrame, last: _Candidate) -> Floats | None:
        face = self._mesh.follow(frame.pixels, last.landmarks)
        if face is not None and _is_in_view(face, frame.pixels):
            return face
        near = [c for c in self._search(frame) if math.dist(c.eye, last.eye) < SAME_PLACE]
        return min(near, key=lambda c: math.dist(c.eye, last.eye)).landmarks if near else None

    def _is_due_to_look_around(self, frame: ColorFrame) -> bool:
        return (
            self._last is not None
            and abs(frame.time - self._searched_at) >= LOOK_AROUND_EVERY
            and math.dist(frame.pose.to_room(self._last.eye), self._rest) > FAR_FROM_REST
        )

    def _newcomer(self, frame: ColorFrame) -> Floats | None:
        found = self._search(frame)
        limit = self._distance_from_rest(frame, self._last) / 2 if self._last else math.inf
        eligible = [
            candidate
            for candidate in found
            if self._distance_from_rest(frame, candidate) < limit
            and not any(is_on_chest(candidate.eye, other.eye) for other in found)
        ]
        best = min(eligible, key=lambda each: self._distance_from_rest(frame, each), default=None)
        return best.landmarks if best else None

    def _search(self, frame: ColorFrame) -> list[_Candidate]:
        self._searched_at, found = frame.time, []
        for face in self._mesh.find_all(frame.pixels):
            if _is_in_view(face, frame.pixels):
                points = from_pixels(face, frame.intrinsics)
                estimator = DistanceEstimator(points, frame.time, self._eye_distance)
                found.append(_Candidate(face, estimator.measure(points, frame.time)))
        return found

    def _distance_from_rest(self, frame: ColorFrame, candidate: _Candidate) -> float:
        return math.hypot(*(candidate.eye - frame.pose.from_room(self._rest)) * AXIS_WEIGHTS)

    def _measure(self, frame: ColorFrame, face: Floats) -> FaceObservation:
        points, is_newcomer = from_pixels(face, frame.intrinsics), self._estimator is None
        estimator = self._estimator = self._estimator or DistanceEstimator(
            points, frame.time, self._eye_distance
        )
        if estimator.wants_pupils(points, frame.time):
            pupils = from_pixels(self._mesh.pupils(frame.pixels, face), frame.intrinsics)
            estimator.add_pupils(points, pupils, frame.time)
        eye = estimator.measure(points, frame.time)
        self._last, self._seen_at = _Candidate(face, eye), frame.time
        return FaceObservation(eye, head_orientation(points), estimator.noise_scale, is_newcomer)


def is_on_chest(face: Floats, wearer: Floats) -> bool:
    """Whether a face is where one printed on another's shirt would be. Both are eyes' places.

    A print is at most about half as large again as life. A face that looks larger still is taken
    for someone who sits in front.
    """
    aside, up, _ = face * (wearer[2] / face[2]) - wearer
    return bool(abs(aside) < 0.18 and -0.7 < up < -0.2 and wearer[2] < 1.6 * face[2])


def _is_in_view(face: Floats, pixels: Pixels) -> bool:
    """Whether both eyes are in the picture. Past its edge, the mesh is made up."""
    rows, columns, _ = pixels.shape
    return all(0 <= u < columns and 0 <= v < rows for u, v, _ in face[EYE_CORNERS].tolist())
