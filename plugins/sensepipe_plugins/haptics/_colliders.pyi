from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

COLLIDER: np.dtype[np.void]

class ColliderSet:
    def __init__(
        self,
        rows: NDArray[np.void],
        owners: Sequence[object],
        path: tuple[int, ...],
        previous: ColliderSet | None = None,
    ) -> None: ...
    @property
    def address(self) -> int: ...
