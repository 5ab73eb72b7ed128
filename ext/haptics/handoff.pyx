# cython: cdivision=True
"""How Python hands data to the tick, with neither waiting for the other: read-copy-update (RCU).

Python publishes a snapshot with one store, and never touches it again. The tick takes the newest,
and acknowledges it once it has finished with the one before. Python frees only those that are
older than the one acknowledged.
"""

from collections import deque

from sensepipe_platform cimport load, store_pointer
from sensepipe_plugins.haptics._memory cimport allocate


cdef class Publisher:
    """Python's side of the `Handoff` at an address."""

    def __init__(self, size_t handoff):
        self.handoff, self.owners = <Handoff*>handoff, deque()

    cdef publish(self, void* items, int count, list owner):
        """`owner` keeps the items alive, with whatever they point to."""
        cdef Snapshot* snapshot = <Snapshot*>allocate(owner, sizeof(Snapshot))
        self.serial += 1
        snapshot[0] = Snapshot(self.serial, items, count)
        self.owners.append((self.serial, owner))
        store_pointer(&self.handoff.published, snapshot)
        while self.owners[0][0] < load(&self.handoff.acknowledged):
            self.owners.popleft()
