# cython: cdivision=True
# Vectors and rotations, by value.

from libc.math cimport copysign, isfinite, sqrt

from sensepipe_plugins.haptics.native cimport sp_quat, sp_vec

ctypedef sp_vec Vec
ctypedef sp_quat Quat


cdef inline Vec zero() noexcept nogil:
    return Vec(0, 0, 0)


cdef inline Vec ones() noexcept nogil:
    return Vec(1, 1, 1)


cdef inline Vec plus(Vec a, Vec b) noexcept nogil:
    return Vec(a.x + b.x, a.y + b.y, a.z + b.z)


cdef inline Vec minus(Vec a, Vec b) noexcept nogil:
    return Vec(a.x - b.x, a.y - b.y, a.z - b.z)


cdef inline Vec times(Vec a, double factor) noexcept nogil:
    return Vec(a.x * factor, a.y * factor, a.z * factor)


cdef inline Vec scaled(Vec a, Vec scale) noexcept nogil:
    return Vec(a.x * scale.x, a.y * scale.y, a.z * scale.z)


cdef inline Vec unscaled(Vec a, Vec scale) noexcept nogil:
    return Vec(a.x / scale.x, a.y / scale.y, a.z / scale.z)


cdef inline Vec along(Vec start, Vec delta, double t) noexcept nogil:
    return plus(start, times(delta, t))


cdef inline double dot(Vec a, Vec b) noexcept nogil:
    return a.x * b.x + a.y * b.y + a.z * b.z


cdef inline Vec cross(Vec a, Vec b) noexcept nogil:
    return Vec(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


cdef inline double length(Vec a) noexcept nogil:
    return sqrt(dot(a, a))


cdef inline Vec unit(Vec a) noexcept nogil:
    """Zero stays zero."""
    cdef double size = length(a)
    return times(a, 1 / size) if size > 0 else a


cdef inline Vec clamped(Vec a, double longest) noexcept nogil:
    return times(a, longest / length(a)) if dot(a, a) > longest * longest else a


cdef inline Vec shortened(Vec a, double by) noexcept nogil:
    return clamped(a, max(length(a) - by, 0.0))


cdef inline bint same(Vec a, Vec b) noexcept nogil:
    return a.x == b.x and a.y == b.y and a.z == b.z


cdef inline double clamp(double value, double low, double high) noexcept nogil:
    return min(max(value, low), high)


cdef inline Vec to_vec(const float* xyz) noexcept nogil:
    return Vec(xyz[0], xyz[1], xyz[2])


cdef inline Vec rotated(Quat turn, Vec a) noexcept nogil:
    cdef Vec axis = Vec(turn.x, turn.y, turn.z)
    cdef Vec twice = times(cross(axis, a), 2)
    return plus(along(a, twice, turn.w), cross(axis, twice))


cdef inline Vec unrotated(Quat turn, Vec a) noexcept nogil:
    turn.w = -turn.w
    return rotated(turn, a)


cdef inline Quat compose(Quat outer, Quat inner) noexcept nogil:
    cdef Vec a = Vec(outer.x, outer.y, outer.z), b = Vec(inner.x, inner.y, inner.z)
    cdef Vec axis = plus(along(times(a, inner.w), b, outer.w), cross(a, b))
    return Quat(axis.x, axis.y, axis.z, outer.w * inner.w - dot(a, b))


cdef inline Quat inverted(Quat turn) noexcept nogil:
    return Quat(-turn.x, -turn.y, -turn.z, turn.w)


cdef inline Quat blended(Quat a, Quat b, double t) noexcept nogil:
    """Part of the shorter way from one rotation to another, by normalised interpolation."""
    cdef double s = 1 - t
    t = copysign(t, a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w)
    return normalized(
        Quat(s * a.x + t * b.x, s * a.y + t * b.y, s * a.z + t * b.z, s * a.w + t * b.w)
    )


cdef inline Quat spun(Quat turn, Vec angles) noexcept nogil:
    """Turned on by a small rotation vector, in the outer frame."""
    return normalized(compose(Quat(angles.x / 2, angles.y / 2, angles.z / 2, 1), turn))


cdef inline Quat normalized(Quat a) noexcept nogil:
    cdef double scale = 1 / sqrt(quat_dot(a, a))
    return Quat(scale * a.x, scale * a.y, scale * a.z, scale * a.w)


cdef inline double quat_dot(Quat a, Quat b) noexcept nogil:
    """Its size, which is the cosine of half the angle between two rotations."""
    return abs(a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w)


cdef inline bint is_rotation(Quat a) noexcept nogil:
    return abs(quat_dot(a, a) - 1) < 0.01


cdef inline Vec vec_from(numbers):
    return Vec(numbers[0], numbers[1], numbers[2])


cdef inline Quat quat_from(numbers):
    return Quat(numbers[0], numbers[1], numbers[2], numbers[3])


cdef inline Vec finite_or_zero(Vec a) noexcept nogil:
    return a if isfinite(dot(a, a)) else zero()
