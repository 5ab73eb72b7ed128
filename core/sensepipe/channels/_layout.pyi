from typing import Any, Generic, TypeVar

from numpy.typing import NDArray

M = TypeVar("M")

def refuse_oversize(size: int) -> None: ...

class Encoder:
    used_in_place: bool
    def encode(self, message: object, in_place: NDArray[Any] | None = None) -> list[Any]: ...

class Decoder(Generic[M]):
    def __init__(self, message: type[M]) -> None: ...
    def decode(self, data: Any) -> M: ...
