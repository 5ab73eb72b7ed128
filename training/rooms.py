"""Random furnished rooms with people in them, as a depth camera sees them."""

import math
from collections.abc import Callable
from typing import NamedTuple, get_args

import numpy as np
from numpy.random import Generator

import furniture
from exercises import exercising_person, reaching_person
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


def everyday_frame(rng: Generator, sensors: SensorNoise) -> SyntheticFrame:
    """People who stand, walk and sit about, near and far, through a camera aimed anyhow."""
    focal = rng.uniform(140, 290)
    distance = rng.choice(
        [rng.uniform(0.42, 1), rng.uniform(1, 2.2), rng.uniform(2, 4.8)], p=[0.2, 0.28, 0.52]
    )
    count = rng.integers(1, 3 if distance < 1.2 else 6)
    figures, things = _crowd(rng, random_person, count, distance, focal)
    camera = _camera(rng, figures[0].joints["head"], math.atan(SIZE[0] / 2 / focal))
    things += _room(rng, figures, focal)
    return _shoot(sensors, [] if rng.random() < 0.12 else figures, things, camera, focal)


def exercise_frame(rng: Generator, sensors: SensorNoise) -> SyntheticFrame:
    """People who move for a camera that is meant to see the whole of them."""
    focal = rng.uniform(170, 290)
    distance = rng.uniform(0.009, 0.016) * focal
    figures, things = _crowd(rng, exercising_person, rng.integers(2, 8), distance, focal)
    height = rng.choice([rng.uniform(0.6, 1.4), rng.uniform(1.2, 2.5)], p=[0.75, 0.25])
    camera = _aimed(rng, height, math.atan2(rng.normal(1, 0.15) - height, distance))
    things += _room(rng, figures, focal)
    return _shoot(sensors, figures, things, camera, focal, cut_out=0.25)


def table_frame(rng: Generator, sensors: SensorNoise) -> SyntheticFrame:
    """People who reach over a table, toward a camera that stands a little above its far edge."""
    focal, distance = rng.uniform(150, 270), rng.uniform(0.7, 1.5)
    figures, things = _crowd(rng, reaching_person, rng.integers(1, 4), distance, focal)
    hip = figures[0].joints["hip"]
    top, reach = hip[1] + rng.uniform(-0.25, 0.15), max(hip[2] - rng.uniform(0.15, 0.4), 0.2)
    if rng.random() < 0.8:
        sides = (rng.uniform(0.4, 1), 0.03, reach / 2)
        things.append(furniture.pieces(((0, top - 0.03, reach / 2), sides, BOX)))
    height = top + rng.uniform(0.15, 0.55)
    head = figures[0].joints["head"]
    lowest = math.atan2(head[1] - height, head[2]) - 0.85 * math.atan(SIZE[0] / 2 / focal)
    camera = _aimed(rng, height, max(rng.normal(0, 0.1), lowest))
    return _shoot(sensors, figures, things + _room(rng, figures, focal), camera, focal)


def low_hand_frame(rng: Generator, sensors: SensorNoise) -> SyntheticFrame:
    """The hardest case at a table: a hand low in the picture, and so near that it looks large."""
    focal, distance = rng.uniform(170, 270), rng.uniform(0.8, 1.35)
    figures, _ = _crowd(rng, reaching_person, 1, distance, focal)
    joints = figures[0].joints
    hand = min(joints["left_hand"], joints["right_hand"], key=lambda place: place[2])
    # The camera stands at the origin, so the person is moved until that hand is in its view.
    aside = hand[2] * rng.uniform(-1, 1) * SIZE[1] / 2 / focal - hand[0]
    figures = [figures[0].moved(np.eye(3), vec(aside, 0, 0))]
    upward, below = rng.normal(0, 0.08), math.atan(rng.uniform(0.3, 1.05) * SIZE[0] / 2 / focal)
    camera = _aimed(rng, hand[1] + hand[2] * math.tan(below - upward), upward)
    things, reach = _room(rng, figures, focal), max(joints["hip"][2] - rng.uniform(0.12, 0.4), 0.2)
    if rng.random() < 0.8:
        middle = (0, hand[1] - rng.uniform(0.07, 0.3), reach / 2)
        things.append(furniture.pieces((middle, (rng.uniform(0.4, 1), 0.03, reach / 2), BOX)))
    return _shoot(sensors, figures, things, camera, focal)


def _shoot(
    sensors: SensorNoise,
    figures: list[Figure],
    things: list[Solids],
    camera: Pose,
    focal: float,
    cut_out: float = 0.12,
) -> SyntheticFrame:
    """`cut_out` is the chance that all but the people is removed, or is out of range."""
    lens = Intrinsics(fx=focal, fy=focal, cx=SIZE[1] / 2, cy=SIZE[0] / 2)
    depth = np.full(SIZE, 20, np.float32)
    owners = Solids.joined([f.solids for f in figures] + things).draw(depth, camera, lens)
    labels = np.zeros((2, max(owners.max(), 0) + 1000), np.int8)
    labels[0] = -1
    listed = [(index, REGIONS.index(r)) for index, f in enumerate(figures) for r in f.regions]
    labels[:, : len(listed)] = np.transpose(listed).reshape(2, -1)
    person, region = labels[0].take(owners), labels[1].take(owners)
    hair = region == REGIONS.index("hair")
    metres = sensors.degrade(depth, person >= 0, hair, focal, cut_out)
    frame = DepthFrame(
        depth=(metres * 1000).clip(0, 65535).astype(np.uint16), scale=0.001, intrinsics=lens
    )
    people = [{name: camera.from_room(p) for name, p in f.joints.items()} for f in figures]
    return SyntheticFrame(frame, people, person, region)


def _crowd(
    rng: Generator,
    new_person: Callable[[Generator], tuple[Figure, str]],
    most: int,
    distance: float,
    focal: float,
) -> tuple[list[Figure], list[Solids]]:
    """The first stands at `distance`. The floor is y = 0, and the camera is above the origin."""
    figures, things, half_view = [], [], math.atan(SIZE[1] / 2 / focal)
    for index in range(most):
        away = distance if index == 0 else max(distance + rng.normal(0.3, 0.7), 0.9)
        place = vec(
            away * math.tan(half_view * rng.uniform(-1, 1) * (0.7 if index == 0 else 1)), 0, away
        )
        if any(math.dist(place[::2], other.joints["head"][::2]) < 0.48 for other in figures):
            continue
        person, stance = new_person(rng)
        shares = [0.55, 0.3, 0.15] if new_person is random_person else [0.75, 0.22, 0.03]
        yaw = rng.choice(
            [rng.normal(0, 0.25), rng.normal(0, 0.9), rng.uniform(-3.14, 3.14)], p=shares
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
    return _aimed(rng, height, upward)


def _aimed(rng: Generator, height: float, upward: float) -> Pose:
    return Pose(
        position=vec(0, height, 0), orientation=yaw_pitch_roll([0, -upward, rng.normal(0, 0.05)])
    )


def _room(rng: Generator, figures: list[Figure], focal: float) -> list[Solids]:
    half_view = math.atan(SIZE[1] / 2 / focal)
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
