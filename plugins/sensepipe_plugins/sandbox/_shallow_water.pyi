import numpy as np
from numpy.typing import NDArray

def advance(
    bed: NDArray[np.float64],
    depth: NDArray[np.float64],
    across: NDArray[np.float64],
    down: NDArray[np.float64],
    cell_width: float,
    cell_height: float,
    seconds: float,
    steps: int,
    gravity: float,
    damping: float,
    friction: float,
) -> None: ...
