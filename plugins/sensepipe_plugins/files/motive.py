"""Reads the CSV that OptiTrack's Motive exports."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from sensepipe import BadFile
from sensepipe.assets import bone_words, listed_bones, match_bones
from sensepipe.geometry import Floats, rotate_each
from sensepipe.tables import read_lines
from sensepipe_plugins.files.joints import MOST_JOINTS
from sensepipe_plugins.files.mocap import (
    Skeleton,
    Take,
    Up,
    carried,
    euler_rotations,
    typical,
)
from sensepipe_plugins.files.motive_table import Item, MotiveTable

_UNITS = {"meters": 1.0, "centimeters": 0.01, "millimeters": 0.001}
_LAST_BONES = {
    "head": ("neck", 0.18),
    "left_wrist": ("left_elbow", 0.12),
    "right_wrist": ("right_elbow", 0.12),
}
"""Motive does not say where they end. Each has the joint before it, and a length in metres."""


def read_motive(path: Path, bones: Mapping[str, str], scale: float | None, up: Up | None) -> Take:
    """Each skeleton is a person. Without one, the rigid bodies and named markers are one.

    Raises BadFile, or LookupError for faulty `bones`.
    """
    try:
        table = MotiveTable(read_lines(path))
        people = _people(table.items)
        used = [item for items in people for item in items]
        table.read_rows(used)
        scale = scale or _metres_a_unit(table)
        skeletons = [_skeleton(table, items, scale, bones) for items in people]
    except ValueError as error:
        raise BadFile(path, f"{error}.") from None
    notes = list(table.notes)
    if unused := set(table.items) - set(used):
        names = (item.name if item.kind == "Rigid Body" else _kind_of(item) for item in unused)
        notes.append(f"these are not used: {listed_bones(sorted(set(names)))}.")
    return Take(path, table.times, skeletons, bones, up, notes)


def _kind_of(item: Item) -> str:
    return "unlabelled markers" if _is_unlabelled(item) else f"{item.kind} columns"


def _is_unlabelled(item: Item) -> bool:
    return item.kind == "Marker" and bool(re.fullmatch(r"(?i)unlabeled.*|marker_\d+", item.name))


def _people(items: list[Item]) -> list[list[Item]]:
    """Each one's bones, and then their markers."""
    skeletons: defaultdict[str, list[Item]] = defaultdict(list)
    for item in items:
        if item.kind == "Bone":
            skeletons[_split(item.name)[0]].append(item)
    markers = [item for item in items if item.kind == "Marker" and not _is_unlabelled(item)]
    for marker in markers:
        skeletons.get(_split(marker.name)[0], []).append(marker)
    people = [*skeletons.values()] or [[i for i in items if i.kind == "Rigid Body"] + markers]
    if not people[0]:
        raise ValueError("it has no bones, rigid bodies or labelled markers")
    if max(map(len, people)) > MOST_JOINTS:
        raise ValueError(f"it has more bones and markers than the limit of {MOST_JOINTS} a person")
    return people


def _split(name: str) -> tuple[str, str]:
    """The asset and the bone. The hip may bear the asset's name, and old files join with `_`."""
    half = len(name) // 2
    if name[half : half + 1] in (":", "_") and name[:half] == name[half + 1 :]:
        return name[:half], "Hip"
    asset, _, bone = name.rpartition(":" if ":" in name else "_")
    return asset, bone


def _metres_a_unit(table: MotiveTable) -> float:
    if (unit := table.setting("Length Units")).lower() not in _UNITS:
        text = f'line {table.first_line} gives "{unit}" for Length Units'
        raise ValueError(f"{text}. Set `scale` to the metres in one unit")
    return _UNITS[unit.lower()]


def _skeleton(
    table: MotiveTable, items: list[Item], scale: float, bones: Mapping[str, str]
) -> Skeleton:
    own = [item for item in items if item.kind == "Bone"]
    points = [table.values(item, "Position", "XYZ") * scale for item in items]
    if not own:
        return Skeleton([item.name for item in items], [-1] * len(items), np.stack(points, axis=1))
    names = [_split(item.name)[1] for item in own]
    matched = match_bones(names, bones)
    parents = _parents(own, names, matched)
    turns = [_rotations(table, item) for item in own]
    if table.setting("Coordinate Space").lower() == "local":
        for bone, parent in enumerate(parents):
            if parent is None:
                lacks = f"which bone is the parent of {own[bone].name}"
                raise ValueError(f"it does not say {lacks}. Export it in world coordinates")
            above = (points[parent], turns[parent]) if parent >= 0 else None
            points[bone], turns[bone] = carried(above, points[bone], turns[bone])
    tree = [-1 if parent is None else parent for parent in parents]
    # A marker's name must not pass for a bone's, as LHip would.
    names += [f"{_split(item.name)[1]}_marker" for item in items[len(own) :]]
    tree += [-1] * (len(items) - len(own))
    for joint, (before, length) in _LAST_BONES.items():
        bone = matched.get(joint, -1)
        if bone >= 0 and before in matched and bone not in tree:
            axis = _long_axis(turns[bone], points[bone] - points[matched[before]])
            if axis.any():
                points.append(points[bone] + rotate_each(turns[bone], length * axis))
                names, tree = [*names, f"{names[bone]}_end"], [*tree, bone]
    return Skeleton(names, tree, np.stack(points, axis=1))


def _rotations(table: MotiveTable, item: Item) -> Floats:
    order = table.setting("Rotation Type").upper()
    if ("Rotation", "W") in item.columns:
        turns = table.values(item, "Rotation", "XYZW")
        lengths = np.linalg.norm(turns, axis=1, keepdims=True)
        return np.asarray(turns / np.where(lengths > 0, lengths, np.nan))
    if ("Rotation", "X") not in item.columns and table.setting("Coordinate Space") != "Local":
        return np.full((len(table.times), 4), math.nan)
    if sorted(order) != ["X", "Y", "Z"]:
        text = f'line {table.first_line} gives "{order}" for Rotation Type'
        raise ValueError(f"{text}, and the angles of {item.name} need an order, such as XYZ")
    return euler_rotations(list(map("XYZ".index, order)), table.values(item, "Rotation", order))


def _parents(items: list[Item], names: list[str], matched: Mapping[str, int]) -> list[int | None]:
    """From the Parent row of newer files, or else as in Motive's own skeletons. None is unknown."""
    is_human = {"neck", "left_hip", "right_hip", "left_wrist", "right_wrist"} <= matched.keys()
    parents: list[int | None] = [-1]
    for bone, (item, name) in enumerate(zip(items[1:], names[1:], strict=True), 1):
        stated = {item.parent, _split(item.parent)[1]} & set(names[:bone])
        letters = "".join(bone_words(name))
        side = "left" if letters.startswith("l") else "right"
        if stated or item.parent == _split(item.name)[0]:
            parent: int | None = names.index(stated.pop()) if stated else 0
        elif not is_human:
            parent = None
        elif bone in (matched["left_hip"], matched["right_hip"]):
            parent = 0
        elif letters.endswith("shoulder"):
            parent = matched["neck"] - 1
        elif re.search("(thumb|index|middle|ring|pinky)1$", letters):
            parent = matched[f"{side}_wrist"]
        elif re.search("toe(base)?$", letters):
            parent = matched.get(f"{side}_ankle")
        else:
            parent = bone - 1
        parents.append(parent if parent is None or parent < bone else None)
    return parents


def _long_axis(turns: Floats, onward: Floats) -> Floats:
    """Of a bone's own six axes, the one that mostly points `onward`. Zero if that is unknown."""
    own = np.array([typical(each) for each in rotate_each(turns * (-1, -1, -1, 1), onward).T])
    return np.asarray(np.sign(own) * np.eye(3)[abs(own).argmax()])
