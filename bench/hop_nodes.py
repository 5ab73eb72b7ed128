"""The two ends of the hop benchmark, as sensepipe nodes."""

import json
import time

import numpy as np
from numpy.typing import NDArray

from sensepipe import In, Message, Out, OutputPath, Sink, Source


class Block(Message):
    data: NDArray[np.uint8]


class Sender(Source):
    block: Out[Block]
    size: int

    def start(self) -> None:
        self._data = np.ones(self.size, np.uint8)
        self._stamp = self._data[:8].view(np.int64)

    def step(self) -> None:
        self._stamp[0] = time.perf_counter_ns()
        self.block.send(Block(data=self._data))


class Receiver(Sink):
    block: In[Block]
    results: OutputPath

    def start(self) -> None:
        self._hops: list[int] = []

    def step(self) -> None:
        block = self.block.latest()
        arrived = time.perf_counter_ns()
        if block and block.data[-1] == 1:
            self._hops.append(arrived - int(block.data[:8].view(np.int64)[0]))

    def stop(self) -> None:
        self.results.write_text(json.dumps(self._hops))
