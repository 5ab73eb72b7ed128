"""Writes training examples: `synthesise.py FOLDER SEED SHOTS`."""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from numpy.random import Generator

from rooms import REGIONS, SyntheticFrame, random_frame
from sensepipe_plugins.track._depth import DepthPicture
from sensepipe_plugins.track.limbs import PARTS
from sensepipe_plugins.track.patches import BODY, HEAD, offsets, spots_of
from sensors import SensorNoise

ON_A_HEAD, CLEAR_OF_HEADS = 0.19, 0.28


def head_examples(
    shot: SyntheticFrame, picture: DepthPicture, rng: Generator
) -> dict[str, np.ndarray]:
    """Spots as the tracker would propose them, and more on heads and on what resembles one."""
    lens = shot.frame.intrinsics
    proposed = picture.head_candidates(24)
    spots = [proposed[rng.random(len(proposed)) < 1 / (1 + np.arange(len(proposed)) / 8)]]
    heads = np.array([person["head"] for person in shot.people] + [(0, 0, 99)])
    hands = [person[part] for person in shot.people for part in PARTS[:2] if rng.random() < 0.4]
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
    return {"head_patches": HEAD.cut(picture, spots[kept]), "head_targets": targets[kept]}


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
        "body_patches": BODY.cut(picture, np.reshape(spots, (-1, 3))),
        "body_targets": np.reshape(targets, (-1, len(PARTS), 4)),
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
    box, area = _around(shot, shot.people[index][part], 0.05)
    own = (shot.person[box] == index) & (shot.frame.depth[box] > 0)
    if part == "hip":
        return own.sum() > 0.45 * area
    return (own & (shot.region[box] == REGIONS.index(part))).sum() > 0.15 * area


def main(folder: Path, seed: int, shots: int) -> None:
    rng = np.random.default_rng(seed)
    sensors, examples = SensorNoise(rng), defaultdict(list)
    for _ in range(shots):
        shot = random_frame(rng, sensors)
        picture = DepthPicture(shot.frame)
        for name, rows in (
            head_examples(shot, picture, rng) | body_examples(shot, picture, rng)
        ).items():
            examples[name].append(rows)
    folder.mkdir(parents=True, exist_ok=True)
    np.savez(
        folder / f"{seed}.npz", **{name: np.concatenate(rows) for name, rows in examples.items()}
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
