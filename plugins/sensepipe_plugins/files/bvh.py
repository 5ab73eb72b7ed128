"""Reads BVH, the Biovision Hierarchy: trees of bones, and then a line of channels a frame."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from sensepipe import BadFile
from sensepipe.assets import match_bones
from sensepipe.geometry import Floats
from sensepipe.tables import read_lines
from sensepipe_plugins.files.joints import MOST_JOINTS
from sensepipe_plugins.files.mocap import (
    Skeleton,
    Take,
    Up,
    carried,
    check_size,
    euler_rotations,
    typical,
)

_CHANNELS = [axis + kind for kind in ("position", "rotation") for axis in "xyz"]
_LARGEST = 1e12
USUAL_LEG = 0.85
"""Metres from the hip to the ankle."""
_UNITS = {
    "metres": (1.0, 0.42),
    "centimetres": (0.01, 0.42),
    "millimetres": (0.001, 0.42),
    "inches": (0.0254, 0.62),
    "decimetres": (0.1, 0.62),
    "the CMU database's units": (0.0254 / 0.45, 0.62),
    "feet": (0.3048, 0.62),
}
"""Each one's metres, and the shortest leg that passes for it. Rare ones get no child's leeway."""
_LONGEST_LEG = 1.15

_Statement = tuple[int, str]


@dataclass
class _Bone:
    name: str
    parent: int
    offset: list[float] | None = None
    channels: dict[int, int] = field(default_factory=dict)
    """The column of each of the `_CHANNELS` that it has, in the file's order."""


def read_bvh(path: Path, bones: Mapping[str, str], scale: float | None, up: Up | None) -> Take:
    """Each ROOT is a person. Raises BadFile, or LookupError for faulty `bones`."""
    lines, notes = read_lines(path), []
    try:
        statements = _statements(lines)
        tree, width = _hierarchy(statements)
        line, count = _heading(statements, "Frames")
        check_size(line, max(count, sum(map(bool, lines[line + 1 :]))), len(tree))
        line, interval = _heading(statements, "Frame Time")
        if not 1e-5 <= interval <= 2:
            raise ValueError(f"line {line}: {interval:g} is no number of seconds between frames")
        values = _frames(lines, line, width)
    except ValueError as error:
        raise BadFile(path, f"{error}.") from None
    if len(values) != count:
        notes.append(f"{path.name} promises {count:,.0f} frames, and has {len(values):,}.")
    skeletons = list(_skeletons(tree, values))
    if scale is None:
        unit, scale = _guessed_unit(skeletons[0], bones)
        notes.append(f"by its size, {path.name} is in {unit}. If not, set `scale`.")
    for skeleton in skeletons:
        skeleton.points[:] *= scale
    return Take(path, np.arange(len(values), dtype=float) * interval, skeletons, bones, up, notes)


def _statements(lines: list[str]) -> Iterator[_Statement]:
    """With their lines' numbers. A brace is one by itself."""
    number = 0
    for number, line in enumerate(lines, 1):
        for found in re.finditer(r"[{}]|[^{}\s][^{}]*", line):
            yield number, found[0].strip()
    raise ValueError(f"it is cut short at line {number}, before its frames")


def _hierarchy(statements: Iterator[_Statement]) -> tuple[list[_Bone], int]:
    """The bones, with End Sites among them, and how many channels they have."""
    line, text = next(statements)
    if text.upper() != "HIERARCHY":
        raise ValueError(f'line {line} is "{text[:40]}", and a BVH file begins with HIERARCHY')
    tree: list[_Bone] = []
    unclosed: list[int] = []
    width = joints = 0
    while True:
        line, text = next(statements)
        keyword, *words = text.split(maxsplit=8)
        keyword, bone = keyword.upper(), tree[unclosed[-1]] if unclosed else None
        if keyword in (("JOINT", "END") if bone else ("ROOT",)):
            name = f"{bone.name}_end" if bone and keyword == "END" else " ".join(words)
            if (joints := joints + (keyword != "END")) > MOST_JOINTS or len(tree) > 2 * joints:
                raise ValueError(f"line {line}: it has more joints than the limit of {MOST_JOINTS}")
            if next(statements)[1] != "{":
                raise ValueError(f"line {line} is not followed by a {{")
            tree.append(_Bone(name, unclosed[-1] if unclosed else -1))
            unclosed.append(len(tree) - 1)
        elif bone and keyword == "OFFSET":
            bone.offset = _numbers(line, words, 3).tolist()
        elif bone and keyword == "CHANNELS" and not bone.channels:
            bone.channels = {kind: width + n for n, kind in enumerate(_channels(line, words))}
            width += len(bone.channels)
        elif bone and keyword == "}":
            if bone.offset is None:
                raise ValueError(f"line {line} closes {bone.name}, which has no OFFSET")
            unclosed.pop()
        elif keyword == "MOTION" and tree and not bone:
            return tree, width
        else:
            wanted = f"JOINT, End Site, OFFSET, CHANNELS or the }} of {bone.name}" if bone else ""
            raise ValueError(f'line {line} has "{text[:40]}", for {wanted or "ROOT or MOTION"}')


def _channels(line: int, words: list[str]) -> list[int]:
    names = [word.lower() for word in words[1:]]
    if unknown := [word for word in words[1:] if word.lower() not in _CHANNELS]:
        raise ValueError(f'line {line}: "{unknown[0][:40]}" is no position or rotation channel')
    if words[:1] != [str(len(set(names)))] or len(set(names)) < len(names):
        raise ValueError(f"line {line} needs a count, and then that many different channels")
    return [_CHANNELS.index(name) for name in names]


def _heading(statements: Iterator[_Statement], label: str) -> tuple[int, float]:
    line, text = next(statements)
    name, _, value = text.partition(":")
    if name.lower().split() != label.lower().split():
        raise ValueError(f'line {line} has "{text[:40]}", for "{label}:"')
    return line, float(_numbers(line, value.split(), 1, math.inf)[0])


def _frames(lines: list[str], after: int, width: int) -> Floats:
    rows = enumerate(lines[after:], after + 1)
    frames = [_numbers(line, words, width) for line, text in rows if (words := text.split())]
    if not frames:
        raise ValueError(f"it has no frames after line {after}")
    return np.array(frames)


def _numbers(line: int, words: list[str], count: int, largest: float = _LARGEST) -> Floats:
    if len(words) != count:
        raise ValueError(f"line {line} has {len(words)} numbers, and needs {count}")
    try:
        numbers = np.array([float(word.replace(",", ".")) for word in words])
    except ValueError as error:
        raise ValueError(f"line {line}: {str(error).split(': ', 1)[1][:40]} is no number") from None
    if not (abs(numbers) < largest).all():
        raise ValueError(f"line {line} has a number that is too large, or NaN")
    return numbers


def _skeletons(tree: list[_Bone], values: Floats) -> Iterator[Skeleton]:
    points = np.empty((len(values), len(tree), 3))
    branch: dict[int, tuple[Floats, Floats]] = {}
    for number, bone in enumerate(tree):
        while branch and next(reversed(branch)) != bone.parent:
            branch.popitem()
        positions = np.tile(bone.offset or (), (len(values), 1))
        turns = {kind - 3: column for kind, column in bone.channels.items() if kind >= 3}
        for axis in bone.channels.keys() & range(3):  # a channel takes the offset's place
            positions[:, axis] = values[:, bone.channels[axis]]
        rotations = euler_rotations(list(turns), values[:, list(turns.values())])
        branch[number] = carried(branch.get(bone.parent), positions, rotations)
        points[:, number] = branch[number][0]
    roots = [number for number, bone in enumerate(tree) if bone.parent < 0]
    for first, end in zip(roots, [*roots[1:], len(tree)], strict=True):
        own = tree[first:end]
        parents = [max(bone.parent - first, -1) for bone in own]
        yield Skeleton([bone.name for bone in own], parents, points[:, first:end])


def _guessed_unit(skeleton: Skeleton, bones: Mapping[str, str]) -> tuple[str, float]:
    """BVH states none. This is the one that gives the skeleton a person's legs."""
    matched, points = match_bones(skeleton.names, bones), skeleton.points

    def length(*joints: str) -> float:
        chain = points[:, [matched[joint] for joint in joints if joint in matched]]
        lengths = np.linalg.norm(np.diff(chain, axis=1), axis=2).sum(axis=1)
        return typical(lengths) if chain.shape[1] == len(joints) else 0

    sides = ("left", "right")
    leg = max(length(f"{side}_hip", f"{side}_knee", f"{side}_ankle") for side in sides)
    leg = leg or 1.5 * max(length(f"{s}_shoulder", f"{s}_elbow", f"{s}_wrist") for s in sides)
    leg = leg or 1.3 * length("hip", "head") or 0.5 * float(np.ptp(points[0], axis=0).max())
    if leg < 1e-9:
        return "metres", 1.0
    for name, (metres, shortest) in _UNITS.items():
        if shortest <= leg * metres <= _LONGEST_LEG:
            return name, metres
    return f"units of about {USUAL_LEG / leg:.3g} m", USUAL_LEG / leg
