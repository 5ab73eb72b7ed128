"""The nodes that gather samples. Each leaves them in a file, for the command to fit."""

import math
from collections import deque
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensepipe import (
    DepthFrame,
    DeviceError,
    Filter,
    In,
    Out,
    Picture,
    Queue,
    Raw,
    Scene,
    Sink,
    Text,
    fields_in,
    vec,
)
from sensepipe.geometry import Floats

FRAMES, POINTS_A_FRAME = 10, 3000
"""How much of a depth camera's output makes a point cloud."""
MARKS = [
    (0.1, 0.1),
    (0.5, 0.1),
    (0.9, 0.1),
    (0.9, 0.5),
    (0.5, 0.5),
    (0.1, 0.5),
    (0.1, 0.9),
    (0.5, 0.9),
    (0.9, 0.9),
]
"""The guide's marks, as shares of the picture, across and up."""
DWELL, STILL, MOVED = 1.5, 0.015, 0.04
"""A sample needs DWELL seconds within STILL metres, at least MOVED metres from the last one."""


def point_in(fields: dict[str, Any], part: str) -> Floats | None:
    """The position of a pose or a stylus, or that part of the only person in view, if tracked."""
    if "bodies" in fields:
        point = fields["bodies"][0].get(part) if len(fields["bodies"]) == 1 else None
    elif "position" in fields:
        point = fields["position"] if fields.get("tracked", True) else None
    else:
        raise DeviceError("its source gives neither bodies nor a position.")
    return point if point is not None and np.isfinite(point).all() else None


class PointCloud(Sink):
    """Saves a random sample of a depth camera's points, in its own frame."""

    frame: In[DepthFrame]
    file: str

    def start(self) -> None:
        self._points: list[Floats] = []

    def step(self) -> None:
        if frame := self.frame.fresh():
            rows, columns = np.nonzero(frame.depth)
            some = self.rng.permutation(len(rows))[:POINTS_A_FRAME]
            metres = frame.depth[rows[some], columns[some]] * frame.scale
            self._points.append(frame.intrinsics.point(columns[some], rows[some], metres))
        if len(self._points) == FRAMES:
            self.end_run()

    def stop(self) -> None:
        np.save(self.file, np.vstack([np.zeros((0, 3)), *self._points]))


class CornerRay(Sink):
    """The point that a camera's first pixel sees at depth 1, which tells one lens from another."""

    frame: In[DepthFrame]
    file: str

    def start(self) -> None:
        self._ray = np.zeros(3)

    def step(self) -> None:
        if frame := self.frame.fresh():
            self._ray = frame.intrinsics.point(0.0, 0.0, 1.0)
            self.end_run()

    def stop(self) -> None:
        np.save(self.file, self._ray)


class PairedPositions(Sink):
    """Rows of a time, where the fixed device saw the thing, and where the other did."""

    fixed: Queue[Raw]
    moved: Queue[Raw]
    part: str
    file: str

    def start(self) -> None:
        self._tracks: tuple[list[Floats], list[Floats]] = ([], [])
        self.say("hold the two together, and move them slowly in wide circles, high and low.")

    def step(self) -> None:
        for stream, track in zip((self.fixed, self.moved), self._tracks, strict=True):
            for raw in stream:
                if (point := point_in(fields_in(raw), self.part)) is not None:
                    track.append(vec(raw.time, *point))

    def stop(self) -> None:
        fixed, moved = (np.reshape(track, (-1, 4)) for track in self._tracks)
        times = np.arange(0, self.now, 0.1)
        for track in (fixed, moved):  # only where both were seen just before and just after
            edges = np.concatenate([[-np.inf], track[:, 0], [np.inf]])
            times = times[np.diff(edges)[np.searchsorted(track[:, 0], times)] < 0.1]
        columns = [
            np.interp(times, t[:, 0], t[:, n])
            for t in (fixed, moved)
            for n in (1, 2, 3)
            if len(times)
        ]
        np.save(self.file, np.column_stack([times, *columns]).reshape(-1, 7))


class Guide(Filter):
    """Shows marks in turn, and takes a sample once the hand has moved and then held still.

    A row is the mark and the point or, with `sight`, the mark, the head and the hand.
    """

    tracked: In[Raw]
    scene: Out[Scene]
    part: str
    sight: bool
    file: str

    def start(self) -> None:
        self._marks = MARKS + MARKS[::-1] * self.sight
        self._samples: list[Floats] = []
        self._recent: deque[Floats] = deque()
        self._last_sampled: Floats | None = None
        self._show(0, seen=False)

    def step(self) -> None:
        if not (raw := self.tracked.fresh()) or len(self._samples) == len(self._marks):
            return
        fields = fields_in(raw)
        points = [point_in(fields, part) for part in ["head"] * self.sight + [self.part]]
        seen = [point for point in points if point is not None]
        if len(seen) == len(points):
            self._follow(np.hstack([raw.time, *seen]))
        if len(self._samples) == len(self._marks):
            self.end_run()
        else:
            held = self._recent[-1][0] - self._recent[0][0] if self._recent else 0
            self._show(held / DWELL, len(seen) == len(points))

    def stop(self) -> None:
        np.save(self.file, np.reshape(self._samples, (-1, 8 if self.sight else 5)))

    def _follow(self, now: Floats) -> None:
        recent = self._recent
        recent.append(now)
        self._last_sampled = now[-3:] if self._last_sampled is None else self._last_sampled
        # Means of halves, so that a tracker's jitter is not taken for movement.
        while (
            len(recent) > 3
            and math.dist(*(half.mean(axis=0)[1:] for half in np.array_split(np.array(recent), 2)))
            > STILL
        ):
            recent.popleft()
        place = np.median(recent, axis=0)[1:]
        if math.dist(place[-3:], self._last_sampled) < MOVED and len(recent) > 3:
            recent.popleft()
        elif now[0] - recent[0][0] >= DWELL:
            self._samples.append(np.hstack([self._marks[len(self._samples)], place]))
            self._last_sampled = place[-3:]
            recent.clear()

    def _show(self, held: float, seen: bool) -> None:
        number = len(self._samples)
        across, up = self._marks[number]
        words = "Hold it on the mark, and keep still"
        if self.sight:
            side = "left" if number < len(MARKS) else "right"
            words = f"Stand to the {side}, cover the mark with your hand, and keep still"
        words = words if seen else "Nothing is tracked. One person should be in view"
        text = f"{words}\n{number + 1} of {len(self._marks)}"
        mark = Picture(
            pixels=_ring(held), position=vec(2 * across - 1, 2 * up - 1, 0), size=0.1, overlay=True
        )
        prompt = Text(text=text, position=vec(0, 0.4, 0), size=0.04, overlay=True, backing="black")
        self.scene.send(Scene(objects={"mark": mark, "prompt": prompt}))


def _ring(share: float) -> NDArray[np.uint8]:
    """The mark: a dot in a ring, of which this share is green to show the hand's progress."""
    down, right = np.mgrid[-31.5:32, -31.5:32]
    radius, is_done = np.hypot(down, right), np.arctan2(-right, down) / math.tau + 0.5 < share
    colors = np.where(is_done[..., None], (60, 230, 110), (255, 200, 60))
    return np.dstack([colors, 255 * ((radius < 4) | (abs(radius - 27) < 4))]).astype(np.uint8)
