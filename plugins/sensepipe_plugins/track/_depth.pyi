import numpy as np
from numpy.typing import NDArray

def head_likeness(
    depth: NDArray[np.float32], focal: float, scores: NDArray[np.float32]
) -> None: ...
