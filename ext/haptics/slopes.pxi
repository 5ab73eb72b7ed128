# A custom effect's stiffness and damping, measured by finite differences about the tip.
#
# The symmetric part of each Jacobian is a spring or a damper, of either sign, and the stability
# rule holds it to the device's limits. The antisymmetric part is a curl. Whether that is stable
# depends on the hand, so it is left to the passivity observer.

from libc.math cimport acos, copysign, cos, isfinite

from sensepipe_plugins.haptics.native cimport SP_NUMBERS, sp_effect, sp_tip

cdef double POSITION_PROBE = 1e-4  # two of an Omni's encoder steps
cdef double VELOCITY_PROBE = 0.02  # what one such step does to the smoothed velocity
cdef double STEEPEST = 1e30  # so that the cube of a slope is still finite
cdef double LEAST_SLOPE = 1e-6  # less may be only the error in measuring it


cdef struct Numbers:
    double values[SP_NUMBERS]


cdef struct Call:
    # An effect's function, with what it was given and what it gave.
    sp_effect function
    sp_tip tip
    Numbers numbers
    Vec force


cdef struct Jacobian:
    Vec x, y, z  # the force's slope along each axis


cdef inline Vec evaluate(sp_effect function, const sp_tip* tip, Numbers numbers) noexcept nogil:
    """On a copy of the numbers, so that any state that the effect keeps there is undisturbed."""
    return function(tip, numbers.values)


cdef inline Vec finite_or_zero(Vec a) noexcept nogil:
    return a if isfinite(dot(a, a)) else zero()


cdef Vec change_with(const Call* call, Vec shift, Vec boost) noexcept nogil:
    """How the force would differ with more position and more velocity."""
    cdef sp_tip tip = call.tip
    tip.position, tip.velocity = plus(tip.position, shift), plus(tip.velocity, boost)
    return finite_or_zero(minus(evaluate(call.function, &tip, call.numbers), call.force))


cdef inline Vec slope(const Call* call, Vec shift, Vec boost, double probe) noexcept nogil:
    cdef Vec change = change_with(call, times(shift, probe), times(boost, probe))
    return at_most(times(change, 1 / probe), STEEPEST)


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


cdef inline Vec minmod(Vec a, Vec b) noexcept nogil:
    """Of the slopes on two sides, what they agree on. So the edge of a zone is not a wall."""
    if dot(a, b) <= 0:
        return zero()
    return a if dot(a, a) < dot(b, b) else b


cdef inline Vec applied(Jacobian j, Vec a) noexcept nogil:
    return along(along(times(j.x, a.x), j.y, a.y), j.z, a.z)


cdef inline Vec axial_vector(Jacobian j) noexcept nogil:
    """The antisymmetric part, as the vector whose cross product it is."""
    return times(Vec(j.y.z - j.z.y, j.z.x - j.x.z, j.x.y - j.y.x), 0.5)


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
