import numpy as np
from numpy.typing import NDArray

WORDS: int

def bucket_seconds(bucket: int) -> float: ...

class Histogram:
    def __init__(self, words: NDArray[np.uint64]) -> None: ...
    def add(self, seconds: float) -> None: ...
