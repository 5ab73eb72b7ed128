"""What `sandbox.water` sends."""

import numpy as np
from numpy.typing import NDArray

from sensepipe import Heights


class Water(Heights):
    """The ground, as its `heights`, and the water that lies on it."""

    depths: NDArray[np.float32]
    """Rows by columns, in metres. Each is that of a cell of `across` by `down`."""
    velocities: NDArray[np.float32]
    """Rows by columns by 2: along `across` and along `down`, in metres a second."""
    showers: NDArray[np.float32]
    """N by 3: each one's middle, along `across` and `down` from `origin`, and its radius."""
    rained: float = 0
    """All that has fallen, in cubic metres."""
    drained: float = 0
    """All that has been drained. The rest is still there."""
