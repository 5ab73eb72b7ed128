"""The contest's nodes, on sensepipe."""

import time

import numpy as np
from numpy.typing import NDArray

from job import JOB, Reader, Stamper, new_block
from sensepipe import Filter, In, Message, Out, Sink, Source


class Block(Message):
    data: NDArray[np.uint8]


class Sender(Source):
    block: Out[Block]
    rate = JOB.rate

    def start(self) -> None:
        self._data, self._stamper = new_block(), Stamper()

    def step(self) -> None:
        due = time.monotonic() - self.now % (1 / JOB.rate)
        if JOB.in_place:
            self._data = self.block.empty(JOB.size, np.uint8)
            self._data.fill(1)
        self._stamper.stamp(self._data, due)
        self.block.send(Block(data=self._data))


class Relay(Filter):
    block: In[Block]
    passed: Out[Block]

    def step(self) -> None:
        if block := self.block.fresh():
            self.passed.send(block)


class Receiver(Sink):
    block: In[Block]

    def start(self) -> None:
        self._reader = Reader()

    def step(self) -> None:
        if block := self.block.fresh():
            self._reader.read(block.data)
