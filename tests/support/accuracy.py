"""Scores `track.bodies` on the labelled clips. Each function gives shares, and the misses."""

import json
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from sensepipe import JOINTS, Bodies, DepthFrame, Pose, vec
from sensepipe.geometry import rotation, rotation_matrix
from sensepipe.testing import Rig
from sensepipe_plugins.sim.anatomy import Arm, Posture, Proportions, figure
from sensepipe_plugins.sim.sensor import SCALE, DepthSensor
from sensepipe_plugins.sim.solids import BOX, Solids
from support.scoring import points, read_table

UTD_LIMITS = {"head": 0.10, "hip": 0.15, "left_hand": 0.15, "right_hand": 0.15}
JOINT_LIMIT = 0.12
SIDES = ("left", "right")
HINGES = {"elbow": ("shoulder", "elbow", "wrist"), "knee": ("hip", "knee", "ankle")}


class Miss(NamedTuple):
    label: str
    frame: DepthFrame
    seen: Bodies


class Score:
    def __init__(self):
        self._hits, self._tries = Counter(), Counter()
        self.misses = []
        self.errors = defaultdict(list)

    def note(self, figure, hit, where, frame, seen):
        self._hits[figure] += bool(hit)
        self._tries[figure] += 1
        if not hit:
            self.misses.append(Miss(f"{figure}: {where}", frame, seen))

    def tries(self, figure):
        return self._tries[figure]

    @property
    def shares(self):
        return {figure: self._hits[figure] / tries for figure, tries in self._tries.items()}

    @property
    def medians(self):
        return {figure: np.median(errors) for figure, errors in self.errors.items()}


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
    found = [body.joints.get(part) for body in seen.bodies]
    return any(point is not None and np.linalg.norm(point - label) < limit for point in found)


def aside(frame, point, pixel):
    """How far a point is from a pixel's line of sight, in metres."""
    lens = frame.intrinsics
    return np.linalg.norm(lens.point(*pixel, point[2]) - point)


def bend(joints, names):
    """How far three joints are from a straight line, or infinity if one is missing."""
    if not joints.keys() >= set(names):
        return np.inf
    upper, lower = np.diff([joints[name] for name in names], axis=0)
    return np.arctan2(np.linalg.norm(np.cross(upper, lower)), upper @ lower)


def score_utd(data):
    """A joint or an angle that is not reported counts as wrong. Angles' errors are in degrees."""
    score = Score()
    for clip in sorted((data / "depth/utd").iterdir()):
        frames, truth = play(clip), read_table(clip / "joints.csv")
        labels = {joint: points(truth, joint) for joint in JOINTS}
        for index, (frame, seen) in enumerate(zip(frames, track(frames), strict=True)):
            where = (f"{clip.name} {index}", frame, seen)
            true = {joint: places[index] for joint, places in labels.items()}
            score.note("one body", len(seen.bodies) == 1, *where)
            for part, limit in UTD_LIMITS.items():
                score.note(part, is_near(seen, part, true[part], limit), *where)
            for side, part in product(SIDES, ("shoulder", "elbow", "knee", "ankle")):
                joint = f"{side}_{part}"
                score.note(f"{part}s", is_near(seen, joint, true[joint], JOINT_LIMIT), *where)
            found = seen.bodies[0].joints if seen.bodies else {}
            for side, (hinge, parts) in product(SIDES, HINGES.items()):
                names = [f"{side}_{part}" for part in parts]
                error = abs(bend(found, names) - bend(true, names))
                score.errors[f"{hinge} angle"].append(np.degrees(error))
    return score


def score_table(_, reaches=100):
    """Simulated: at the shipped table, a hand reaches to a place low in the camera's picture."""
    score, rng, camera = Score(), np.random.default_rng(0), Pose(position=vec(0, 0, 0))
    sensor = DepthSensor((640, 480), camera, [(vec(0, 0, 2.5), vec(0, 0, 1))], rng)
    top = Solids(np.array([(0, -0.32, 0.52)]), np.diag([0.6, 0.02, 0.44])[None], np.array([BOX]))
    while score.tries("hand") < reaches:
        side, hip = rng.integers(2), rng.uniform((-0.2, -0.45, 1.05), (0.2, -0.3, 1.2))
        trunk = rotation_matrix(rotation(vec(-rng.uniform(0, 0.4), 0, 0)))
        goal = rng.uniform((-0.25, -0.24, 0.45), (0.25, -0.08, 0.7))
        arms = [Arm(vec(x * 0.24, -0.25, 0), vec(x * 0.5, -1, 0.3), vec(1, 0, 0)) for x in (-1, 1)]
        arms[side] = replace(arms[side], hand=trunk.T @ (goal - hip), spread=rng.random())
        person = figure(Proportions(), Posture(tuple(arms), trunk=trunk)).moved(np.eye(3), hip)
        hand = person.joints[name := f"{SIDES[side]}_hand"]
        u, v = sensor.intrinsics.pixel(hand)
        if 10 < u < 630 and 300 < v < 470:
            depth = np.empty((480, 640), np.uint16)
            sensor.measure(Solids.joined([person.solids, top]), depth)
            frame = DepthFrame(depth=depth, scale=SCALE, intrinsics=sensor.intrinsics)
            (seen,) = track([frame])
            score.note("hand", is_near(seen, name, hand, 0.1), hand.round(2), frame, seen)
    return score


def score_pasted(data):
    """Each room is moved back until it starts 0.2 m behind the person. The noise is a Kinect's."""
    score, rng = Score(), np.random.default_rng(0)
    noise = rng.normal(0, 0.0015, 2 * 320 * 240)  # each frame takes a random stretch of it
    rooms = [play(folder)[0] for folder in sorted((data / "depth/stills").glob("empty-*"))]
    for number, clip in enumerate(sorted((data / "depth/utd").iterdir())):
        frames, labels = play(clip), points(read_table(clip / "truth.csv"), "head")
        room = rooms[number % len(rooms)].depth[::2, ::2] / 1000
        room[room > 0] += max(0, labels[:, 2].max() + 0.2 - np.percentile(room[room > 0], 5))

        def pasted(frame, room=room):
            metres = np.where(frame.depth > 0, frame.depth / 1000, room)
            metres += (
                noise[rng.integers(metres.size) :][: metres.size].reshape(metres.shape) * metres**2
            )
            metres.flat[rng.integers(metres.size, size=metres.size // 50)] = 0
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
    "table": score_table,
}
