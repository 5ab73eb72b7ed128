import numpy as np
from numpy.typing import NDArray

from sensepipe import Intrinsics

class Background:
    cell: int
    depths: NDArray[np.float32]
    margins: NDArray[np.float32]
    def __init__(self, shape: tuple[int, ...], scale: float, cell: int, step: float) -> None: ...
    def learn(
        self, depth: NDArray[np.uint16], held: NDArray[np.bool_], first: int, step: int
    ) -> None: ...
    def absorb(self, depth: NDArray[np.uint16], cells: NDArray[np.bool_]) -> None: ...
    def foreground(
        self, depth: NDArray[np.uint16]
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]: ...

class FingertipFinder:
    def __init__(self, background: Background, lens: Intrinsics, stride: int) -> None: ...
    def find(self, depth: NDArray[np.uint16]) -> NDArray[np.float64]: ...

def label(depth: NDArray[np.float32], step: float) -> tuple[NDArray[np.int32], int]: ...
def outlines(
    labels: NDArray[np.int32],
    count: int,
    rise: NDArray[np.float32],
    cliff: NDArray[np.float32],
    seen: NDArray[np.bool_],
) -> tuple[NDArray[np.int32], NDArray[np.int32]]: ...
def splat(
    depth: NDArray[np.float32], to_grid: NDArray[np.float64], shape: tuple[int, int], stride: int
) -> NDArray[np.float32]: ...
def relax(heights: NDArray[np.float32], holes: NDArray[np.bool_], sweeps: int) -> None: ...
