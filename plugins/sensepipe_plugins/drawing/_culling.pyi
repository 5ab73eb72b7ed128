import numpy as np
from numpy.typing import NDArray

from sensepipe.geometry import Floats

_Rows = NDArray[np.float32]

SIZINGS: tuple[int, int, int]
INSTANCE_FLOATS: int
DRAWN_FLOATS: int

def select(instances: _Rows, bounds: Floats, planes: _Rows, eye: _Rows) -> tuple[_Rows, _Rows]: ...
def extent(instances: _Rows, bounds: Floats, axes: _Rows) -> Floats: ...
