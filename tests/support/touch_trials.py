"""Scores `track.surface` on random fingers, and on real rooms where nothing is touched."""

import csv
import itertools
import math
from collections import Counter, defaultdict

import numpy as np

from sensepipe import vec
from support.accuracy import play
from support.surfaces import BASELINE, UP, Camera, Strip, Table, finger, hand, way

FLAWS = ("shadows", "steps", "blur", "dropouts")
STYLES = ("hand", "capsule", "strip")
WALL_DISTANCE = 2.3
WITHIN, FRAMES, HOVER = 0.008, 3, 0.025


def posed(style, rng, camera):
    """A function from a height to shapes, and the spots that those touch at height 0."""
    reach = 0.22 * np.linalg.norm(camera.pose.position) * camera.ground.shape[0] / 480
    spot, heading = vec(*rng.uniform(-reach, reach, 3) * (1, 0, 1)), rng.uniform(0, 2 * math.pi)
    width, pitch = rng.uniform(0.012, 0.02), math.radians(rng.uniform(5, 50))
    if style == "hand":
        pose = {"fingers": int(rng.choice([1, 1, 2, 3, 4])), "spread": rng.uniform(0.026, 0.036)}
        spots = hand(spot, heading, pitch, width, **pose)[1]
        return lambda up: hand(spot, heading, pitch, width, up, **pose)[0], spots
    if style == "capsule":
        return lambda up: [finger(spot, heading, pitch, width, up)], [spot]
    thickness = rng.uniform(0.008, 0.016)

    def strip(up):
        """Level. It is its top that hovers, and its pad is 5 mm from its end."""
        end = spot - 0.005 * way(heading) + UP * (up or thickness)
        return [Strip(end, end + 1.5 * way(heading), width / 2)]

    return strip, [spot]


def is_seen(camera, shapes, spot):
    """Whether nothing but the fingertip itself lies between the camera and a spot."""
    ray = (spot + 0.008 * UP - camera.pose.position)[None]
    nearest = np.fmin.reduce([shape.depths(camera.pose.position, ray)[0] for shape in shapes])
    return not (1 - nearest) * np.linalg.norm(ray) > 0.025


def score_fingers(seeds, trials, size=(640, 480)):
    """For each style: counts of fingers, of those found and hidden, and of false touches."""
    counts, errors = defaultdict(Counter), defaultdict(list)
    for seed in seeds:
        rng = np.random.default_rng(seed)
        flaws = [flaw for flaw in FLAWS if rng.random() < 0.5]
        slant = math.radians(rng.choice([0, rng.uniform(0, 40)]))
        camera = Camera(
            rng.uniform(0.8, 1.2), slant, rng.uniform(0, 7), size, flaws=flaws, seed=seed
        )
        with Table(camera) as table:
            table.show(frames=15)
            for style in itertools.islice(itertools.cycle(STYLES), trials):
                shapes_at, spots = posed(style, rng, camera)
                count = counts[style]
                count["hovering"] += any(table.show(shapes_at(HOVER), 4))
                touches = table.show(shapes := shapes_at(0), FRAMES)[-1]
                gaps = [[np.linalg.norm(t.position - spot) for t in touches] for spot in spots]
                count["extra"] += int((np.min(gaps, axis=0) > 0.02).sum())
                for spot, each in zip(spots, gaps, strict=True):
                    if not is_seen(camera, shapes, spot):
                        count["hidden"] += 1
                        continue
                    errors[style].append(min(each, default=math.inf))
                    count["fingers"] += 1
                    count["found"] += bool(errors[style][-1] < WITHIN)
                table.show(frames=3)
    return counts, errors


def empty_rooms(data):
    """Each empty still, and each stretch or part of a real clip with nobody in it, as frames."""
    for folder in sorted((data / "depth/stills").glob("empty-*")):
        yield folder.name, play(folder)[:1]
    frames = play(data / "depth/room")
    with (data / "depth/room/truth.csv").open(encoding="utf-8") as file:
        empty = [int(row["frame"]) for row in csv.DictReader(file) if row["people"] == "0"]
    for _, run in itertools.groupby(enumerate(empty), lambda pair: pair[1] - pair[0]):
        numbers = [number for _, number in run]
        if len(numbers) > 15:
            yield f"room, from frame {numbers[0]}", [frames[number] for number in numbers]
    desk = play(data / "depth/desk")
    for distance in (0.9, 1.2, 1.7, WALL_DISTANCE):
        yield f"the desk's wall at {distance} m", [_wall_of(frame, distance) for frame in desk]


def _wall_of(frame, distance):
    """The bare wall above a seated person. More disparity brings it nearer, with its real noise."""
    with np.errstate(divide="ignore"):
        inverse = 1 / (frame.depth[:32] * frame.scale) + 1 / distance - 1 / WALL_DISTANCE
    return frame.replace(depth=np.round(1 / inverse / frame.scale).astype(np.uint16))


def endlessly(frames, seed=0):
    """A clip back and forth. A still gets a Kinect's noise, steps, dropouts and ragged edges."""
    if len(frames) > 1:
        yield from itertools.cycle(frames + frames[-2:0:-1])
    (frame,), rng = frames, np.random.default_rng(seed)
    rows, columns = frame.depth.shape
    normals = rng.standard_normal(2 * frame.depth.size, np.float32)
    eighths = np.float32(8 * frame.intrinsics.fx * BASELINE / frame.scale)
    with np.errstate(divide="ignore"):
        disparity = eighths / frame.depth.astype(np.float32)
    shifted = [np.roll(disparity, shift, axis) for shift in (-1, 1) for axis in (0, 1)]
    while True:
        patches = (rng.random((rows // 4, columns // 4)) < 0.3).repeat(4, 0).repeat(4, 1)
        noise = normals[rng.integers(frame.depth.size) :][: frame.depth.size].reshape(rows, -1)
        noisy = np.round(np.where(patches, shifted[rng.integers(4)], disparity) + noise / 2)
        yield frame.replace(depth=((eighths / noisy + 0.5) * (noise < 2.3)).astype(np.uint16))


def score_empty(frames, count):
    """How many frames had a touch, and how many a blob, and what was said."""
    touched = blobbed = 0
    with Table() as table:
        for frame in itertools.islice(endlessly(frames), count):
            touched += bool(table.give(frame))
            blobbed += bool(table.blobs)
        return touched, blobbed, table.said
