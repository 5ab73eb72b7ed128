"""Scores `track.bodies` on the labelled clips. Each function gives shares, and the misses."""

import json
from collections import Counter
from typing import NamedTuple

import numpy as np

from sensepipe import Bodies, DepthFrame
from sensepipe.testing import Rig
from support.scoring import points, read_table

UTD_LIMITS = {"head": 0.10, "hip": 0.15, "left_hand": 0.15, "right_hand": 0.15}


class Miss(NamedTuple):
    label: str
    frame: DepthFrame
    seen: Bodies


class Score:
    def __init__(self):
        self._hits, self._tries = Counter(), Counter()
        self.misses = []

    def note(self, figure, hit, where, frame, seen):
        self._hits[figure] += bool(hit)
        self._tries[figure] += 1
        if not hit:
            self.misses.append(Miss(f"{figure}: {where}", frame, seen))

    @property
    def shares(self):
        return {figure: self._hits[figure] / tries for figure, tries in self._tries.items()}


def play(folder, seconds=999, **settings):
    with Rig("files.depth", folder=folder, **settings) as rig:
        rig.run(seconds)
        return rig.sent("frame")


def track(frames):
    with Rig("track.bodies") as rig:
        for frame in frames:
            rig.send("frame", frame)
        return rig.sent("bodies")


def is_near(seen, part, label, limit):
    found = [getattr(body, part) for body in seen.bodies]
    return any(point is not None and np.linalg.norm(point - label) < limit for point in found)


def aside(frame, point, pixel):
    """How far a point is from a pixel's line of sight, in metres."""
    lens = frame.intrinsics
    return np.linalg.norm(lens.point(*pixel, point[2]) - point)


def score_utd(data):
    score = Score()
    for clip in sorted((data / "depth/utd").iterdir()):
        frames, truth = play(clip), read_table(clip / "truth.csv")
        labels = {part: points(truth, part) for part in UTD_LIMITS}
        for index, (frame, seen) in enumerate(zip(frames, track(frames), strict=True)):
            where = f"{clip.name} {index}"
            score.note("one body", len(seen.bodies) == 1, where, frame, seen)
            for part, limit in UTD_LIMITS.items():
                score.note(
                    part, is_near(seen, part, labels[part][index], limit), where, frame, seen
                )
    return score


def score_pasted(data):
    """Each room is moved back until it starts 0.2 m behind the person. The noise is a Kinect's."""
    score, rng = Score(), np.random.default_rng(0)
    rooms = [play(folder)[0] for folder in sorted((data / "depth/stills").glob("empty-*"))]
    for number, clip in enumerate(sorted((data / "depth/utd").iterdir())):
        frames, labels = play(clip), points(read_table(clip / "truth.csv"), "head")
        room = rooms[number % len(rooms)].depth[::2, ::2] / 1000
        room[room > 0] += max(0, labels[:, 2].max() + 0.2 - np.percentile(room[room > 0], 5))

        def pasted(frame, room=room):
            metres = np.where(frame.depth > 0, frame.depth / 1000, room)
            metres += rng.normal(0, 0.0015, metres.shape) * metres**2
            metres[rng.random(metres.shape) < 0.02] = 0
            return frame.replace(depth=(metres * 1000).astype(np.uint16))

        frames = list(map(pasted, frames))
        for index, (frame, seen) in enumerate(zip(frames, track(frames), strict=True)):
            where = f"{clip.name} {index}"
            score.note("head", is_near(seen, "head", labels[index], 0.10), where, frame, seen)
            score.note("nobody else", len(seen.bodies) <= 1, where, frame, seen)
    return score


def score_room(data):
    """A head is right within 0.15 m of its label's line of sight."""
    score, frames = Score(), play(data / "depth/room")
    everything, last_id = track(frames), None
    for row in read_table(data / "depth/room/truth.csv"):
        index = int(row["frame"])
        frame, seen = frames[index], everything[index]
        score.note("nobody else", len(seen.bodies) <= row["people"], index, frame, seen)
        if row["people"] == 0:
            last_id = None
        elif not np.isnan(row["head_u"]):
            pixel = row["head_u"], row["head_v"]
            ids = [body.id for body in seen.bodies if aside(frame, body.head, pixel) < 0.15]
            score.note("head", ids, index, frame, seen)
            if ids:
                score.note("same id", last_id in (None, ids[0]), index, frame, seen)
                last_id = ids[0]
    return score


def score_stills(data):
    """A head is right within 0.12 m of its label's line of sight, and 0.25 m behind its surface."""
    score = Score()
    for still in sorted((data / "depth/stills").iterdir()):
        frames = play(still, 0.4, loop=True)
        frame, seen = frames[-1], track(frames)[-1]
        pixels = json.loads((still / "heads.json").read_text())
        score.note("nobody else", len(seen.bodies) <= len(pixels), still.name, frame, seen)
        for u, v in pixels:
            surface = frame.depth[v, u] * frame.scale
            heads = [body.head for body in seen.bodies if 0 < body.head[2] - surface < 0.25]
            hit = any(aside(frame, head, (u, v)) < 0.12 for head in heads)
            score.note("head", hit, still.name, frame, seen)
    return score


def score_desk(data):
    """There are no labels. The sitter stays put, so the head must stay near where it began."""
    score, frames = Score(), play(data / "depth/desk")
    everything = track(frames)
    first = next(seen.bodies[0] for seen in everything if seen.bodies)
    for index, (frame, seen) in enumerate(zip(frames, everything, strict=True)):
        same = [body.id for body in seen.bodies] == [first.id]
        score.note("head", same and is_near(seen, "head", first.head, 0.12), index, frame, seen)
    return score


SETS = {
    "utd": score_utd,
    "pasted": score_pasted,
    "room": score_room,
    "stills": score_stills,
    "desk": score_desk,
}
