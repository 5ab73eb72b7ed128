"""A jointed wooden figure, 1.75 m tall, with a rig. It stands in a T pose, facing +z."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from sensepipe import rgb, vec
from sensepipe.assets.rig import AnimationRig, Skin
from sensepipe.assets.shapes import grid_triangles
from sensepipe.assets.surface import Part, Surface, linear
from sensepipe.assets.transforms import unit_rows
from sensepipe.geometry import Floats

_WOOD, _DARK = "#e6bd8a", "#4a3a34"
_AROUND, _ALONG = 16, 14
# Each bone's parent, and where it begins.
_TRUNK = {
    "Hips": ("", (0, 0.97, 0)),
    "Spine": ("Hips", (0, 1.06, 0)),
    "Chest": ("Spine", (0, 1.16, 0)),
    "Neck": ("Chest", (0, 1.48, 0)),
    "Head": ("Neck", (0, 1.56, 0)),
}
_LEFT = {
    "UpperArm": ("Chest", (0.185, 1.42, 0)),
    "LowerArm": ("UpperArm", (0.475, 1.42, 0)),
    "Hand": ("LowerArm", (0.73, 1.42, 0)),
    "UpperLeg": ("Hips", (0.09, 0.92, 0)),
    "LowerLeg": ("UpperLeg", (0.09, 0.5, 0)),
    "Foot": ("LowerLeg", (0.09, 0.08, 0)),
}


class _Piece(NamedTuple):
    """A rounded solid about a line, which one bone carries."""

    bone: str
    start: tuple[float, float, float]
    end: tuple[float, float, float]
    widths: Sequence[float]
    """Radii, evenly spaced from start to end."""
    depth: float = 1.0
    """Its radius along z or, if it lies along z, along y, as a share of those."""
    squareness: float = 5.0
    """Of its ends: 2 is an ellipsoid's."""
    color: str = _WOOD


def _ball(bone: str, x: float, y: float, radius: float, z: float = 0) -> _Piece:
    return _Piece(bone, (x, y - radius, z), (x, y + radius, z), [radius], 1, 2, _DARK)


_TRUNK_PIECES = [
    _Piece("Hips", (0, 0.87, 0), (0, 1.07, 0), [0.12, 0.158, 0.125], 0.68, 3.5),
    _Piece("Spine", (0, 1.0, 0), (0, 1.2, 0), [0.105], 0.76, 3, _DARK),
    _Piece("Chest", (0, 1.12, 0), (0, 1.485, 0), [0.12, 0.135, 0.165, 0.175], 0.66, 4.5),
    _Piece("Neck", (0, 1.45, 0), (0, 1.59, 0), [0.042, 0.036], color=_DARK),
    _Piece("Head", (0, 1.525, 0.025), (0, 1.75, 0), [0.066, 0.082, 0.09], 1.14, 2.3),
]
_LEFT_PIECES = [
    _ball("Head", 0.032, 1.648, 0.011, 0.094),
    _ball("UpperArm", 0.185, 1.42, 0.05),
    _Piece("UpperArm", (0.205, 1.42, 0), (0.465, 1.42, 0), [0.05, 0.049, 0.036]),
    _ball("LowerArm", 0.475, 1.42, 0.034),
    _Piece("LowerArm", (0.488, 1.42, 0), (0.722, 1.42, 0), [0.04, 0.038, 0.025]),
    _ball("Hand", 0.73, 1.42, 0.024),
    _Piece("Hand", (0.74, 1.42, 0), (0.9, 1.412, 0), [0.018, 0.019, 0.012], 2.4, 3),
    _Piece("Hand", (0.76, 1.415, 0.015), (0.825, 1.405, 0.072), [0.015, 0.011], 1, 3),
    _ball("UpperLeg", 0.09, 0.905, 0.064),
    _Piece("UpperLeg", (0.092, 0.89, 0), (0.09, 0.515, 0), [0.078, 0.072, 0.05], 1.05),
    _ball("LowerLeg", 0.09, 0.5, 0.047),
    _Piece("LowerLeg", (0.09, 0.482, 0), (0.09, 0.09, 0), [0.05, 0.058, 0.042, 0.031], 1.05),
    _ball("Foot", 0.09, 0.08, 0.032),
    _Piece("Foot", (0.09, 0.036, -0.06), (0.1, 0.028, 0.19), [0.04, 0.044, 0.046], 0.72, 4),
]


@cache
def mannequin() -> Surface:
    """Its bones have the names of Unity's humanoid."""
    bones = {name: (parent, vec(*at)) for name, (parent, at) in _TRUNK.items()}
    for side, x in (("Left", 1), ("Right", -1)):
        for name, (parent, at) in _LEFT.items():
            bones[side + name] = _sided(parent, side), vec(*at) * (x, 1, 1)
    names, pieces = list(bones), list(_pieces())
    size = (_ALONG + 1) * (_AROUND + 1)
    vertices, normals = np.concatenate([_solid(piece) for piece in pieces], axis=1)
    grid = grid_triangles(_ALONG + 1, _AROUND + 1)
    triangles = np.concatenate([grid + size * number for number in range(len(pieces))])
    colors = linear([rgb(piece.color) for piece in pieces]).repeat(size, axis=0)
    joints, weights = np.zeros((len(vertices), 4), np.uint16), np.zeros((len(vertices), 4))
    joints[:, 0], weights[:, 0] = np.repeat([names.index(p.bone) for p in pieces], size), 1
    rest, inverse_binds = np.tile(np.eye(4), (2, len(names), 1, 1))
    rest[:, :3, 3] = [at - bones[parent][1] if parent else at for parent, at in bones.values()]
    inverse_binds[:, :3, 3] = [-at for _, at in bones.values()]
    rig = AnimationRig(
        skins=(Skin(vertices, joints, weights, normals),),
        clips=(),
        names=tuple(names),
        parents=np.array([names.index(parent) if parent else -1 for parent, _ in bones.values()]),
        rest_matrices=rest,
        joint_nodes=np.arange(len(names)),
        inverse_binds=inverse_binds,
        animated_nodes=np.empty(0, np.intp),
        rest_state=np.empty(0),
    )
    return Surface((Part(vertices, triangles, normals, colors),), rig=rig)


def _sided(bone: str, side: str) -> str:
    return bone if bone in _TRUNK else side + bone


def _pieces() -> Iterator[_Piece]:
    yield from _TRUNK_PIECES
    for piece in _LEFT_PIECES:
        (x, y, z), (to_x, to_y, to_z) = piece.start, piece.end
        yield piece._replace(bone=_sided(piece.bone, "Left"))
        yield piece._replace(
            bone=_sided(piece.bone, "Right"), start=(-x, y, z), end=(-to_x, to_y, to_z)
        )


def _solid(piece: _Piece) -> Floats:
    """Its vertices and their normals, ring by ring."""
    start, line = vec(*piece.start), vec(*piece.end) - piece.start
    along = unit_rows(line)
    wide = unit_rows(np.cross(along, vec(0, 1, 0) if abs(along[2]) > 0.9 else vec(0, 0, 1)))
    deep = np.cross(along, wide) * piece.depth
    degree = len(piece.widths) - 1
    profile = np.polyfit(np.linspace(-1, 1, degree + 1), piece.widths, degree)

    def points(latitudes: Floats, longitudes: Floats) -> Floats:
        heights = -np.cos(latitudes)
        radii = np.polyval(profile, heights) * np.sqrt(1 - abs(heights) ** piece.squareness)
        ring = np.outer(np.cos(longitudes), wide) - np.outer(np.sin(longitudes), deep)
        middles = start + np.outer((heights + 1) / 2, line)
        return np.asarray(middles[:, None] + radii[:, None, None] * ring).reshape(-1, 3)

    step = 1e-3
    latitudes = np.linspace(step, np.pi - 2 * step, _ALONG + 1)
    longitudes = np.linspace(0, 2 * np.pi, _AROUND + 1)
    here = points(latitudes, longitudes)
    onward, around = points(latitudes + step, longitudes), points(latitudes, longitudes + step)
    return np.array([here, unit_rows(np.cross(onward - here, around - here))])
