# cython: cdivision=True
"""A custom effect's stiffness and damping, measured by finite differences about the tip.

The symmetric part of each Jacobian is a spring or a damper, of either sign, and the stability
rule holds it to the device's limits. The antisymmetric part is a curl. Whether that is stable
depends on the hand, so it is left to the passivity observer.
"""

from libc.math cimport acos, copysign, cos, sqrt

from sensepipe_plugins.haptics._vectors cimport (
    Vec, clamp, clamped, cross, dot, finite_or_zero, minus, plus, times, zero,
)
from sensepipe_plugins.haptics.native cimport sp_tip

cdef double VELOCITY_PROBE = 0.02  # what one such step does to the smoothed velocity
cdef double STEEPEST = 1e30  # so that the cube of a slope is still finite


cdef Vec change_with(const Call* call, Vec shift, Vec boost) noexcept nogil:
    """How the force would differ with more position and more velocity."""
    cdef sp_tip tip = call.tip
    tip.position, tip.velocity = plus(tip.position, shift), plus(tip.velocity, boost)
    return finite_or_zero(minus(evaluate(call.function, &tip, call.numbers), call.force))


cdef inline Vec slope(const Call* call, Vec shift, Vec boost, double probe) noexcept nogil:
    cdef Vec change = change_with(call, times(shift, probe), times(boost, probe))
    return clamped(times(change, 1 / probe), STEEPEST)


cdef Jacobian by_position(const Call* call, double probe) noexcept nogil:
    return Jacobian(
        slope(call, Vec(1, 0, 0), zero(), probe),
        slope(call, Vec(0, 1, 0), zero(), probe),
        slope(call, Vec(0, 0, 1), zero(), probe),
    )


cdef Jacobian by_velocity(const Call* call) noexcept nogil:
    """Toward rest, where dry friction has its step."""
    cdef Vec velocity = call.tip.velocity
    return Jacobian(
        slope(call, zero(), Vec(1, 0, 0), -copysign(VELOCITY_PROBE, velocity.x)),
        slope(call, zero(), Vec(0, 1, 0), -copysign(VELOCITY_PROBE, velocity.y)),
        slope(call, zero(), Vec(0, 0, 1), -copysign(VELOCITY_PROBE, velocity.z)),
    )


cdef double symmetric_norm(Jacobian j) noexcept nogil:
    """The size of the symmetric part's largest eigenvalue, by the cubic's trigonometric roots."""
    cdef double mean = (j.x.x + j.y.y + j.z.z) / 3
    cdef double xy = (j.x.y + j.y.x) / 2, xz = (j.x.z + j.z.x) / 2, yz = (j.y.z + j.z.y) / 2
    cdef Vec a = Vec(j.x.x - mean, xy, xz), b = Vec(xy, j.y.y - mean, yz)
    cdef Vec c = Vec(xz, yz, j.z.z - mean)
    cdef double spread = sqrt((dot(a, a) + dot(b, b) + dot(c, c)) / 6)
    if spread < 1e-9:
        return abs(mean)
    cdef double cosine = clamp(dot(a, cross(b, c)) / (2 * spread * spread * spread), -1, 1)
    cdef double highest = mean + 2 * spread * cos(acos(cosine) / 3)
    cdef double lowest = mean - 2 * spread * cos(acos(-cosine) / 3)
    return max(highest, -lowest)
