# cython: boundscheck=False, wraparound=False, cdivision=True
"""One writer, many readers, and nobody waits: a ring of byte strings in shared memory.

The protocol
------------
A ring is one sparse file. Its `log` describes the last LOG_LENGTH messages. The writer fills
entry `head + 1`, then publishes it with one store to `head`. A writer killed before that store
has published nothing, and its successor writes the same entry again.

Small messages lie in the circular `arena`, and are copied out. Neither the log nor the arena
is locked: a reader copies first, then checks that the writer has not come round meanwhile.

Large messages lie in slots, and are read where they lie. A slot's state is one word: a
generation above a pin bit for each reader. A reader sets its bit only while the generation is
the one in the entry; the writer takes a slot by raising the generation, only while no bit is
set. Both are a compare-and-swap on that word, so exactly one of them wins. A reader that holds
SHARE slots gets copies, which bounds the pins, so SLOTS always leaves the writer a free one.
The bits of a dead reader are cleared by whoever reaps it.

A slot that nobody pins is still kept while it holds the newest message, one that a queue has
yet to read, or recent history for a reader of state. The pages of a slot that has lain unused
go back to the system.
"""

import os
import threading

from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_FillInfo, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.exc cimport PyErr_SetFromErrno
from libc.stdint cimport UINT64_MAX, int64_t, uint64_t
from libc.string cimport memcpy
from posix.mman cimport (
    MADV_REMOVE, MAP_FAILED, MAP_SHARED, PROT_READ, PROT_WRITE, madvise, mmap, munmap
)
from posix.unistd cimport close, write

cdef extern from *:
    """
    #define load(p) __atomic_load_n(p, __ATOMIC_ACQUIRE)
    #define store(p, v) __atomic_store_n(p, v, __ATOMIC_RELEASE)
    #define swap(p, old, new) __sync_bool_compare_and_swap(p, old, new)
    #define set_bits(p, bits) __atomic_fetch_or(p, bits, __ATOMIC_RELEASE)
    #define clear_bits(p, bits) __atomic_fetch_and(p, ~(bits), __ATOMIC_RELEASE)
    #define fence_acquire() __atomic_thread_fence(__ATOMIC_ACQUIRE)
    #define fence_release() __atomic_thread_fence(__ATOMIC_RELEASE)
    """
    uint64_t load(uint64_t*) nogil
    void store(uint64_t*, uint64_t) nogil
    bint swap(uint64_t*, uint64_t, uint64_t) nogil
    void set_bits(uint64_t*, uint64_t) nogil
    void clear_bits(uint64_t*, uint64_t) nogil
    void fence_acquire() nogil
    void fence_release() nogil

cdef enum:
    READERS = 32
    LOG_LENGTH = 8192
    SMALL = 16384  # bytes: the longest message that goes in the arena
    ARENA = 4194304
    SLOT_BYTES = 134217728
    SHARE = 4  # slots that one reader, or the writer, may hold
    BACKLOG = 64  # large messages kept for a queue that is behind...
    BACKLOG_BYTES = 536870912  # ...if they fit in this
    RECENT_BYTES = 33554432  # the same for history, until a reader has looked back
    PAGE = 65536  # a multiple of every system's
    SLOTS = 230  # READERS * (SHARE + 1 being copied) + SHARE + BACKLOG + 2
    IN_ARENA = -1

cdef uint64_t GENERATION = <uint64_t>1 << READERS
cdef uint64_t PINS = GENERATION - 1

MAX_READERS = READERS
MAX_MESSAGE_BYTES = SLOT_BYTES
SMALL_BYTES = SMALL
DEPTH = LOG_LENGTH - 1


cdef struct Entry:
    double time
    double sent
    uint64_t size
    int64_t slot
    uint64_t mark  # the slot's generation, or how many bytes had passed through the arena

cdef struct Slot:
    uint64_t state
    uint64_t sequence
    uint64_t size
    uint64_t extent  # how much of it has been written since its pages were last given back
    uint64_t ordinal, bytes_before  # how many large messages came before this, and their bytes

cdef struct Wants:
    uint64_t first_unread  # by the queue that is furthest behind
    uint64_t history_bytes

cdef struct Shared:
    uint64_t head
    uint64_t arena_end  # grows for ever; the writer may be writing anywhere before it
    uint64_t slots_used
    uint64_t queues  # a bit for each reader that wants every message
    uint64_t large_count, large_bytes
    uint64_t withdrawn  # the messages up to this one no longer have their sender behind them
    uint64_t source_withdrawn  # for a relay: whether what it passes on is withdrawn
    uint64_t history_bytes[READERS]
    uint64_t cursors[READERS]
    Slot slots[SLOTS]
    Entry log[LOG_LENGTH]
    char arena[ARENA + SMALL]  # with room to overhang, so that no message is split


cdef inline uint64_t bit(int reader) noexcept nogil:
    return <uint64_t>1 << reader


cdef inline uint64_t slot_offset(int slot) noexcept nogil:
    return <uint64_t>(slot + 1) * SLOT_BYTES


def file_size():
    """How long a ring's file must be. Only the pages in use take memory."""
    return slot_offset(SLOTS)


cdef class Ring:
    """A view of the ring in the file `fd`, which starts as zeros."""

    cdef int fd
    cdef int protection
    cdef Shared* shared
    cdef char* mapped[SLOTS]
    cdef int holds[SLOTS]  # how many Leases keep each slot
    cdef int held

    def __cinit__(self):
        self.fd = -1

    def __init__(self, int fd):
        self.fd = os.dup(fd)
        self.protection = PROT_READ
        self.shared = <Shared*>self.map(0, sizeof(Shared), PROT_READ | PROT_WRITE)

    def __dealloc__(self):
        for slot in range(SLOTS):
            if self.mapped[slot] != NULL:
                munmap(self.mapped[slot], SLOT_BYTES)
        if self.shared != NULL:
            munmap(self.shared, sizeof(Shared))
        if self.fd >= 0:
            close(self.fd)

    @property
    def head(self):
        """The newest message's sequence number. The first is 1."""
        return load(&self.shared.head)

    def keep_backlog(self, int reader, bint wanted):
        """Say whether large messages that `reader` has not read are worth keeping."""
        if wanted:
            set_bits(&self.shared.queues, bit(reader))
        else:
            clear_bits(&self.shared.queues, bit(reader))

    def keeps_backlog(self, int reader):
        return load(&self.shared.queues) & bit(reader) != 0

    def is_wanted(self):
        return load(&self.shared.queues) != 0

    def keep_history(self, int reader, bint wanted):
        """Say whether `reader` may ask for large messages older than the newest."""
        self.shared.history_bytes[reader] = RECENT_BYTES if wanted else 0

    @property
    def withdrawn(self):
        cdef uint64_t head = load(&self.shared.head)
        if head == 0:
            return False
        return head <= load(&self.shared.withdrawn) or load(&self.shared.source_withdrawn) != 0

    def withdraw(self):
        """Mark what has been sent so far as no longer meant."""
        store(&self.shared.withdrawn, load(&self.shared.head))
        store(&self.shared.source_withdrawn, False)

    def set_withdrawn(self, bint withdrawn):
        """Mark, or unmark, all that has been sent and all that will be."""
        store(&self.shared.source_withdrawn, withdrawn)

    def unpin_all(self, int reader):
        """Free what a dead reader held."""
        for slot in range(SLOTS):
            clear_bits(&self.shared.slots[slot].state, bit(reader))

    cdef char* map(self, uint64_t offset, size_t size, int protection) except NULL nogil:
        cdef void* address = mmap(NULL, size, protection, MAP_SHARED, self.fd, offset)
        if address == MAP_FAILED:
            with gil:
                PyErr_SetFromErrno(OSError)
        return <char*>address

    cdef char* slot_data(self, int slot) except NULL nogil:
        if self.mapped[slot] == NULL:
            self.mapped[slot] = self.map(slot_offset(slot), SLOT_BYTES, self.protection)
        return self.mapped[slot]

    cdef void hold(self, int slot) noexcept nogil:
        self.held += self.holds[slot] == 0
        self.holds[slot] += 1

    cdef void release(self, int slot) noexcept nogil:
        self.holds[slot] -= 1
        self.held -= self.holds[slot] == 0


cdef class Lease:
    """The first bytes of a slot, as a buffer. The slot is not reused while this lives."""

    cdef Ring ring
    cdef int slot
    cdef Py_ssize_t size
    cdef bint readonly

    def __getbuffer__(self, Py_buffer* view, int flags):
        PyBuffer_FillInfo(view, self, self.ring.mapped[self.slot], self.size, self.readonly, flags)

    def __dealloc__(self):
        if self.ring is not None:
            self.ring.release(self.slot)


cdef Lease lease(Ring ring, int slot, Py_ssize_t size, bint readonly):
    """Take over a hold on `slot`."""
    cdef Lease made = Lease.__new__(Lease)
    made.ring, made.slot, made.size, made.readonly = ring, slot, size, readonly
    ring.slot_data(slot)
    return made


cdef class Writer(Ring):
    """The writing end. Each message adds one to each of the eventfds `bells`."""

    cdef int bells[READERS]
    cdef int bell_count
    cdef uint64_t trimmed_at  # large_count, at the last trim
    cdef readonly object turn  # for threads to take, as there may be only one writer

    def __init__(self, int fd, bells=()):
        super().__init__(fd)
        self.protection = PROT_READ | PROT_WRITE
        self.turn = threading.Lock()
        self.set_bells(bells)

    def set_bells(self, bells):
        if len(bells) > READERS:
            raise ValueError("more bells than a ring has readers")
        self.bell_count = 0
        for bell in bells:
            self.bells[self.bell_count] = bell
            self.bell_count += 1

    def forewarn(self):
        """Start waking the readers, for a message that is about to be written.

        Rousing an idle core takes longer than encoding a message, so the two may as well
        overlap. A reader that is up too soon finds nothing, and is rung again.
        """
        self.ring_bells()

    def borrow(self, Py_ssize_t size):
        """Lend the first `size` bytes of a future message, or None past the writer's share."""
        if not 0 <= size <= SLOT_BYTES:
            raise ValueError("too long for a ring")
        if self.held >= SHARE:
            return None
        cdef int slot = self.claim_slot(size)
        self.note_size(slot, size)
        self.hold(slot)
        return lease(self, slot, size, False)

    def write(self, list parts, double time, double sent, Lease start=None):
        """Publish the buffers `parts`, joined, after what was written into `start`."""
        cdef Entry entry = Entry(time, sent, 0, IN_ARENA, 0)
        cdef Py_ssize_t offset = 0 if start is None else start.size
        cdef Py_buffer view
        cdef char* data
        entry.size = offset
        for part in parts:
            PyObject_GetBuffer(part, &view, PyBUF_SIMPLE)
            entry.size += view.len
            PyBuffer_Release(&view)
        if entry.size > SLOT_BYTES:
            raise ValueError("too long for a ring")
        if start is not None:
            if start.ring is not self or start.readonly:
                raise ValueError("the lease is not one that this writer has yet to publish")
            start.readonly = True
            entry.slot = start.slot
        data = self.reserve(&entry)
        for part in parts:
            PyObject_GetBuffer(part, &view, PyBUF_SIMPLE)
            if view.len > SMALL:
                with nogil:
                    memcpy(data + offset, view.buf, view.len)
            else:
                memcpy(data + offset, view.buf, view.len)
            offset += view.len
            PyBuffer_Release(&view)
        self.publish(&entry)

    def trim(self):
        """Give back the pages that have been of no use since the last call. Any thread may."""
        cdef Wants wants
        cdef Slot* slot
        cdef char* data
        cdef uint64_t kept
        cdef int index
        for index in range(self.shared.slots_used):
            with self.turn:
                slot, wants = &self.shared.slots[index], self.wants()
                if self.holds[index]:
                    continue
                if slot.ordinal < self.trimmed_at and self.is_free(index, wants, 0):
                    self.take(index)
                kept = (slot.size + PAGE - 1) // PAGE * PAGE
                if slot.extent > 2 * kept:
                    data = self.slot_data(index)
                    with nogil:
                        madvise(data + kept, slot.extent - kept, MADV_REMOVE)
                    slot.extent = kept
        self.trimmed_at = self.shared.large_count

    cdef char* reserve(self, Entry* entry) except NULL nogil:
        """Find room for `entry.size` bytes, and note in the entry where."""
        if entry.slot == IN_ARENA and entry.size <= SMALL:
            entry.mark = self.shared.arena_end
            store(&self.shared.arena_end, entry.mark + entry.size)
            fence_release()  # pairs with the fence in copy_small
            return self.shared.arena + entry.mark % ARENA
        if entry.slot == IN_ARENA:
            entry.slot = self.claim_slot(entry.size)
        self.note_size(entry.slot, entry.size)
        entry.mark = load(&self.shared.slots[entry.slot].state) & ~PINS
        return self.slot_data(entry.slot)

    cdef void publish(self, Entry* entry) noexcept nogil:
        cdef uint64_t sequence = self.shared.head + 1
        cdef Slot* slot
        if entry.slot != IN_ARENA:
            slot = &self.shared.slots[entry.slot]
            slot.ordinal, slot.bytes_before = self.shared.large_count, self.shared.large_bytes
            self.shared.large_count += 1
            self.shared.large_bytes += entry.size
            slot.sequence = sequence
        fence_release()  # pairs with the fence in describe
        self.shared.log[sequence % LOG_LENGTH] = entry[0]
        store(&self.shared.head, sequence)  # pairs with every load of head
        self.ring_bells()

    cdef void ring_bells(self) noexcept nogil:
        cdef uint64_t one = 1
        cdef int index
        for index in range(self.bell_count):
            write(self.bells[index], &one, sizeof(one))

    cdef void note_size(self, int index, uint64_t size) noexcept nogil:
        cdef Slot* slot = &self.shared.slots[index]
        slot.size, slot.extent = size, max(slot.extent, size)

    cdef Wants wants(self) noexcept nogil:
        cdef Wants wants = Wants(UINT64_MAX, 0)
        cdef uint64_t queues = load(&self.shared.queues)
        cdef int reader
        for reader in range(READERS):
            wants.history_bytes = max(wants.history_bytes, self.shared.history_bytes[reader])
            if queues & bit(reader):
                wants.first_unread = min(wants.first_unread, load(&self.shared.cursors[reader]) + 1)
        return wants

    cdef bint is_free(self, int index, Wants wants, uint64_t next_size) noexcept nogil:
        cdef Slot* slot = &self.shared.slots[index]
        if self.holds[index] or load(&slot.state) & PINS:
            return False
        if not 0 < slot.sequence <= self.shared.head:
            return True
        if slot.sequence == self.shared.head:
            return False
        cdef uint64_t room = wants.history_bytes
        if slot.sequence >= wants.first_unread:
            room = BACKLOG_BYTES
        return (
            self.shared.large_count - slot.ordinal > BACKLOG
            or self.shared.large_bytes - slot.bytes_before + next_size > room
        )

    cdef bint take(self, int index) noexcept nogil:
        """Fails if a reader has just pinned the slot."""
        cdef Slot* slot = &self.shared.slots[index]
        cdef uint64_t state = load(&slot.state) & ~PINS
        if not swap(&slot.state, state, state + GENERATION):  # pairs with release
            return False
        slot.sequence = slot.size = 0
        return True

    cdef int claim_slot(self, uint64_t size) noexcept nogil:
        """Take the free slot that was used last, whose pages are the warmest."""
        cdef Slot* slots = self.shared.slots
        cdef Wants wants = self.wants()
        cdef int slot, best
        while True:
            best = -1
            for slot in range(self.shared.slots_used):
                if self.is_free(slot, wants, size):
                    if best < 0 or slots[slot].ordinal > slots[best].ordinal:
                        best = slot
            if best < 0 and self.shared.slots_used < SLOTS:
                best = self.shared.slots_used
                self.shared.slots_used += 1
            if best >= 0 and self.take(best):
                return best


cdef class Reader(Ring):
    """The reading end with number `index`, which only one process may use at a time."""

    cdef readonly int index
    cdef public uint64_t noticed

    def __init__(self, int fd, int index):
        if not 0 <= index < READERS:
            raise ValueError("no such reader")
        super().__init__(fd)
        self.index = index

    @property
    def cursor(self):
        """The last message taken. It is kept in the ring, so it outlives this reader."""
        return self.shared.cursors[self.index]

    @cursor.setter
    def cursor(self, uint64_t sequence):
        store(&self.shared.cursors[self.index], sequence)
        self.noticed = max(self.noticed, sequence)

    def notice(self):
        """When the newest message was sent, if it has been neither noticed nor taken."""
        cdef uint64_t head = load(&self.shared.head)
        if head <= self.noticed:
            return None
        self.noticed = head
        return self.shared.log[head % LOG_LENGTH].sent

    def look_back(self):
        """Have as much history kept as a queue may have backlog."""
        self.shared.history_bytes[self.index] = BACKLOG_BYTES

    def time_of(self, uint64_t sequence):
        """A message's time, without its bytes. None if it is gone."""
        cdef Entry entry
        return entry.time if self.describe(sequence, &entry) else None

    def read(self, uint64_t sequence):
        """A message as (time, sent, buffer). None if it is gone."""
        cdef Entry entry
        if not self.describe(sequence, &entry):
            return None
        if entry.slot == IN_ARENA:
            data = PyBytes_FromStringAndSize(NULL, entry.size)
            if not self.copy_small(&entry, PyBytes_AS_STRING(data)):
                return None
        else:
            if not self.pin(&entry):
                return None
            data = lease(self, entry.slot, entry.size, True)
            if self.held > SHARE:
                data = bytes(data)
        return entry.time, entry.sent, data

    cdef bint describe(self, uint64_t sequence, Entry* entry) noexcept nogil:
        if not 0 < sequence <= load(&self.shared.head):
            return False
        entry[0] = self.shared.log[sequence % LOG_LENGTH]
        fence_acquire()
        return load(&self.shared.head) + 1 - sequence < LOG_LENGTH

    cdef bint copy_small(self, Entry* entry, char* out) noexcept nogil:
        memcpy(out, self.shared.arena + entry.mark % ARENA, entry.size)
        fence_acquire()
        return load(&self.shared.arena_end) - entry.mark <= ARENA

    cdef bint pin(self, Entry* entry) noexcept nogil:
        cdef uint64_t* state = &self.shared.slots[entry.slot].state
        cdef uint64_t seen
        while True:
            seen = load(state)
            if seen & ~PINS != entry.mark:
                return False
            if swap(state, seen, seen | bit(self.index)):
                self.hold(entry.slot)
                return True

    cdef void release(self, int slot) noexcept nogil:
        Ring.release(self, slot)
        if self.holds[slot] == 0:
            clear_bits(&self.shared.slots[slot].state, bit(self.index))  # pairs with claim_slot
