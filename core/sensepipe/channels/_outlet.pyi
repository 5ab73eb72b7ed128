from collections.abc import Callable
from typing import Any

from numpy.typing import DTypeLike, NDArray

from sensepipe.channels._ring import Writer
from sensepipe.records import Message

class Outlet:
    def __init__(
        self,
        name: str,
        message_type: type[Message],
        writer: Writer,
        now: Callable[[], float],
        default_time: Callable[[], float],
    ) -> None: ...
    @property
    def wanted(self) -> bool: ...
    @property
    def relayed(self) -> object: ...
    def relay(self, source: object) -> None: ...
    def pass_on_withdrawal(self) -> None: ...
    def send(self, message: Message) -> None: ...
    def empty(self, shape: int | tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]: ...
