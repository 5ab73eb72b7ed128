"""Cylinders from point to point, for the bones of people and of hands."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sensepipe import Instances


def rods(ends: ArrayLike, width: float, **fields: Any) -> Instances:
    """`ends` is N by 2 by 3. `fields` are others of the `Instances`, such as its colour."""
    starts, stops = np.reshape(ends, (-1, 2, 3)).swapaxes(0, 1)
    # A cylinder lies along y and is the same either way up, so none need turn past a right angle.
    x, y, z = ((stops - starts) * np.where(stops[:, 1:2] < starts[:, 1:2], -1, 1)).T
    lengths = np.linalg.norm(stops - starts, axis=1).clip(1e-6)
    turns = np.column_stack([z, np.zeros_like(y), -x, y + lengths])
    widths = np.full_like(lengths, width)
    return Instances(
        mesh="cylinder",
        positions=((starts + stops) / 2).astype(np.float32),
        orientations=(turns / np.linalg.norm(turns, axis=1, keepdims=True)).astype(np.float32),
        sizes=np.column_stack([widths, lengths, widths]).astype(np.float32),
        **fields,
    )
