# cython: boundscheck=False, wraparound=False, cdivision=True
"""One writer, many readers, and nobody waits: a ring of byte strings in shared memory.

The protocol
------------
A ring is one piece of shared memory. Its `log` describes the last LOG_LENGTH messages. The writer
fills entry `head + 1`, then publishes it with one store to `head`. A writer killed before that
store has published nothing, and its successor writes the same entry again.

Small messages lie in the circular `arena`, and are copied out. Neither the log nor the arena
is locked: as with a seqlock, a reader copies first, then checks that the writer has not come
round meanwhile.

Large messages lie in slots, and are read where they lie. A slot's state is one word: a
generation above a pin bit for each reader. A reader sets its bit only while the generation is
the one in the entry; the writer takes a slot by raising the generation, only while no bit is
set. Both are a compare-and-swap on that word, so exactly one of them wins. A reader that holds
SHARE slots gets copies, which bounds the pins, so SLOTS always leaves the writer a free one.
The bits of a dead reader are cleared by whoever reaps it.

A slot that nobody pins is still kept while it holds the newest message, one that a queue has
yet to read, or recent history for a reader of state.

Memory
------
The writer commits each page before it first writes there, so a ring takes memory in proportion
to its use. A slot's bytes lie in an extent of the heap that follows the arena. An extent's size
is a power of two, and it is aligned to that size, as in a buddy allocator: so no extent lies in
two blocks of SLOT_BYTES, and SLOTS such blocks always have room. The lowest free place is taken,
because Windows counts a page as committed for as long as the ring lasts. An extent moves only
while the writer has taken its slot. Each process maps only the extents that it uses, and `trim`
frees those that have lain unused.
"""

import threading

from sensepipe.platform import SharedMemory

cimport sensepipe_platform as native
from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_FillInfo, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.stdint cimport uint64_t
from libc.string cimport memcpy
from ring_layout cimport (
    ARENA, BACKLOG_BYTES, IN_ARENA, LOG_LENGTH, READERS, RECENT_BYTES, SHARE, SLOT_BYTES, SLOTS,
    SMALL, Entry, Retention, Shared, Slot, allocate_extent, bit, clear_bits, compare_exchange,
    is_retained, load, retention_of, round_up, set_bits, store
)
from sensepipe_platform cimport GRANULE, View, check, fence_acquire, fence_release, handle_t

cdef uint64_t GENERATION = <uint64_t>1 << READERS
cdef uint64_t PINS = GENERATION - 1

MAX_READERS = READERS
MAX_MESSAGE_BYTES = SLOT_BYTES
SMALL_BYTES = SMALL
DEPTH = LOG_LENGTH - 1

cdef uint64_t ARENA_START = round_up(sizeof(Shared), GRANULE)
# The arena has room to overhang, so that no message is split.
cdef uint64_t HEAP_START = ARENA_START + round_up(ARENA + SMALL, GRANULE)


def create(str label):
    """The shared memory of an empty ring."""
    return SharedMemory.create(label, ARENA_START, HEAP_START + <uint64_t>SLOTS * SLOT_BYTES)


cdef class Ring:
    """A view of the ring in `memory`, which `create` made."""

    cdef object memory  # keeps `handle` open
    cdef handle_t handle
    cdef bint writable
    cdef View front  # all that precedes the heap
    cdef Shared* shared
    cdef char* arena
    cdef View extents[SLOTS]
    cdef int holds[SLOTS]  # how many Leases keep each slot
    cdef int held

    def __init__(self, memory):
        self.memory, self.handle = memory, memory.handle.value
        check(native.view_map(&self.front, self.handle, 0, HEAP_START, True))
        self.shared, self.arena = <Shared*>self.front.address, self.front.address + ARENA_START

    def __dealloc__(self):
        for slot in range(SLOTS):
            native.view_unmap(&self.extents[slot])
        native.view_unmap(&self.front)

    @property
    def committed_bytes(self):
        """The most memory that the ring takes just now."""
        cdef uint64_t total = ARENA_START + self.shared.arena_committed
        for slot in range(SLOTS):
            total += self.shared.slots[slot].committed
        return total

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
        store(&self.shared.history_bytes[reader], RECENT_BYTES if wanted else 0)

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

    cdef View* extent(self, int index) except NULL:
        """Maps the extent of a slot that this end has pinned or taken, if it has moved."""
        cdef Slot* slot = &self.shared.slots[index]
        cdef View* view = &self.extents[index]
        if view.offset != HEAP_START + slot.offset or view.size != slot.capacity:
            native.view_unmap(view)
            check(native.view_map(
                view, self.handle, HEAP_START + slot.offset, slot.capacity, self.writable
            ))
        return view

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
        cdef char* data = self.ring.extents[self.slot].address
        PyBuffer_FillInfo(view, self, data, self.size, self.readonly, flags)

    def __dealloc__(self):
        if self.ring is not None:
            self.ring.release(self.slot)


cdef Lease lease(Ring ring, int slot, Py_ssize_t size, bint readonly):
    """Take over a hold on `slot`."""
    cdef Lease made = Lease.__new__(Lease)
    made.ring, made.slot, made.size, made.readonly = ring, slot, size, readonly
    ring.extent(slot)
    return made


cdef class Writer(Ring):
    """The writing end. Each message signals each of `wakeups`."""

    cdef tuple wakeups  # keeps `wakeup_handles` open
    cdef handle_t wakeup_handles[READERS]
    cdef int wakeup_count
    cdef uint64_t trimmed_at  # large_count, at the last trim
    cdef uint64_t tail_size  # of what followed the lease, in the last message that had one
    cdef readonly object lock  # for threads to take, as there may be only one writer

    def __init__(self, memory, wakeups=()):
        super().__init__(memory)
        self.writable = True
        self.lock = threading.Lock()
        self.set_wakeups(wakeups)

    def set_wakeups(self, wakeups):
        if len(wakeups) > READERS:
            raise ValueError("more wake-ups than a ring has readers")
        self.wakeup_count = 0
        self.wakeups = tuple(wakeups)
        for wakeup in self.wakeups:
            self.wakeup_handles[self.wakeup_count] = wakeup.handle.value
            self.wakeup_count += 1

    def wake_early(self):
        """Start waking the readers, for a message that is about to be written.

        Waking an idle core takes longer than encoding a message, so the two may as well
        overlap. A reader that wakes too soon finds nothing, and is woken again.
        """
        self.wake_readers()

    def borrow(self, Py_ssize_t size):
        """Lend the first `size` bytes of a future message, or None past the writer's share."""
        if not 0 <= size <= SLOT_BYTES:
            raise ValueError("too long for a ring")
        if self.held >= SHARE:
            return None
        cdef uint64_t expected = size + max(self.tail_size, <uint64_t>SMALL)
        cdef int slot = self.claim_slot(size, min(expected, <uint64_t>SLOT_BYTES))
        self.resize(slot, size)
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
            self.tail_size = entry.size - offset
            if entry.size <= self.shared.slots[start.slot].capacity:
                entry.slot = start.slot
            else:  # so this one is copied, and the next lease has room
                parts, offset = [start, *parts], 0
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
        cdef Slot* slot
        cdef uint64_t needed
        cdef int index
        for index in range(self.shared.slots_used):
            with self.lock:
                slot = &self.shared.slots[index]
                if self.holds[index]:
                    continue
                is_idle, retention = slot.ordinal < self.trimmed_at, retention_of(self.shared)
                if is_idle and self.is_free(index, retention, 0) and self.take(index):
                    self.free_extent(index)
                needed = round_up(slot.size, GRANULE)
                if slot.committed > 2 * needed:
                    self.discard_past(index, needed)
        self.trimmed_at = self.shared.large_count

    cdef char* reserve(self, Entry* entry) except NULL:
        """Find room for `entry.size` bytes, and note in the entry where."""
        if entry.slot == IN_ARENA and entry.size <= SMALL:
            entry.mark = self.shared.arena_end
            if entry.mark % ARENA + entry.size > self.shared.arena_committed:
                self.grow_arena()
            store(&self.shared.arena_end, entry.mark + entry.size)
            fence_release()  # pairs with the fence in copy_small
            return self.arena + entry.mark % ARENA
        if entry.slot == IN_ARENA:
            entry.slot = self.claim_slot(entry.size, entry.size)
        self.resize(entry.slot, entry.size)
        entry.mark = load(&self.shared.slots[entry.slot].state) & ~PINS
        return self.extent(entry.slot).address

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
        self.wake_readers()

    cdef void wake_readers(self) noexcept nogil:
        cdef int index
        for index in range(self.wakeup_count):
            native.wakeup_signal(self.wakeup_handles[index])

    cdef int grow_arena(self) except -1:
        """One granule is enough, as it is longer than a small message."""
        cdef uint64_t end = ARENA_START + self.shared.arena_committed
        check(native.view_commit(&self.front, self.handle, end, GRANULE))
        self.shared.arena_committed += GRANULE
        return 0

    cdef int resize(self, int index, uint64_t size) except -1:
        """Have a slot hold `size` bytes, which must fit its extent."""
        cdef Slot* slot = &self.shared.slots[index]
        cdef uint64_t more
        cdef View* view
        cdef int error
        if size > slot.committed:
            view, more = self.extent(index), round_up(size, GRANULE) - slot.committed
            with nogil:
                error = native.view_commit(view, self.handle, slot.committed, more)
            check(error)
            slot.committed += more
        slot.size = size
        return 0

    cdef int discard_past(self, int index, uint64_t kept) except -1:
        cdef Slot* slot = &self.shared.slots[index]
        cdef View* view = self.extent(index)
        cdef uint64_t surplus = slot.committed - kept
        store(&slot.committed, kept)  # first, in case this process is killed
        with nogil:
            native.view_discard(view, kept, surplus)
        return 0

    cdef int free_extent(self, int index) except -1:
        if self.shared.slots[index].committed:
            self.discard_past(index, 0)
        native.view_unmap(&self.extents[index])
        store(&self.shared.slots[index].capacity, 0)
        return 0

    cdef bint is_free(self, int index, Retention retention, uint64_t next_size) noexcept nogil:
        cdef Slot* slot = &self.shared.slots[index]
        if self.holds[index] or load(&slot.state) & PINS:
            return False
        return not is_retained(self.shared, slot, retention, next_size)

    cdef bint take(self, int index) noexcept nogil:
        """Fails if a reader has just pinned the slot."""
        cdef Slot* slot = &self.shared.slots[index]
        cdef uint64_t state = load(&slot.state) & ~PINS
        if not compare_exchange(&slot.state, state, state + GENERATION):  # pairs with release
            return False
        slot.sequence = slot.size = 0
        return True

    cdef int claim_slot(self, uint64_t size, uint64_t capacity) except -1:
        """Take a slot for `size` bytes, with an extent of at least `capacity`."""
        cdef int index = self.take_warmest(size)
        if self.shared.slots[index].capacity < capacity:
            self.free_extent(index)
            allocate_extent(self.shared, index, capacity)
        return index

    cdef int take_warmest(self, uint64_t size) noexcept nogil:
        """Take the free slot that was used last, whose pages are the warmest."""
        cdef Slot* slots = self.shared.slots
        cdef Retention retention = retention_of(self.shared)
        cdef int slot, best
        while True:
            best = -1
            for slot in range(self.shared.slots_used):
                if self.is_free(slot, retention, size):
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

    def __init__(self, memory, int index):
        if not 0 <= index < READERS:
            raise ValueError("no such reader")
        super().__init__(memory)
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
        store(&self.shared.history_bytes[self.index], BACKLOG_BYTES)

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
        memcpy(out, self.arena + entry.mark % ARENA, entry.size)
        fence_acquire()
        return load(&self.shared.arena_end) - entry.mark <= ARENA

    cdef bint pin(self, Entry* entry) noexcept nogil:
        cdef uint64_t* state = &self.shared.slots[entry.slot].state
        cdef uint64_t seen
        while True:
            seen = load(state)
            if seen & ~PINS != entry.mark:
                return False
            if compare_exchange(state, seen, seen | bit(self.index)):
                self.hold(entry.slot)
                return True

    cdef void release(self, int slot) noexcept nogil:
        Ring.release(self, slot)
        if self.holds[slot] == 0:
            clear_bits(&self.shared.slots[slot].state, bit(self.index))  # pairs with take
