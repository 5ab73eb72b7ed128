"""Writes training examples: `synthesise.py head|body|reach SEED SHOTS OUT.npz`."""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from numpy.random import Generator

from rooms import (
    REGIONS,
    SyntheticFrame,
    everyday_frame,
    exercise_frame,
    low_hand_frame,
    table_frame,
)
from sensepipe_plugins.track._depth import DepthPicture
from sensepipe_plugins.track.limbs import PARTS
from sensepipe_plugins.track.patches import BODY, HEAD, offsets, spots_of
from sensors import SensorNoise

ON_A_HEAD, CLEAR_OF_HEADS = 0.19, 0.28
HANDS = ("left_hand", "right_hand")


def head_examples(
    shot: SyntheticFrame, picture: DepthPicture, rng: Generator
) -> dict[str, np.ndarray]:
    """Spots as the tracker would propose them, and more on heads and on what resembles one."""
    lens = shot.frame.intrinsics
    proposed = picture.head_candidates(24)
    spots = [proposed[rng.random(len(proposed)) < 1 / (1 + np.arange(len(proposed)) / 8)]]
    heads = np.array([person["head"] for person in shot.people] + [(0, 0, 99)])
    hands = [person[part] for person in shot.people for part in HANDS if rng.random() < 0.4]
    shoulders = [head + rng.normal((0, -0.25, 0), (0.2, 0.05, 0.05)) for head in heads[:-1][:2]]
    for point in [*heads[:-1], *heads[:-1], *hands, *shoulders]:
        near = point + rng.normal(0, 0.035, 3) - (0, 0, 0.07)
        if near[2] > 0.25 and (found := picture.nearest_surface(*spots_of(near, lens), 0.15)):
            spots.append([found])
    spots = np.concatenate(spots)
    distances = np.linalg.norm(lens.point(*spots.T)[:, None] - heads, axis=2)
    nearest, distance = distances.argmin(axis=1), distances.min(axis=1)
    regions = shot.region[spots[:, 1].round().astype(int), spots[:, 0].round().astype(int)]
    on_arm = np.isin(regions, [REGIONS.index(name) for name in ("arm", "left_hand", "right_hand")])
    shown = np.array([_head_shown(shot, index) for index in range(len(shot.people))] + [0])
    is_head = (distance < ON_A_HEAD) & ~on_arm & (shown[nearest] > 0.3)
    kept = is_head | (distance > CLEAR_OF_HEADS) | (on_arm & (distance > ON_A_HEAD))
    targets = np.column_stack([is_head, offsets(spots, heads[nearest], lens) * is_head[:, None]])
    return {"patches": HEAD.cut(picture, spots[kept]), "targets": targets[kept]}


def body_examples(
    shot: SyntheticFrame, picture: DepthPicture, rng: Generator
) -> dict[str, np.ndarray]:
    """For each part: whether it can be seen, then its offset from the head."""
    lens, spots, targets = shot.frame.intrinsics, [], []
    for index, person in enumerate(shot.people):
        if _head_shown(shot, index) > 0.4:
            spots.append(spots_of(person["head"] + rng.normal(0, 0.018, 3), lens))
            places = offsets(spots[-1], np.array([person[part] for part in PARTS]), lens)
            targets.append(np.column_stack([[_is_shown(shot, index, p) for p in PARTS], places]))
    return {
        "patches": BODY.cut(picture, np.reshape(spots, (-1, 3))),
        "targets": np.reshape(targets, (-1, len(PARTS), 4)),
    }


def _around(
    shot: SyntheticFrame, point: np.ndarray, radius: float
) -> tuple[tuple[slice, slice], float]:
    """The pixels within `radius` of a point, and how many there would be in an endless picture."""
    if point[2] < 0.2:
        return (slice(0), slice(0)), 1
    (u, v), reach = shot.frame.intrinsics.pixel(point), radius * shot.frame.intrinsics.fx / point[2]
    rows, columns = (slice(max(round(x - reach), 0), max(round(x + reach) + 1, 0)) for x in (v, u))
    return (rows, columns), (2 * reach + 1) ** 2


def _head_shown(shot: SyntheticFrame, index: int) -> float:
    """The share of a head that was measured. Its owner's own hand hides it only by half."""
    box, area = _around(shot, shot.people[index]["head"], 0.09)
    own = (shot.person[box] == index) & (shot.frame.depth[box] > 0)
    return (own * np.where(shot.region[box] <= REGIONS.index("hair"), 1, 0.5)).sum() / area


def _is_shown(shot: SyntheticFrame, index: int, part: str) -> bool:
    """A hand must itself be seen. Other joints lie inside the body, so any of that will do."""
    box, area = _around(shot, shot.people[index][part], 0.05)
    own = (shot.person[box] == index) & (shot.frame.depth[box] > 0)
    if part in HANDS:
        return (own & (shot.region[box] == REGIONS.index(part))).sum() > 0.15 * area
    return own.sum() > (0.45 if part.endswith("hip") else 0.25) * area


RECIPES = {
    "head": (head_examples, {everyday_frame: 1.0}),
    "body": (body_examples, {everyday_frame: 0.33, exercise_frame: 0.45, table_frame: 0.22}),
    "reach": (body_examples, {low_hand_frame: 1.0}),
}
"""For each set: what cuts its examples, and each kind of frame with its share."""


def main(kind: str, seed: int, shots: int, out: Path) -> None:
    rng = np.random.default_rng(seed)
    sensors, examples = SensorNoise(rng), defaultdict(list)
    cut, shares = RECIPES[kind]
    for new_frame in rng.choice(list(shares), shots, p=list(shares.values())):
        shot = new_frame(rng, sensors)
        for name, rows in cut(shot, DepthPicture(shot.frame), rng).items():
            examples[name].append(rows)
    out.parent.mkdir(parents=True, exist_ok=True)
    np.savez(out, **{name: np.concatenate(rows) for name, rows in examples.items()})


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), Path(sys.argv[4]))
