"""The reading end of a ring, as an input port."""

from sensepipe.channels._ring import DEPTH
from sensepipe.errors import BadMessage

from libc.math cimport NAN, isnan
from libc.stdint cimport uint64_t

SKIPPED, LOST = 0, 1


cdef class Tally:
    """Counts what passes one link. The first of a port's remembers the last time read on any."""

    cdef object add_age, counters, now
    cdef Tally first
    cdef double time

    def __init__(self, add_age, counters, now, Tally first=None):
        self.add_age = add_age
        self.counters = counters
        self.now = now
        self.first = first
        self.time = NAN

    def last_time(self):
        return self.now() if isnan(self.time) else self.time


cdef class Inlet:
    """`decode` turns bytes into a message; `stamp`, if given, adds their envelope to it."""

    cdef readonly str source
    cdef object ring, read, decode, stamp, message
    cdef Tally tally
    cdef uint64_t sequence

    def __init__(self, source, ring, decode, stamp, Tally tally not None):
        self.source = source
        self.ring, self.read = ring, ring.read
        self.decode = decode
        self.stamp = stamp
        self.tally = tally

    cpdef latest(self):
        self.fresh()
        return self.message

    cpdef fresh(self):
        cdef uint64_t tried = self.sequence, head = self.ring.head, cursor
        while head != tried:  # again only if the writer overtook this read
            parcel = self.read(head)
            if parcel is not None:
                cursor = self.ring.cursor
                if head > cursor + 1:
                    self.tally.counters[SKIPPED] += head - cursor - 1
                return self.take(head, parcel)
            tried, head = head, self.ring.head
        return None

    def at(self, double time):
        newest = self.latest()
        if newest is None or not time < newest.time:
            return newest
        cdef uint64_t sequence = self.sequence
        while (earlier := self.ring.time_of(sequence - 1)) is not None and earlier > time:
            sequence -= 1
        after, before = self.peek(sequence) or newest, self.peek(sequence - 1)
        if before is None:
            return after
        return before.toward(after, (time - before.time) / (after.time - before.time))

    def __iter__(self):
        head = self.ring.head
        while (sequence := self.ring.cursor + 1) <= head:
            parcel = self.read(sequence)
            if parcel is not None:
                yield self.take(sequence, parcel)
            else:
                self.ring.cursor = max(sequence, head - DEPTH)
                self.tally.counters[LOST] += self.ring.cursor - sequence + 1

    def want(self, bint wanted):
        if wanted and not self.ring.keeps_backlog(self.ring.index):
            self.ring.cursor = self.ring.head
        self.ring.keep_backlog(self.ring.index, wanted)

    cdef peek(self, uint64_t sequence):
        parcel = self.read(sequence)
        return None if parcel is None else self.open(sequence, parcel)

    cdef take(self, uint64_t sequence, tuple parcel):
        self.ring.cursor = sequence
        self.message, self.sequence = self.open(sequence, parcel), sequence
        cdef double time = parcel[0]
        cdef Tally first = self.tally if self.tally.first is None else self.tally.first
        first.time = time
        self.tally.add_age(<double>self.tally.now() - time)
        return self.message

    cdef open(self, uint64_t sequence, tuple parcel):
        time, sent, data = parcel
        try:
            message = self.decode(data)
        except BadMessage as error:
            raise BadMessage(f"{self.source} sent what is {error}") from None
        if self.stamp is None:
            return message
        return self.stamp(message, time=time, sent=sent, sequence=sequence)
