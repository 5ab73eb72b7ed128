# cython: cdivision=True
# What other modules may use of jacobian.pyx.

from sensepipe_plugins.haptics._vectors cimport Vec, along, dot, times, zero
from sensepipe_plugins.haptics.native cimport SP_NUMBERS, sp_effect, sp_tip

cdef extern from *:  # constants, which a .pxd can give only as C names
    const double POSITION_PROBE "0.0001"  # two of an Omni's encoder steps
    const double LEAST_SLOPE "1e-06"  # less may be only the error in measuring it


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


cdef Vec change_with(const Call* call, Vec shift, Vec boost) noexcept nogil
cdef Jacobian by_position(const Call* call, double probe) noexcept nogil
cdef Jacobian by_velocity(const Call* call) noexcept nogil
cdef double symmetric_norm(Jacobian j) noexcept nogil


cdef inline Vec evaluate(sp_effect function, const sp_tip* tip, Numbers numbers) noexcept nogil:
    """On a copy of the numbers, so that any state that the effect keeps there is undisturbed."""
    return function(tip, numbers.values)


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
