import numpy as np
from numpy.typing import NDArray

from sensepipe import DepthFrame, Intrinsics

def align(
    frame: DepthFrame,
    color: NDArray[np.uint8],
    color_lens: Intrinsics,
    to_color: NDArray[np.float64],
) -> NDArray[np.uint8]: ...
