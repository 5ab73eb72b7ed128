# cython: cdivision=True
"""The run's clock in real time: seconds since an epoch that all processes share."""

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY
from sensepipe_platform cimport (
    INTERRUPTED, handle_t, monotonic, use_precise_timers, wakeup_signal, wakeup_wait
)

cdef double LONGEST_SLEEP = 3600


cdef class RealClock:
    """Stands at 0 until it is started. Sleeps until a deadline, or until `wakeup` is signalled."""

    cdef object wakeup  # keeps `handle` open
    cdef handle_t handle
    cdef double epoch
    cdef readonly double speed

    def __init__(self, wakeup, double speed=1):
        self.wakeup, self.handle, self.speed = wakeup, wakeup.handle.value, speed
        self.epoch = INFINITY
        use_precise_timers()

    def start(self, double epoch):
        """Count from `epoch`, a reading of `platform.monotonic`."""
        self.epoch = epoch

    cpdef double now(self) noexcept:
        return max(0.0, (monotonic() - self.epoch) * self.speed)

    def interrupt(self):
        """End the current sleep, or the next. Any thread may call this."""
        wakeup_signal(self.handle)

    def sleep_until(self, double deadline):
        cdef double seconds = min(max(0.0, deadline - self.now()) / self.speed, LONGEST_SLEEP)
        cdef int outcome
        with nogil:
            outcome = wakeup_wait(self.handle, seconds)
        if outcome == INTERRUPTED:
            PyErr_CheckSignals()
