# cython: boundscheck=False, wraparound=False, cdivision=True
"""The far ends of a ring and of a mixer, on threads that never take the GIL.

The thread sanitizer takes each pass of the GIL for an ordering, and knows memory by its address.
So it can find a race only if one end has no GIL, and both ends use one mapping.
"""

include "ring.pyx"

from libc.stdint cimport uint32_t, uintptr_t
from libc.string cimport memcmp

cdef extern from * nogil:
    """
    void AnnotateIgnoreReadsBegin(const char*, int);
    void AnnotateIgnoreReadsEnd(const char*, int);
    void AnnotateIgnoreSyncBegin(const char*, int);
    """
    void AnnotateIgnoreReadsBegin(const char* file, int line)
    void AnnotateIgnoreReadsEnd(const char* file, int line)
    void AnnotateIgnoreSyncBegin(const char* file, int line)

ctypedef void (*DataCallback)(void*, float*, void*, uint32_t) noexcept nogil

cdef double PAUSE = 2e-5


cdef class ReadingThread(Reader):
    """Reads as `Reader.read` does. Each word of a message must be its sequence number.

    With no `lags` it takes every message. With them, it takes those so far behind the newest, in
    turn, so that the writer comes round on it. If `unordered`, the sanitizer sees no acquire.
    """

    cdef Writer writer
    cdef const uint64_t[:] lags
    cdef bint is_lapped, is_unordered
    cdef native.Thread thread
    cdef uint64_t stopping
    cdef char copy[SMALL]
    cdef readonly uint64_t small, large, gone, wrong

    def __init__(self, memory, int index, Writer writer, lags=None, bint unordered=False):
        super().__init__(memory, index)
        self.writer, self.shared, self.arena = writer, writer.shared, writer.arena
        self.lags, self.is_lapped, self.is_unordered = lags, lags is not None, unordered

    def __enter__(self):
        native.thread_start(&self.thread, run_reader, <void*>self)
        return self

    def __exit__(self, *_):
        store(&self.stopping, True)
        native.thread_join(&self.thread)

    @property
    def taken(self):
        return load(&self.shared.cursors[self.index])

    cdef void run(self) noexcept nogil:
        cdef uint64_t head, taken = 0, turn = 0
        if self.is_unordered:
            AnnotateIgnoreSyncBegin("", 0)
        while not load(&self.stopping):
            if (head := load(&self.shared.head)) == taken:
                native.sleep_until(native.monotonic() + PAUSE)
                continue
            if self.is_lapped:
                taken, turn = head, turn + 1
                self.check(head - min(head - 1, self.lags[turn % self.lags.shape[0]]))
            else:
                taken += 1
                self.check(taken)
            store(&self.shared.cursors[self.index], taken)

    cdef void check(self, uint64_t sequence) noexcept nogil:
        cdef Entry entry
        cdef View* extent
        if not self.copied(sequence, &entry):
            self.gone += 1
        elif entry.slot == IN_ARENA:
            self.small += 1
            self.wrong += not is_message(self.copy, &entry, sequence)
        elif self.pin(&entry):
            self.large += 1
            extent = &self.writer.extents[entry.slot]
            self.wrong += extent.offset != HEAP_START + self.shared.slots[entry.slot].offset
            self.wrong += not is_message(extent.address, &entry, sequence)
            self.release(entry.slot)
        else:
            self.gone += 1

    cdef bint copied(self, uint64_t sequence, Entry* entry) noexcept nogil:
        """A seqlock's copy races by design with a writer that has come round, and is then dropped.

        So only these two copies are hidden, and only from a reader that is lapped. What they
        accept is still checked word for word.
        """
        if self.is_lapped:
            AnnotateIgnoreReadsBegin("", 0)
        cdef bint is_whole = self.describe(sequence, entry)
        if is_whole and entry.slot == IN_ARENA:
            is_whole = self.copy_small(entry, self.copy)
        if self.is_lapped:
            AnnotateIgnoreReadsEnd("", 0)
        return is_whole


cdef void run_reader(void* reader) noexcept nogil:
    (<ReadingThread>reader).run()


cdef bint is_message(const char* data, Entry* entry, uint64_t sequence) noexcept nogil:
    if entry.time != sequence or memcmp(data, &sequence, 8):
        return False
    return not memcmp(data, data + 8, entry.size - 8)


cdef class SoundCard:
    """Calls a mixer's callback as a device does. The callback's offset must be 0."""

    cdef DataCallback callback
    cdef uintptr_t mixer
    cdef native.Thread thread
    cdef uint64_t stopping

    def __init__(self, uintptr_t callback, uintptr_t mixer):
        self.callback, self.mixer = <DataCallback>callback, mixer

    def __enter__(self):
        native.thread_start(&self.thread, run_card, <void*>self)
        return self

    def __exit__(self, *_):
        store(&self.stopping, True)
        native.thread_join(&self.thread)

    cdef void run(self) noexcept nogil:
        cdef float out[2 * 100]
        while not load(&self.stopping):
            self.callback(&self.mixer, out, NULL, 100)
            native.sleep_until(native.monotonic() + PAUSE)


cdef void run_card(void* card) noexcept nogil:
    (<SoundCard>card).run()
