import numpy as np
from numpy.typing import NDArray

def windows(pictures: NDArray[np.float32], size: int, stride: int) -> NDArray[np.float32]: ...
