"""Joins the parts that share a material, as each part costs a renderer one draw."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from sensepipe.assets.rig import Skin
from sensepipe.assets.surface import LinePart, Part, PointPart


class Piece(NamedTuple):
    part: Part
    skin: Skin | None


def merged_pieces(pieces: list[Piece]) -> list[Piece]:
    groups: dict[Hashable, list[Piece]] = defaultdict(list)
    for piece in pieces:
        groups[_kind(piece)].append(piece)
    return [_joined(group) if group[1:] else group[0] for group in groups.values()]


def merged_points(clouds: list[PointPart]) -> tuple[PointPart, ...]:
    groups = [[c for c in clouds if (c.colors is None) == plain] for plain in (False, True)]
    return tuple(PointPart(**_stacked(group, "vertices", "colors")) for group in groups if group)


def merged_lines(lines: list[LinePart]) -> tuple[LinePart, ...]:
    groups = [[c for c in lines if (c.colors is None) == plain] for plain in (False, True)]
    return tuple(
        LinePart(segments=_indices(group, "segments"), **_stacked(group, "vertices", "colors"))
        for group in groups
        if group
    )


def _kind(piece: Piece) -> Hashable:
    part, skin = piece
    absent = [array is None for array in (part.normals, part.tangents, part.colors, part.opacities)]
    moving = skin and (skin.joints.shape[1], skin.morphs)
    # A renderer sorts translucent parts by their distances.
    alone = part if part.material and part.material.alpha_mode == "blend" else None
    return part.material, len(part.uvs), *absent, moving, alone


def _joined(pieces: list[Piece]) -> Piece:
    parts, skins = [piece.part for piece in pieces], [piece.skin for piece in pieces if piece.skin]
    part = replace(
        parts[0],
        triangles=_indices(parts, "triangles"),
        uvs=tuple(map(np.concatenate, zip(*(part.uvs for part in parts), strict=True))),
        **_stacked(parts, "vertices", "normals", "tangents", "colors", "opacities"),
    )
    if not skins:
        return Piece(part, None)
    return Piece(
        part, Skin(**_stacked(skins, "vertices", "joints", "weights", "normals", "tangents"))
    )


def _stacked(items: Sequence[object], *names: str) -> dict[str, Any]:
    return {
        name: np.concatenate([getattr(each, name) for each in items])
        for name in names
        if getattr(items[0], name) is not None
    }


def _indices(parts: Sequence[Part | LinePart], name: str) -> Any:
    starts = accumulate((len(part.vertices) for part in parts), initial=0)
    return np.concatenate(
        [getattr(p, name) + start for p, start in zip(parts, starts, strict=False)]
    )
