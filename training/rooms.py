"""Random furnished rooms with people in them, as a depth camera sees them."""

import math
from typing import NamedTuple, get_args

import numpy as np
from numpy.random import Generator

import furniture
from people import random_person, turn
from sensepipe import DepthFrame, Intrinsics, Pose, vec
from sensepipe.geometry import yaw_pitch_roll
from sensepipe_plugins.sim.anatomy import Figure, Region
from sensepipe_plugins.sim.solids import BOX, Solids
from sensors import SIZE, SensorNoise


class SyntheticFrame(NamedTuple):
    """A depth frame with its ground truth."""

    frame: DepthFrame
    people: list[dict[str, np.ndarray]]
    """Each one's joints, in the camera's frame."""
    person: np.ndarray
    """For each pixel, whose it is, or -1."""
    region: np.ndarray
    """For each pixel, its index in REGIONS."""


REGIONS = ["thing", *get_args(Region)]


def random_frame(rng: Generator, sensors: SensorNoise) -> SyntheticFrame:
    """One random room, through one random camera."""
    focal = rng.uniform(140, 290)
    lens = Intrinsics(fx=focal, fy=focal, cx=SIZE[1] / 2, cy=SIZE[0] / 2)
    half_view = math.atan(SIZE[1] / 2 / focal)
    distance = rng.choice(
        [rng.uniform(0.42, 1), rng.uniform(1, 2.2), rng.uniform(2, 4.8)], p=[0.2, 0.28, 0.52]
    )
    figures, things = _crowd(rng, distance, half_view)
    camera = _camera(rng, figures[0].joints["head"], math.atan(SIZE[0] / 2 / focal))
    things += _room(rng, figures, half_view)
    if rng.random() < 0.12:
        figures = []
    depth = np.full(SIZE, 20, np.float32)
    owners = Solids.joined([f.solids for f in figures] + things).draw(depth, camera, lens)
    labels = np.zeros((2, max(owners.max(), 0) + 1000), np.int8)
    labels[0] = -1
    listed = [(index, REGIONS.index(r)) for index, f in enumerate(figures) for r in f.regions]
    labels[:, : len(listed)] = np.transpose(listed).reshape(2, -1)
    person, region = labels[0].take(owners), labels[1].take(owners)
    metres = sensors.degrade(depth, person >= 0, region == REGIONS.index("hair"), focal)
    frame = DepthFrame(
        depth=(metres * 1000).clip(0, 65535).astype(np.uint16), scale=0.001, intrinsics=lens
    )
    people = [{name: camera.from_room(p) for name, p in f.joints.items()} for f in figures]
    return SyntheticFrame(frame, people, person, region)


def _crowd(rng: Generator, distance: float, half_view: float) -> tuple[list[Figure], list[Solids]]:
    """The first stands at `distance`. The floor is y = 0, and the camera is above the origin."""
    figures, things = [], []
    for index in range(rng.integers(1, 3 if distance < 1.2 else 6)):
        away = distance if index == 0 else max(distance + rng.normal(0.3, 0.7), 0.9)
        place = vec(
            away * math.tan(half_view * rng.uniform(-1, 1) * (0.7 if index == 0 else 1)), 0, away
        )
        if any(math.dist(place[::2], other.joints["head"][::2]) < 0.48 for other in figures):
            continue
        person, stance = random_person(rng)
        yaw = rng.choice(
            [rng.normal(0, 0.25), rng.normal(0, 0.9), rng.uniform(-3.14, 3.14)], p=[0.55, 0.3, 0.15]
        )
        facing = turn(yaw, 0, 0)
        feet = place - facing @ person.joints["head"] * (1, 0, 1)
        figures.append(person.moved(facing, feet - person.joints["sole"]))
        hip_height = figures[-1].joints["hip"][1]
        if stance == "sitting":
            things.append(furniture.chair(rng, max(hip_height - 0.2, 0.1)).moved(facing, feet))
        if rng.random() < (0.4 if stance == "sitting" else 0.08):
            top = furniture.table(rng, hip_height + rng.uniform(-0.15, 0.15))
            things.append(top.moved(facing, feet + facing @ vec(0, 0, -0.62)))
    return figures, things


def _camera(rng: Generator, head: np.ndarray, half_view: float) -> Pose:
    """Aimed so that the head is somewhere in the picture, or just out of it."""
    height = np.clip(head[1] + head[2] * math.tan(rng.normal(-0.1, 0.28)), 0.4, 2.8)
    upward = math.atan2(head[1] - height, head[2]) - half_view * rng.uniform(-0.3, 0.97)
    return Pose(
        position=vec(0, height, 0), orientation=yaw_pitch_roll([0, -upward, rng.normal(0, 0.05)])
    )


def _room(rng: Generator, figures: list[Figure], half_view: float) -> list[Solids]:
    heads = [figure.joints["head"] for figure in figures]
    back = max(head[2] for head in heads) + 0.25 + rng.exponential(1.3)
    left = min(-0.3, *(head[0] for head in heads)) - 0.4 - rng.exponential(2)
    right = max(0.3, *(head[0] for head in heads)) + 0.4 + rng.exponential(2)
    shell = furniture.pieces(
        ((0, -1, 0), (30, 1, 30), BOX),
        ((0, 0, back + 1), (30, 30, 1), BOX),
        ((rng.choice([left - 1, right + 1]), 0, 0), (1, 30, 30), BOX),
    )
    things = [shell.moved(turn(rng.normal(0, 0.25), 0, 0), vec(0, 0, 0))]
    for _ in range(rng.integers(3, 15)):
        away = back - rng.exponential(0.4) if rng.random() < 0.4 else rng.uniform(0.8, max(back, 1))
        place = vec(away * math.tan(half_view * rng.uniform(-1.1, 1.1)), 0, away)
        crowds = any(math.dist(place[::2], head[::2]) < 0.55 for head in heads)
        hides = away < heads[0][2] and abs(place[0] - heads[0][0] * away / heads[0][2]) < 0.6
        if not crowds and not (hides and rng.random() < 0.85):
            thing = furniture.KINDS[rng.integers(len(furniture.KINDS))](rng)
            things.append(thing.moved(turn(rng.normal(0, 0.9), 0, 0), place))
    return things
