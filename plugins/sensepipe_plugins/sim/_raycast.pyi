import numpy as np
from numpy.typing import NDArray

def cast(
    depth: NDArray[np.float32],
    owners: NDArray[np.int16],
    pixel_to_ray: NDArray[np.float64],
    origins: NDArray[np.float64],
    halves: NDArray[np.float64],
    bounds: NDArray[np.intp],
) -> None: ...
def rasterise(depth: NDArray[np.float32], grid: NDArray[np.float64]) -> None: ...
def cast_shadows(depth: NDArray[np.float32], disparity: float) -> None: ...
def digitise(
    depth: NDArray[np.float32],
    noise: NDArray[np.float32],
    nearest: float,
    farthest: float,
    out: NDArray[np.uint16],
) -> None: ...
