"""Which clip a model plays, and how far into it it is."""

import numpy as np
from numpy.typing import ArrayLike

from sensepipe import BadFile
from sensepipe.assets.clips import Clip
from sensepipe.assets.rig import AnimationRig
from sensepipe.geometry import Floats


def find_clip(rig: AnimationRig | None, which: str | int, mesh: str) -> Clip:
    """By its name or number. Raises BadFile, for the file `mesh`, with a list of those it has."""
    if rig is None:
        raise BadFile(mesh, f"it has no animation {which!r}. It has none.")
    try:
        return rig.clip(which)
    except LookupError as error:
        raise BadFile(mesh, f"{error}.") from None


def seconds_played(duration: float, elapsed: ArrayLike, speed: ArrayLike) -> Floats:
    """How far into a clip, so long after it started. At a negative speed it starts from its end."""
    return np.asarray(np.maximum(elapsed, 0) * np.asarray(speed) + duration * np.less(speed, 0))


def time_in_clip(duration: float, seconds: ArrayLike, loop: ArrayLike) -> Floats:
    """Seconds that lie past either end of a clip wrap round if it loops, and otherwise stop."""
    clamped = np.clip(seconds, 0.0, duration)
    wraps = np.not_equal(clamped, seconds) & np.asarray(loop, bool)
    return np.where(wraps, np.mod(seconds, duration or 1.0), clamped)
