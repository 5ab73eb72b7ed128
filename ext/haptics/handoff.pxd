# cython: cdivision=True
# What other modules may use of handoff.pyx.

from libc.stdint cimport int64_t

from sensepipe_platform cimport load_pointer, store


cdef struct Snapshot:
    int64_t serial
    void* items
    int count


cdef struct Handoff:
    void* published  # a Snapshot. Its store releases the snapshot to the tick
    int64_t acknowledged  # a serial. Its store releases the older ones to Python


cdef class Publisher:
    cdef Handoff* handoff
    cdef object owners
    cdef int64_t serial

    cdef publish(self, void* items, int count, list owner)


cdef inline const Snapshot* newest(Handoff* handoff) noexcept nogil:
    """NULL if there is nothing new."""
    cdef const Snapshot* snapshot = <Snapshot*>load_pointer(&handoff.published)
    return snapshot if snapshot and snapshot.serial != handoff.acknowledged else NULL


cdef inline void acknowledge(Handoff* handoff, const Snapshot* snapshot) noexcept nogil:
    store(&handoff.acknowledged, snapshot.serial)
