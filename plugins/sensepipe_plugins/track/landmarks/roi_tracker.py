"""Follows subjects by their landmarks, each in its region of interest (ROI), and keeps their ids.

A detector costs as much as a landmark model, so it runs only now and then, while there is room for
another subject. Each subject's landmarks say where to crop the next frame.
"""

import itertools
import math
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

import numpy as np

from sensepipe.geometry import Floats
from sensepipe_plugins.track.landmarks.crops import Crop, Pixels
from sensepipe_plugins.track.one_euro import OneEuroFilter

IDLE_SEARCH_SECONDS, BUSY_SEARCH_SECONDS = 0.09, 0.24
"""Between runs of the detector: with nobody in view, and with fewer than are wanted."""
RETRY_SECONDS, FORGET_SECONDS = 0.3, 1.5
"""How long a lost subject is looked for in every frame, and how long its id is kept."""
GATE = 0.3
"""How far from where it was lost a subject may be found at once, in sides of its crop."""
SAME_SUBJECT = 0.08
"""Two sets of landmarks that are this near on average, in sides of a crop, are of one subject."""


class Landmarks(Protocol):
    """What a landmark model makes of one crop."""

    @property
    def points(self) -> Floats:
        """Rows that begin with u and v."""

    @property
    def score(self) -> float:
        """How sure it is that there is a subject, from 0 to 1."""

    @property
    def crop(self) -> Crop:
        """Where to look next."""

    @property
    def trait(self) -> float:
        """A number that stays within 0.5 of its mean for one subject, and so tells some apart."""


L = TypeVar("L", bound=Landmarks)
L_co = TypeVar("L_co", bound=Landmarks, covariant=True)


class LandmarkModel(Protocol[L_co]):
    """A detector and its landmark model. It takes more to become a subject than to stay one."""

    confirm_score: float
    keep_score: float
    top_speed: float
    """In sides of a subject's crop a second."""

    def propose(self, pixels: Pixels, view: Crop) -> list[Crop]:
        """Where there may be subjects in a part of the picture, surest first."""

    def read(self, pixels: Pixels, crop: Crop) -> L_co: ...


@dataclass
class _Track(Generic[L]):
    id: int
    landmarks: L
    seen_at: float
    crop: Crop
    trait: float
    is_lost: bool = False
    smoother: OneEuroFilter = field(default_factory=lambda: OneEuroFilter(0.5, 30))

    def update(self, landmarks: L, time: float) -> None:
        """The crop is steadied, as its jitter would shake the landmarks that place the next."""
        self.landmarks, self.seen_at, self.is_lost = landmarks, time, False
        self.trait += 0.1 * (landmarks.trait - self.trait)
        u, v, size, angle = landmarks.crop
        rows = np.array([[u, v], [size / 2 * math.cos(angle), size / 2 * math.sin(angle)]])
        (u, v), (x, y) = self.smoother.update(rows, time, size).tolist()
        self.crop = Crop(u, v, 2 * math.hypot(x, y), math.atan2(y, x))


class RoiTracker(Generic[L]):
    """Up to `most` subjects of one kind."""

    def __init__(self, model: LandmarkModel[L], most: int) -> None:
        self._model, self._most = model, most
        self._tracks: list[_Track[L]] = []
        self._ids = itertools.count(1)
        self._searches, self._searched_at = 0, -math.inf

    @property
    def ids(self) -> set[int]:
        """Of those who are seen, and of those who may yet come back."""
        return {track.id for track in self._tracks}

    def update(self, pixels: Pixels, time: float) -> dict[int, L]:
        """Those who are seen now, by id, and longest known first."""
        self._tracks = [t for t in self._tracks if abs(time - t.seen_at) < FORGET_SECONDS]
        seen: list[_Track[L]] = []
        for track in sorted(self._tracks, key=lambda track: track.is_lost):
            may_follow = not track.is_lost or abs(time - track.seen_at) < RETRY_SECONDS
            if may_follow and len(seen) < self._most and self._follow(track, pixels, time, seen):
                seen.append(track)
            else:
                track.is_lost = True
        if len(seen) < self._most and self._is_search_due(time, bool(seen)):
            self._search(pixels, time, seen)
        return {track.id: track.landmarks for track in self._tracks if not track.is_lost}

    def _follow(self, track: _Track[L], pixels: Pixels, time: float, seen: list[_Track[L]]) -> bool:
        landmarks = self._model.read(pixels, track.crop)
        least = self._model.confirm_score if track.is_lost else self._model.keep_score
        if not landmarks.score >= least or _is_among(landmarks, seen):
            return False
        track.update(landmarks, time)
        return True

    def _is_search_due(self, time: float, is_busy: bool) -> bool:
        if any(t.is_lost and abs(time - t.seen_at) < RETRY_SECONDS for t in self._tracks):
            return True
        wait = BUSY_SEARCH_SECONDS if is_busy else IDLE_SEARCH_SECONDS
        return not 0 < time - self._searched_at < wait

    def _search(self, pixels: Pixels, time: float, seen: list[_Track[L]]) -> None:
        views = search_views(pixels)
        crops = self._model.propose(pixels, views[self._searches % len(views)])
        self._searches, self._searched_at = self._searches + 1, time
        fresh = [crop for crop in crops if not any(_is_near(crop, t.crop) for t in seen)]
        for crop in fresh[: self._most - len(seen) + 1]:
            if len(seen) == self._most or (landmarks := self._confirm(pixels, crop)) is None:
                continue
            if not _is_among(landmarks, seen):
                seen.append(track := self._track_for(landmarks, time))
                track.update(landmarks, time)

    def _confirm(self, pixels: Pixels, crop: Crop) -> L | None:
        """A detector's crop is rough, so the verdict is that of a second look."""
        first = self._model.read(pixels, crop)
        if not first.score >= self._model.keep_score:
            return None
        second = self._model.read(pixels, first.crop)
        return second if second.score >= self._model.confirm_score else None

    def _track_for(self, landmarks: L, time: float) -> _Track[L]:
        """That of the nearest who was lost and could be this subject, or else a new one."""
        crop = landmarks.crop
        lost = [
            track
            for track in self._tracks
            if track.is_lost
            and _apart(crop, track.crop) < GATE + self._model.top_speed * abs(time - track.seen_at)
            and abs(landmarks.trait - track.trait) < 0.5
        ]
        if lost:
            return min(lost, key=lambda track: _apart(crop, track.crop))
        self._tracks.append(_Track(next(self._ids), landmarks, time, crop, landmarks.trait))
        return self._tracks[-1]


def search_views(pixels: Pixels) -> list[Crop]:
    """The whole picture, in turn with squares of it, in which a small subject is larger."""
    whole, side = Crop.whole(pixels), min(pixels.shape[:2])
    du, dv = (pixels.shape[1] - side) / 2, (pixels.shape[0] - side) / 2
    squares = [Crop(whole.u + way * du, whole.v + way * dv, side) for way in (0, -1, 1)]
    return [view for square in squares for view in (whole, square)]


def _apart(one: Crop, other: Crop) -> float:
    return math.dist(one[:2], other[:2]) / max(one.size, other.size, 1)


def _is_near(one: Crop, other: Crop) -> bool:
    return _apart(one, other) < 1.5 * SAME_SUBJECT


def _is_among(landmarks: L, tracks: list[_Track[L]]) -> bool:
    return any(
        np.hypot(*(landmarks.points - track.landmarks.points).T[:2]).mean()
        < SAME_SUBJECT * landmarks.crop.size
        for track in tracks
    )
