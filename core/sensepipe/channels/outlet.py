"""The sending end of a ring, as an `Out` port."""

import math
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from sensepipe.channels._ring import SMALL_BYTES, Lease, Writer
from sensepipe.channels.layout import Decoder, Encoder, refuse_oversize
from sensepipe.errors import BadMessage
from sensepipe.ports import M, Out


class Outlet(Out[M]):
    """`default_time` is for messages that have none, and `now` stamps their sending."""

    def __init__(
        self,
        name: str,
        message: type[M],
        writer: Writer,
        now: Callable[[], float],
        default_time: Callable[[], float],
    ) -> None:
        self._name = name
        self._message = message
        self._writer = writer
        self._now = now
        self._default_time = default_time
        self._encoder = Encoder()
        self._one_sender = threading.Lock()
        self._lease: Lease | None = None
        self._lent: NDArray[Any] | None = None
        self._proven = False

    def send(self, message: M) -> None:
        if not isinstance(message, self._message):
            wanted, given = self._message.__name__, type(message).__name__
            raise BadMessage(f"{self._name} sends a {wanted}, but was given a {given}")
        if message.time != message.time:
            message = message.replace(time=self._default_time())
        with self._one_sender:
            if not self._proven:
                self._prove(message)
            parts = self._encoder.encode(message, self._lent)
            if self._lent is not None and self._encoder.used_in_place:
                self._lent.flags.writeable = False
                self._writer.write(parts, message.time, self._now(), self._lease)
                self._lent = self._lease = None
            else:
                self._writer.write(parts, message.time, self._now())

    def empty(self, shape: int | tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
        size = math.prod(shape if isinstance(shape, tuple) else (shape,)) * np.dtype(dtype).itemsize
        refuse_oversize(size)
        with self._one_sender:
            self._lent = None
            self._lease = self._writer.borrow(size) if size > SMALL_BYTES else None
            if self._lease is None:
                return np.empty(shape, dtype)
            self._lent = np.ndarray(shape, dtype, self._lease)
            return self._lent

    def _prove(self, message: M) -> None:
        """Read the first message back, so that a wrong field fails at the line that sent it.

        Readers check every message anyway, and name its sender.
        """
        Decoder(self._message).decode(b"".join(self._encoder.encode(message)))
        self._proven = True
