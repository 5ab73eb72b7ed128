# Finds where a sound device's count of frames lies on the system's clock.
#
# A callback comes when the device has room, or later, but never sooner. So the time of each, less
# the seconds of sound written by its end, is a fixed offset plus a delay that is never negative,
# and the least of them over the last second or so is the offset. Old readings expire, so it
# follows a crystal's drift. If the device runs dry, every later reading is greater by the gap.

from libc.math cimport INFINITY, fabs, fmax, fmin
from libc.stdint cimport int64_t

cdef enum:
    WINDOWS = 8


cdef struct SampleClock:
    double rate
    double buffer  # the seconds that the device holds
    double window  # the seconds over which each of `least` is taken
    double offset
    int64_t frames  # a sum of seconds would gather rounding errors, of seconds in a year
    double last_call
    double window_began
    double least[WINDOWS]
    int newest
    int64_t underruns
    int64_t calls
    double total_delay
    double worst_delay


cdef inline void start_clock(SampleClock* clock, double rate, double buffer) noexcept nogil:
    clock.rate, clock.buffer, clock.window = rate, buffer, fmax(0.125, buffer)
    clock.offset = INFINITY


cdef inline void restart_from(SampleClock* clock, double offset, double now) noexcept nogil:
    cdef int k
    for k in range(WINDOWS):
        clock.least[k] = offset
    clock.offset, clock.window_began = offset, now


cdef inline void on_callback(SampleClock* clock, double now, int64_t frames) noexcept nogil:
    """The device has asked, at `now`, for so many frames."""
    cdef double seconds = frames / clock.rate, written = clock.frames / clock.rate
    cdef double step = 0.002  # a greater change is a jump, and a lesser one is drift
    cdef double slew = 0.001 * seconds  # ten times what a poor crystal drifts
    cdef double reading = now - written - seconds, least = INFINITY, delay
    cdef bint ran_dry = now - written - clock.offset > clock.buffer
    cdef int k

    if ran_dry or reading < clock.offset - step:
        # One gap may take several callbacks to make up.
        clock.underruns += ran_dry and now - clock.last_call > step
        restart_from(clock, reading, now)
    elif now - clock.window_began >= clock.window:
        if clock.least[clock.newest] > clock.offset + step:  # a gap further down the line
            clock.underruns += 1
            restart_from(clock, clock.least[clock.newest], now)
        clock.newest = (clock.newest + 1) & (WINDOWS - 1)
        clock.least[clock.newest], clock.window_began = INFINITY, now
    clock.least[clock.newest] = fmin(clock.least[clock.newest], reading)
    for k in range(WINDOWS):
        least = fmin(least, clock.least[k])
    if written < 2 * clock.window:  # while it settles, there is nothing to keep smooth
        clock.offset = least
    else:
        clock.offset += fmin(fmax(least - clock.offset, -slew), slew)

    delay = fabs(reading - clock.offset)
    clock.calls += 1
    clock.total_delay += delay
    clock.worst_delay = fmax(clock.worst_delay, delay)
    clock.frames += frames
    clock.last_call = now
