"""An output whose node and fallback send different types, and so whose ring carries `Raw`."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from sensepipe.channels._outlet import Outlet
from sensepipe.channels._ring import Writer
from sensepipe.channels.raw import pack
from sensepipe.errors import BadMessage
from sensepipe.messages.raw import Raw
from sensepipe.records import Message


class PackingOutlet(Outlet):
    """Sends each message with its schema, at the cost of one more copy."""

    def __init__(
        self,
        name: str,
        message: type[Message],
        writer: Writer,
        now: Callable[[], float],
        default_time: Callable[[], float],
    ) -> None:
        super().__init__(name, Raw, writer, now, default_time)
        self._name, self._message, self._default_time = name, message, default_time

    def send(self, message: Message) -> None:
        if not isinstance(message, self._message):
            wanted, given = self._message.__name__, type(message).__name__
            raise BadMessage(f"{self._name} sends a {wanted}, but was given a {given}")
        if math.isnan(message.time):
            message = message.replace(time=self._default_time())
        super().send(pack(message))

    def empty(self, shape: int | tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
        return np.empty(shape, dtype)
