"""The two ends of the hop benchmark, as sensepipe nodes."""

import time

import numpy as np
from numpy.typing import NDArray

from common import Meter
from sensepipe import In, Message, Out, Sink, Source


class Block(Message):
    data: NDArray[np.uint8]


class Sender(Source):
    block: Out[Block]
    size: int

    def start(self) -> None:
        self._data = np.ones(self.size, np.uint8)
        self._stamp = self._data[:8].view(np.int64)
        self._meter = Meter()

    def step(self) -> None:
        self._stamp[0] = time.perf_counter_ns()
        self.block.send(Block(data=self._data))
        self._meter.note(0)

    def stop(self) -> None:
        self._meter.print()


class Receiver(Sink):
    block: In[Block]

    def start(self) -> None:
        self._meter = Meter()

    def step(self) -> None:
        block = self.block.latest()
        arrived = time.perf_counter_ns()
        if block and block.data[-1] == 1:
            self._meter.note(arrived - int(block.data[:8].view(np.int64)[0]))

    def stop(self) -> None:
        self._meter.print()
