"""Gives Python what sensepipe_platform.h has. `sensepipe.platform` is the public face of it."""

cimport sensepipe_platform as native
from cpython.buffer cimport PyBuffer_FillInfo
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int64_t, uint64_t
from libc.stdlib cimport atexit
from sensepipe_platform cimport Thread, View, check, handle_t

cdef double LONGEST_WAIT = 3600
cdef double ORPHAN_GRACE = 1


cdef class Handle:
    """Owns one of the system's handles, and closes it when the last reference to this goes."""

    cdef readonly handle_t value

    def __cinit__(self, handle_t value):
        self.value = value

    def __dealloc__(self):
        if self.value:  # it is 0 only if the argument was refused
            native.handle_close(self.value)


def monotonic():
    """Seconds on a precise clock that all processes share, and that never steps."""
    return native.monotonic()


def create_memory(bytes label, uint64_t limit):
    cdef handle_t memory
    check(native.memory_create(label, limit, &memory))
    return Handle(memory)


cdef class Mapping:
    """The first `size` bytes of shared memory, committed, as a writable buffer."""

    cdef View view

    def __init__(self, Handle memory not None, size_t size):
        check(native.view_map(&self.view, memory.value, 0, size, True))
        check(native.view_commit(&self.view, memory.value, 0, size))

    def __getbuffer__(self, Py_buffer* buffer, int flags):
        PyBuffer_FillInfo(buffer, self, self.view.address, self.view.size, False, flags)

    def __dealloc__(self):
        native.view_unmap(&self.view)


def create_wakeup():
    cdef handle_t wakeup
    check(native.wakeup_create(&wakeup))
    return Handle(wakeup)


def signal_wakeup(Handle wakeup not None):
    native.wakeup_signal(wakeup.value)


def wait_for_wakeup(Handle wakeup not None, double seconds):
    cdef double deadline = native.monotonic() + seconds, left
    cdef int outcome
    while True:
        left = min(max(deadline - native.monotonic(), 0.0), LONGEST_WAIT)
        with nogil:
            outcome = native.wakeup_wait(wakeup.value, left)
        if outcome == native.SIGNALLED or native.monotonic() >= deadline:
            return outcome == native.SIGNALLED
        PyErr_CheckSignals()


cdef void try_realtime(void* granted) noexcept nogil:
    (<bint*>granted)[0] = native.request_realtime() and native.is_realtime()


def is_realtime_allowed():
    """Whether a thread of this process that asks for real-time priority gets it."""
    cdef Thread thread
    cdef bint granted = False
    native.thread_start(&thread, try_realtime, &granted)
    with nogil:
        native.thread_join(&thread)
    return granted


# The orphan watchdog: a native thread, so that it acts whatever Python is doing.

cdef Thread watchdog
cdef handle_t parent
cdef int64_t stop_flag = 0

cdef enum:  # its bits
    ORPHANED = 1
    REQUESTED = 2


cdef void kill_if_orphaned() noexcept nogil:
    if native.connection_is_closed(parent):
        native.kill_own_process_tree()


cdef void watch_parent(void* _unused) noexcept nogil:
    native.connection_wait_closed(parent)
    native.set_bits(&stop_flag, ORPHANED)
    native.sleep_until(native.monotonic() + ORPHAN_GRACE)
    native.kill_own_process_tree()


def start_orphan_watchdog(handle_t connection):
    """The handle must stay open for as long as the process lasts."""
    global parent
    parent = connection
    atexit(kill_if_orphaned)
    native.thread_start(&watchdog, watch_parent, NULL)


def stop_flag_address():
    """Of an int64_t for native loops, which is not 0 once this worker's parent has gone."""
    return <size_t>&stop_flag


def set_stop_flag(bint is_set):
    """Set the flag for a reason of one's own, or take that back. An orphan's stays set."""
    if is_set:
        native.set_bits(&stop_flag, REQUESTED)
    else:
        native.clear_bits(&stop_flag, REQUESTED)
