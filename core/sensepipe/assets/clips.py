"""Keyframe animation, with all of a clip's curves evaluated together."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensepipe.assets.transforms import unit_rows
from sensepipe.geometry import Floats

Interpolation = Literal["STEP", "LINEAR", "CUBICSPLINE"]


class Curve(NamedTuple):
    """The keyframes of a translation, a scale, a quaternion or one morph weight."""

    target: int
    """Where its 3, 3, 4 or 1 numbers begin in a rig's state."""
    interpolation: Interpolation
    times: Floats
    """K, in order."""
    values: Floats
    """K by 1 by its width. For a spline, K by 3: the slope in, the value, and the slope out."""


class Clip:
    """One named animation. Before its first keyframe and after its last, a curve holds still."""

    def __init__(self, name: str, curves: Iterable[Curve]) -> None:
        groups = defaultdict(list)
        for curve in curves:
            groups[curve.interpolation, curve.values.shape[2]].append(curve)
        self.name = name
        """Empty if the file gives none."""
        self.duration = max((float(c.times[-1]) for g in groups.values() for c in g), default=0.0)
        """In seconds."""
        self._groups = [_CurveGroup(group) for group in groups.values()]

    def write(self, times: Floats, states: Floats) -> None:
        """Set what it animates in `states`, which has a row for each of `times`."""
        for group in self._groups:
            states[:, group.targets] = group.at(times)


class _CurveGroup:
    """Curves of one width and interpolation, end to end."""

    def __init__(self, curves: list[Curve]) -> None:
        counts = np.array([len(curve.times) for curve in curves])
        width = curves[0].values.shape[2]
        self.targets = np.array([curve.target for curve in curves])[:, None] + np.arange(width)
        self._interpolation = curves[0].interpolation
        self._times = np.concatenate([curve.times for curve in curves])
        self._values = np.concatenate([curve.values for curve in curves])
        self._last = np.cumsum(counts) - 1
        self._first = self._last - counts + 1
        self._numbers = np.arange(len(curves))
        # Complex numbers sort by their real parts first, so one search serves every curve.
        self._keys = np.repeat(self._numbers, counts) + 1j * self._times
        if width == 4 and self._interpolation == "LINEAR":
            self._values = unit_rows(self._values)

    def at(self, times: Floats) -> Floats:
        """Times by curves by width."""
        found = self._keys.searchsorted(self._numbers + 1j * times[:, None], "right")
        before: NDArray[np.intp] = np.maximum(found - 1, self._first)
        start = self._values[before]
        if self._interpolation == "STEP":
            return start[:, :, 0]
        after = np.minimum(found, self._last)
        end, began = self._values[after], self._times[before]
        span = (self._times[after] - began)[..., None]
        t = (times[:, None] - began)[..., None] / np.where(span > 0, span, np.inf)
        if self._interpolation == "CUBICSPLINE":
            slopes = span * start[:, :, 2], span * end[:, :, 0]
            return _hermite(start[:, :, 1], end[:, :, 1], *slopes, t)
        if start.shape[3] == 4:
            return _slerp(start[:, :, 0], end[:, :, 0], t)
        return np.asarray(start[:, :, 0] + t * (end - start)[:, :, 0])


def _hermite(start: Floats, end: Floats, leaving: Floats, arriving: Floats, t: Floats) -> Floats:
    eased = t * t * (3 - 2 * t)
    return start + eased * (end - start) + t * (1 - t) * ((1 - t) * leaving - t * arriving)


def _slerp(start: Floats, end: Floats, t: Floats) -> Floats:
    cosine = (start * end).sum(axis=-1, keepdims=True)
    angle = np.arccos(np.minimum(abs(cosine), 1 - 1e-12))
    blend = np.sin((1 - t) * angle) * start + np.copysign(np.sin(t * angle), cosine) * end
    return np.asarray(blend / np.sin(angle))
