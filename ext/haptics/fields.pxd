# cython: cdivision=True
# What other modules may use of fields.pyx.

from sensepipe_plugins.haptics._jacobian cimport Jacobian, applied
from sensepipe_plugins.haptics._passivity cimport Motion
from sensepipe_plugins.haptics._safety cimport Limits
from sensepipe_plugins.haptics._vectors cimport Vec, along, cross, minus, times


cdef struct Field:
    # All doubles, as Python gives a row of them.
    Vec anchor
    Jacobian stiffness, damping  # symmetric, with no negative eigenvalue
    Vec curl  # the rest of the damping matrix, as the vector whose cross product it is


cdef struct Shares:
    # Of each part of a field, how much is rendered.
    double stiffness, damping, curl


cdef struct CurlGuard:
    double debt  # the joules that fields have given the stylus, and not yet taken back
    double cut  # from 0, for curls in full, to 1
    double cut_until
    int cuts  # since a hand was last seen to move it
    Vec forces[2]  # in the last tick, and in the one before
    Vec mean_curl_force
    double carried_for


cdef double guard_damping(const CurlGuard* guard, double curl, double spare) noexcept nogil
cdef void watch_curls(
    CurlGuard* guard, Vec force, Vec curl_force, const Motion* motion, const Limits* limits
) noexcept nogil


cdef inline Vec spring_force(const Field* field, Vec position, Shares shares) noexcept nogil:
    return times(applied(field.stiffness, minus(field.anchor, position)), shares.stiffness)


cdef inline Vec curl_force(const Field* field, Vec velocity, Shares shares) noexcept nogil:
    return times(cross(velocity, field.curl), shares.curl)


cdef inline Vec velocity_force(const Field* field, Vec velocity, Shares shares) noexcept nogil:
    cdef Vec drag = applied(field.damping, velocity)
    return along(curl_force(field, velocity, shares), drag, -shares.damping)
