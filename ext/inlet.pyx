"""The reading end of a ring, as an input port."""

from sensepipe.channels._ring import DEPTH
from sensepipe.errors import BadMessage

from cpython.pythread cimport PyThread_get_thread_ident
from libc.math cimport NAN, isnan
from libc.stdint cimport int64_t, uint64_t

SKIPPED, LOST = 0, 1


cdef class EdgeMetrics:
    """Counts what passes one link. An age is since it was measured, and a wait since sent."""

    cdef object add_age, add_wait, counters, now

    def __init__(self, add_age, counters, now, add_wait=None):
        self.add_age, self.add_wait = add_age, add_wait
        self.counters = counters
        self.now = now


cdef class InheritedTime:
    """The time for a message that is sent without one: that of what this step has read."""

    cdef object now
    cdef double time
    cdef int64_t thread
    cdef bint counts_rereads

    def __init__(self, now):
        self.now, self.time = now, NAN

    def begin_step(self, bint is_timed):
        """A step that the node asked for is not about a message that it merely reads again."""
        self.time, self.counts_rereads = NAN, not is_timed

    def get(self):
        is_own = not isnan(self.time) and self.thread == PyThread_get_thread_ident()
        return self.time if is_own else self.now()

    cdef void note(self, double time) noexcept:
        self.time, self.thread = time, PyThread_get_thread_ident()


cdef class Inlet:
    """`decode` turns bytes into a message; `stamp`, if given, adds their envelope to it."""

    cdef readonly str source
    cdef public InheritedTime inherited_time
    cdef public object is_sender_hung
    cdef object ring, read, decode, stamp, message
    cdef EdgeMetrics metrics
    cdef uint64_t sequence, sequence_before

    def __init__(self, source, ring, decode, stamp, EdgeMetrics metrics not None):
        self.source = source
        self.ring, self.read = ring, ring.read
        self.decode = decode
        self.stamp = stamp
        self.metrics = metrics

    @property
    def withdrawn(self):
        is_hung = self.is_sender_hung is not None and self.is_sender_hung()
        return self.ring.withdrawn or (is_hung and self.ring.head > 0)

    cpdef latest(self):
        if self.fresh() is None and self.message is not None and self.counts_rereads():
            self.inherited_time.note(self.message.time)
        return self.message

    cpdef fresh(self):
        cdef uint64_t tried = self.sequence, head = self.ring.head, cursor
        while head != tried:  # again only if the writer overtook this read
            entry = self.read(head)
            if entry is not None:
                cursor = self.ring.cursor
                if head > cursor + 1:
                    self.metrics.counters[SKIPPED] += head - cursor - 1
                return self.take(head, entry)
            tried, head = head, self.ring.head
        return None

    def at(self, double time):
        self.ring.look_back()
        message = self.latest()
        if message is not None and time < message.time:
            message = self.interpolate(time)
            if self.counts_rereads():
                self.inherited_time.note(message.time)
        return message

    @property
    def sent_so_far(self):
        return self.ring.head

    def skipped(self, uint64_t most):
        """What the last read passed over, from the oldest, as far as it is still kept."""
        cdef uint64_t first = self.sequence - min(most, self.sequence - self.sequence_before - 1)
        self.ring.look_back()
        kept = [self.peek(sequence) for sequence in range(first, self.sequence)]
        return [message for message in kept if message is not None]

    def __iter__(self):
        head = self.ring.head
        while (sequence := self.ring.cursor + 1) <= head:
            entry = self.read(sequence)
            if entry is not None:
                yield self.take(sequence, entry)
            else:
                self.ring.cursor = max(sequence, head - DEPTH)
                self.metrics.counters[LOST] += self.ring.cursor - sequence + 1

    def want(self, bint wanted):
        if wanted and not self.ring.keeps_backlog(self.ring.index):
            self.ring.cursor = self.ring.head
        self.ring.keep_backlog(self.ring.index, wanted)

    cdef bint counts_rereads(self) noexcept:
        return self.inherited_time is not None and self.inherited_time.counts_rereads

    cdef interpolate(self, double time):
        """The state at a time before the newest, or else the oldest that is still kept."""
        cdef uint64_t sequence = self.sequence
        while (earlier := self.ring.time_of(sequence - 1)) is not None and earlier > time:
            sequence -= 1
        before, after = self.peek(sequence - 1), None
        while sequence < self.sequence and (after := self.peek(sequence)) is None:
            sequence += 1
        if after is None:
            after = self.message
        if before is None:
            return after
        return before.toward(after, (time - before.time) / (after.time - before.time))

    cdef peek(self, uint64_t sequence):
        entry = self.read(sequence)
        return None if entry is None else self.open(sequence, entry)

    cdef take(self, uint64_t sequence, tuple entry):
        self.ring.cursor, self.sequence_before = sequence, self.sequence
        self.message, self.sequence = self.open(sequence, entry), sequence
        cdef double time = entry[0]
        if self.inherited_time is not None:
            self.inherited_time.note(time)
        cdef double now = self.metrics.now()
        self.metrics.add_age(now - time)
        if self.metrics.add_wait is not None:
            self.metrics.add_wait(now - <double>entry[1])
        return self.message

    cdef open(self, uint64_t sequence, tuple entry):
        time, sent, data = entry
        try:
            message = self.decode(data)
        except BadMessage as error:
            raise BadMessage(f"{self.source} sent what is {error}") from None
        if self.stamp is None:
            return message
        return self.stamp(message, time=time, sent=sent, sequence=sequence)
