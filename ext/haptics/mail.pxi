# How Python hands a list to the tick, with neither waiting for the other.
#
# Python posts a parcel with one store, and never touches it again. The tick collects the newest,
# and signs for it once it has finished with the one before. Python frees only those that are
# older than the one signed for.

from collections import deque

include "atomics.pxi"


cdef struct Parcel:
    long serial
    void* items
    int count


cdef struct Mailbox:
    long posted  # the address of a Parcel
    long signed_for  # a serial


cdef inline const Parcel* collect(Mailbox* box) noexcept nogil:
    """NULL if there is nothing new."""
    cdef const Parcel* parcel = <Parcel*>load(&box.posted)
    return parcel if parcel and parcel.serial != box.signed_for else NULL


cdef inline void sign_for(Mailbox* box, const Parcel* parcel) noexcept nogil:
    store(&box.signed_for, parcel.serial)


cdef class Wrapping:
    """Owns a parcel's memory, and keeps alive the `contents` that its items point into."""

    cdef Parcel parcel
    cdef bytearray memory
    cdef object contents

    def __init__(self, list contents, size_t item_size):
        self.contents, self.memory = contents, bytearray(item_size * len(contents))
        self.parcel = Parcel(0, <char*>self.memory, len(contents))


cdef class Sender:
    cdef Mailbox* box
    cdef object posted
    cdef long serial

    def __init__(self, size_t box):
        self.box, self.posted = <Mailbox*>box, deque()

    cdef post(self, Wrapping wrapping):
        self.serial += 1
        wrapping.parcel.serial = self.serial
        self.posted.append(wrapping)
        store(&self.box.posted, <long>&wrapping.parcel)
        while (<Wrapping>self.posted[0]).parcel.serial < load(&self.box.signed_for):
            self.posted.popleft()
