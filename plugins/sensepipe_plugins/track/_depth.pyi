import numpy as np
from numpy.typing import NDArray

from sensepipe import DepthFrame

OUT_OF_VIEW: int
UNKNOWN: int
FULL_SCALE: int

class DepthPicture:
    def __init__(self, frame: DepthFrame) -> None: ...
    @property
    def width(self) -> int: ...
    def head_candidates(self, most: int, half: int = -1) -> NDArray[np.float64]: ...
    def nearest_surface(
        self, u: float, v: float, z: float, reach: float
    ) -> tuple[float, float, float] | None: ...
    def patches(
        self,
        spots: NDArray[np.float64],
        shape: tuple[int, int],
        cell: float,
        anchor: int,
        relief: float,
    ) -> NDArray[np.int8]: ...
