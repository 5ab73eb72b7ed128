"""Where billboards lie, and which way they face.

A frame is a 4 by 3 matrix. Its columns are a billboard's right, its up and its position, in
homogeneous coordinates, so it takes (x, y, 1) on the billboard to a point.
"""

import math
from collections.abc import Sequence

import numpy as np

from sensepipe import View
from sensepipe.geometry import Floats, rotate_each, unit

# Looking nearly straight down, as at a table, "upright" means nothing, and up is the viewer's own.
_UPRIGHT_FADES = (math.cos(math.radians(80)), math.cos(math.radians(60)))


def room_frames(
    positions: Floats, orientations: Floats, facings: Sequence[str], view: View
) -> Floats:
    """In the room. They are the same for both eyes of a pair."""
    if view.panel is None:
        right, up = view.view[0, :3], view.view[1, :3]
    else:  # a headset's eyes may be turned outward
        right, up = map(unit, view.panel[1:] - view.panel[0])
    axes = np.empty((len(positions), 2, 3))
    axes[:] = right, up
    if (turning := np.equal(facings, "viewer")).any():
        normals = _cross(right, up)[None] if view.head is None else view.head - positions[turning]
        axes[turning] = _upright(normals, up)
    if (fixed := np.equal(facings, "fixed")).any():
        axes[fixed] = _own_axes(orientations[fixed])
    return _frames(axes, positions)


def overlay_frames(
    positions: Floats, orientations: Floats, facings: Sequence[str], aspect: float
) -> Floats:
    """In units of the picture's height, from its middle."""
    axes = np.empty((len(positions), 2, 3))
    axes[:] = np.eye(2, 3)
    if (fixed := np.equal(facings, "fixed")).any():
        axes[fixed] = _own_axes(orientations[fixed]) * (1, 1, 0)
    return _frames(axes, positions * (aspect / 2, 0.5, 0))


def overlay_aspect(view: View, viewport: tuple[int, int]) -> float:
    """The width over the height of what overlays lie on."""
    if view.panel is not None:
        sideways, upward = view.panel[1:] - view.panel[0]
        return math.hypot(*sideways) / math.hypot(*upward)
    # A 3D screen stretches each eye's half, so its shape is not the viewport's.
    across, down = view.projection.diagonal()[1::-1] if view.eye else viewport
    return abs(float(across / down))


def overlay_to_clip(view: View, aspect: float) -> Floats:
    """The matrix for the frames of overlays."""
    if view.panel is None:
        return np.diag([2 / aspect, 2, 0, 1])
    sideways, upward = view.panel[1:] - view.panel[0]
    to_room = np.diag([0.0, 0, 0, 1])
    middle = view.panel[0] + (sideways + upward) / 2
    to_room[:3, 0], to_room[:3, 1], to_room[:3, 3] = sideways / aspect, upward, middle
    return view.projection @ view.view @ to_room


def in_view(to_clip: Floats, boxes: Floats) -> list[int]:
    """Which boxes may be seen, given their frames in clip space."""
    corners = np.ones((len(boxes), 3, 4))
    corners[:, 0], corners[:, 1] = boxes[:, [0, 2, 0, 2]], boxes[:, [1, 1, 3, 3]]
    points = to_clip @ corners
    sides, depth = points[:, :3], points[:, 3:]
    is_beyond = (sides > depth).all(axis=2) | (sides < -depth).all(axis=2)
    return np.flatnonzero(~np.any(is_beyond, axis=1)).tolist()


def pixels_per_unit(to_clip: Floats, boxes: Floats, viewport: tuple[int, int]) -> Floats:
    """About how large each box's unit is on the screen, where it is largest and may be seen."""
    points = np.ones((len(boxes), 3, 9))
    points[:, 0] = boxes[:, :1] + (boxes[:, 2:3] - boxes[:, :1]) * np.linspace(0, 1, 9)
    points[:, 1] = (boxes[:, 1:2] + boxes[:, 3:]) / 2
    clip = to_clip @ points
    # What is off to one side counts as being as far as if it were at the edge of the picture.
    depth = np.maximum(clip[:, 3], abs(clip[:, :2]).max(axis=1) / 2).min(axis=1)
    steps = to_clip[:, :2, :2] * np.array(viewport)[:, None] / 2
    scales: Floats = np.hypot(steps[:, 0], steps[:, 1]).max(axis=1) / np.maximum(depth, 1e-6)
    return scales


def _upright(normals: Floats, viewer_up: Floats) -> Floats:
    """The right and up of planes with these normals."""
    normals = _units(normals)
    right = _units(_cross(viewer_up, normals))
    up = _cross(normals, right)
    level = np.hypot(normals[:, 0], normals[:, 2])
    roll = np.arctan2(right[:, 1], up[:, 1]) * np.interp(level, _UPRIGHT_FADES, (0, 1))
    cos, sin = np.cos(roll)[:, None], np.sin(roll)[:, None]
    return np.stack([cos * right - sin * up, cos * up + sin * right], axis=1)


def _own_axes(orientations: Floats) -> Floats:
    directions = (np.broadcast_to(axis, (len(orientations), 3)) for axis in np.eye(2, 3))
    return np.stack([rotate_each(orientations, each) for each in directions], axis=1)


def _frames(axes: Floats, positions: Floats) -> Floats:
    frames = np.zeros((len(axes), 4, 3))
    frames[:, :3, :2], frames[:, :3, 2], frames[:, 3, 2] = axes.swapaxes(1, 2), positions, 1
    return frames


def _units(vectors: Floats) -> Floats:
    lengths: Floats = np.sqrt((vectors * vectors).sum(axis=1, keepdims=True))
    return vectors / np.maximum(lengths, 1e-12)


def _cross(a: Floats, b: Floats) -> Floats:
    """As `np.cross`, which costs a fixed 30 microseconds."""
    return a[..., [1, 2, 0]] * b[..., [2, 0, 1]] - a[..., [2, 0, 1]] * b[..., [1, 2, 0]]
