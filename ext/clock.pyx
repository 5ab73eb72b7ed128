# cython: cdivision=True
"""The run's clock in real time: seconds since an epoch that all processes share."""

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY
from libc.stdint cimport uint64_t
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec
from posix.unistd cimport read, write

cdef extern from "<poll.h>" nogil:
    enum: POLLIN

    struct pollfd:
        int fd
        short events
        short revents

    int ppoll(pollfd*, unsigned long, timespec*, void*)

cdef extern from "<sys/prctl.h>" nogil:
    enum: PR_SET_TIMERSLACK
    int prctl(int, unsigned long)

cdef double LONGEST_SLEEP = 3600


cdef inline double monotonic() noexcept nogil:
    cdef timespec now
    clock_gettime(CLOCK_MONOTONIC, &now)
    return now.tv_sec + now.tv_nsec * 1e-9


cdef class RealClock:
    """Stands at 0 until it is started. Sleeps until a deadline, or until the eventfd rings."""

    cdef int bell
    cdef double epoch
    cdef readonly double speed

    def __init__(self, int bell, double speed=1):
        self.bell, self.speed = bell, speed
        self.epoch = INFINITY
        prctl(PR_SET_TIMERSLACK, 1)  # by default, Linux may wake a thread 50 us late

    def start(self, double epoch):
        """Count from `epoch`, a reading of time.monotonic()."""
        self.epoch = epoch

    cpdef double now(self) noexcept:
        return max(0.0, (monotonic() - self.epoch) * self.speed)

    def interrupt(self):
        """End the current sleep, or the next. Any thread may call this."""
        cdef uint64_t one = 1
        write(self.bell, &one, sizeof(one))

    def sleep_until(self, double deadline):
        cdef double seconds = min(max(0.0, deadline - self.now()) / self.speed, LONGEST_SLEEP)
        cdef pollfd bell = pollfd(self.bell, POLLIN, 0)
        cdef timespec timeout
        cdef uint64_t rings
        cdef int ready
        timeout.tv_sec = <long>seconds
        timeout.tv_nsec = <long>((seconds - timeout.tv_sec) * 1e9)
        with nogil:
            ready = ppoll(&bell, 1, &timeout, NULL)
            if ready > 0:
                read(self.bell, &rings, sizeof(rings))
        if ready < 0:
            PyErr_CheckSignals()
