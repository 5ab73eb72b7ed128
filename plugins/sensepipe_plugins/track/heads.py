"""Finds one head in a depth frame."""

import numpy as np

from sensepipe import DepthFrame
from sensepipe.geometry import Floats, unit
from sensepipe_plugins.track._depth import head_likeness

GRID_FOCAL = 140
"""The search runs on a picture thinned to about this focal length, in pixels."""
LEAST_LIKENESS = 0.5
HEAD_REACH = 0.125
BEHIND_SURFACE = 0.075
"""From the mean of a head's visible surface to its middle."""


def find_head(frame: DepthFrame, last_seen: Floats | None) -> Floats | None:
    """The middle of the likeliest head, in the room, favouring one near `last_seen`."""
    lens = frame.intrinsics
    stride = max(1, round(lens.fx / GRID_FOCAL))
    depth = frame.depth[::stride, ::stride] * np.float32(frame.scale)
    if not depth.size:
        return None
    scores = np.empty_like(depth)
    head_likeness(depth, lens.fx / stride, scores)
    v, u = np.nonzero(scores >= LEAST_LIKENESS)
    if not len(u):
        return None
    points, merit = lens.point(u * stride, v * stride, depth[v, u]), scores[v, u]
    if last_seen is not None:
        merit += 0.3 * (np.linalg.norm(points - frame.pose.from_room(last_seen), axis=1) < 0.3)
    best = points[merit.argmax()]
    near = np.linalg.norm(points - best, axis=1) < HEAD_REACH
    surface = _settle(frame, np.average(points[near], axis=0, weights=merit[near] ** 4))
    return frame.pose.to_room(surface + BEHIND_SURFACE * unit(surface))


def _settle(frame: DepthFrame, guess: Floats) -> Floats:
    """The mean of the surface around a guess, which is steadier than any one pixel."""
    lens, (x, y, z) = frame.intrinsics, guess
    reach = 1.3 * HEAD_REACH * lens.fx / z
    stride = max(1, int(reach / 20))
    height, width = frame.depth.shape
    u, v = lens.cx - lens.fx * x / z, lens.cy - lens.fy * y / z
    rows, columns = np.mgrid[
        max(0, int(v - reach)) : min(height, int(v + reach) + 1) : stride,
        max(0, int(u - reach)) : min(width, int(u + reach) + 1) : stride,
    ]
    points = lens.point(columns, rows, frame.depth[rows, columns] * frame.scale).reshape(-1, 3)
    for _ in range(2):
        weights = np.clip((HEAD_REACH - np.linalg.norm(points - guess, axis=1)) / 0.02, 0, 1)
        if weights.any():
            guess = weights @ points / weights.sum()
    return guess
