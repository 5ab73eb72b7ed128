# cython: cdivision=True
# The tip's velocity, by a critically damped alpha-beta-gamma filter. As that follows acceleration
# too, it has no lag at a hand's frequencies, and can look ahead to when a force will act.

from libc.math cimport exp

from sensepipe_plugins.haptics._vectors cimport Vec, along, minus, zero

cdef extern from *:  # constants, which a .pxd can give only as C names
    const double FILTER_TIME "0.0025"  # an encoder's step moves it as much as it does `sp_tip`'s


cdef struct Estimate:
    Vec position, velocity, acceleration


cdef inline Estimate steady_estimate(Vec position, Vec velocity) noexcept nogil:
    return Estimate(position, velocity, zero())


cdef inline Vec velocity_ahead(const Estimate* estimate, double seconds) noexcept nogil:
    return along(estimate.velocity, estimate.acceleration, seconds)


cdef inline Estimate corrected(const Estimate* last, Vec reading, double elapsed) noexcept nogil:
    cdef double kept = exp(-elapsed / FILTER_TIME), lost = 1 - kept
    cdef Vec expected = along(last.position, velocity_ahead(last, elapsed / 2), elapsed)
    cdef Vec residual = minus(reading, expected)
    return Estimate(
        along(expected, residual, 1 - kept * kept * kept),
        along(velocity_ahead(last, elapsed), residual, 1.5 * lost * lost * (1 + kept) / elapsed),
        along(last.acceleration, residual, lost * lost * lost / (elapsed * elapsed)),
    )
