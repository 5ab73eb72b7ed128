"""The least that a hop can cost in Python: one copy and one eventfd, with no framework."""

import itertools
import mmap
import os
import time

import numpy as np

from job import JOB, Reader, Stamper, new_block

shared = np.frombuffer(mmap.mmap(-1, 2 * JOB.size), np.uint8).reshape(2, -1)
wakeup, received = os.eventfd(0), 0
if not os.fork():
    reader = Reader()
    while True:
        received += os.eventfd_read(wakeup)
        reader.read(shared[received % 2])
block, stamper, began = new_block(), Stamper(), time.monotonic()
for tick in itertools.count(1):
    time.sleep(max(0, (due := began + tick / JOB.rate) - time.monotonic()))
    stamper.stamp(block, due)
    shared[tick % 2] = block
    os.eventfd_write(wakeup, 1)
