import numpy as np
from numpy.typing import NDArray

def draw_capsules(
    depth: NDArray[np.float32],
    capsules: NDArray[np.float64],
    fx: float,
    fy: float,
    cx: float,
    cy: float,
) -> None: ...
def digitise(
    depth: NDArray[np.float32],
    noise: NDArray[np.float32],
    nearest: float,
    farthest: float,
    out: NDArray[np.uint16],
) -> None: ...
