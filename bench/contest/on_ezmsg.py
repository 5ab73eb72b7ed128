"""The contest's nodes, on ezmsg, each in its own process. The argument is their wiring."""

import json
import sys

import ezmsg.core as ez
import numpy as np
from ezmsg.util.rate import Rate

from job import JOB, Reader, Stamper, new_block


class Sender(ez.Unit):
    OUT = ez.OutputStream(np.ndarray)

    @ez.publisher(OUT)
    async def send(self):
        block, stamper, rate = new_block(), Stamper(), Rate(JOB.rate)
        while True:
            stamper.stamp(block)
            yield self.OUT, block
            await rate.sleep()


class Relay(ez.Unit):
    IN, OUT = ez.InputStream(np.ndarray), ez.OutputStream(np.ndarray)

    @ez.subscriber(IN)
    @ez.publisher(OUT)
    async def relay(self, block):
        yield self.OUT, block


class Receiver(ez.Unit):
    IN = ez.InputStream(np.ndarray)

    async def initialize(self) -> None:
        self.reader = Reader()

    @ez.subscriber(IN)
    async def receive(self, block) -> None:
        self.reader.read(block)


if __name__ == "__main__":
    wiring = json.loads(sys.argv[1])
    units = {name: globals()[role]() for name, role, _ in wiring}
    wires = [(units[source].OUT, units[name].IN) for name, _, source in wiring if source]
    ez.run(units, connections=wires, process_components=list(units.values()))
