# cython: cdivision=True
"""What lies in a ring's shared memory, and which of it is kept where. ring.pyx has the protocol."""

cimport sensepipe_platform as native
from libc.stdint cimport UINT64_MAX, int64_t, uint64_t
from sensepipe_platform cimport GRANULE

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
    SLOTS = 230  # READERS * (SHARE + 1 being copied) + SHARE + BACKLOG + 2
    IN_ARENA = -1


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
    uint64_t offset, capacity  # its extent in the heap; a capacity of 0 means none
    uint64_t committed  # how much of the extent
    uint64_t ordinal, bytes_before  # how many large messages came before this, and their bytes

cdef struct Retention:
    uint64_t first_unread  # by the queue that is furthest behind
    uint64_t history_bytes

cdef struct Shared:
    uint64_t head
    uint64_t arena_end  # grows for ever; the writer may be writing anywhere before it
    uint64_t arena_committed
    uint64_t slots_used
    uint64_t queues  # a bit for each reader that wants every message
    uint64_t large_count, large_bytes
    uint64_t withdrawn  # the messages up to this one no longer have their sender behind them
    uint64_t source_withdrawn  # for a relay: whether what it passes on is withdrawn
    uint64_t history_bytes[READERS]
    uint64_t cursors[READERS]
    Slot slots[SLOTS]
    Entry log[LOG_LENGTH]


cdef inline uint64_t bit(int reader) noexcept nogil:
    return <uint64_t>1 << reader


cdef inline uint64_t round_up(uint64_t size, uint64_t unit) noexcept nogil:
    return (size + unit - 1) // unit * unit


cdef inline uint64_t load(uint64_t* word) noexcept nogil:
    return <uint64_t>native.load(<int64_t*>word)


cdef inline void store(uint64_t* word, uint64_t value) noexcept nogil:
    native.store(<int64_t*>word, <int64_t>value)


cdef inline bint compare_exchange(uint64_t* word, uint64_t expected, uint64_t value) noexcept nogil:
    return native.compare_exchange(<int64_t*>word, <int64_t>expected, <int64_t>value)


cdef inline void set_bits(uint64_t* word, uint64_t bits) noexcept nogil:
    native.set_bits(<int64_t*>word, <int64_t>bits)


cdef inline void clear_bits(uint64_t* word, uint64_t bits) noexcept nogil:
    native.clear_bits(<int64_t*>word, <int64_t>bits)


cdef inline void allocate_extent(Shared* shared, int index, uint64_t size) noexcept nogil:
    """Give a slot that has no extent the lowest one that is free."""
    cdef Slot* slots = shared.slots
    cdef uint64_t offset = 0, capacity = GRANULE, end, other = 0
    while capacity < size:
        capacity *= 2
    while other < shared.slots_used:
        end = slots[other].offset + slots[other].capacity
        if slots[other].capacity and slots[other].offset < offset + capacity and offset < end:
            offset, other = round_up(end, capacity), 0
        else:
            other += 1
    slots[index].offset = offset
    store(&slots[index].capacity, capacity)


cdef inline Retention retention_of(Shared* shared) noexcept nogil:
    cdef uint64_t first_unread = UINT64_MAX, history_bytes = 0
    cdef uint64_t queues = load(&shared.queues)
    cdef int reader
    for reader in range(READERS):
        history_bytes = max(history_bytes, load(&shared.history_bytes[reader]))
        if queues & bit(reader):
            first_unread = min(first_unread, load(&shared.cursors[reader]) + 1)
    return Retention(first_unread, history_bytes)


cdef inline bint is_retained(
    Shared* shared, Slot* slot, Retention retention, uint64_t next_size
) noexcept nogil:
    """Whether its message is the newest, or is still to be kept as backlog or as history."""
    if not 0 < slot.sequence < shared.head:
        return 0 < slot.sequence == shared.head
    cdef uint64_t room = retention.history_bytes
    if slot.sequence >= retention.first_unread:
        room = BACKLOG_BYTES
    return (
        shared.large_count - slot.ordinal <= BACKLOG
        and shared.large_bytes - slot.bytes_before + next_size <= room
    )
