# cython: cdivision=True
# Bump mapping for touch: a contact's normal, tilted by a texture's slopes.
#
# Pressed into a groove, the spring is stiff across it too: by its depth times the groove's
# curvature. That must not pass its own stiffness, so the deeper it is, the more blurred a level it
# reads. This is mipmapping, with the force in the place of the distance.

from libc.math cimport floor, hypot
from libc.stdint cimport int64_t

from sensepipe_plugins.haptics._vectors cimport (
    Vec, along, clamp, dot, length, plus, times, unit, unscaled, zero,
)

cdef enum:
    REPEAT
    MIRROR
    CLAMP


cdef struct Slopes:
    # A row of LEVEL in bump_maps.py. The last level is one texel, and has no curvature.
    const float* texels  # rows from v = 0, of the normal's tilt toward u and toward v
    int64_t size[2]
    int64_t wrap[2]
    double curvature[2]  # the most that the tilt changes, for a unit of u and of v


cdef struct Mapping:
    # A row of MAPPING: how one triangle lies in its texture.
    const Slopes* levels  # or NULL
    Vec gradient[2]  # of u and of v, in the mesh's own scale
    double offset[2]


cdef struct Bump:
    Vec normal
    Vec sharp_normal  # what it would be with no blur
    double ripple  # the stiffness along the surface, as a share of the spring's


cdef inline int64_t wrapped(double texel, int64_t size, int64_t wrap) noexcept nogil:
    if wrap == CLAMP:
        return <int64_t>clamp(texel, 0, size - 1)
    cdef int64_t period = size if wrap == REPEAT else 2 * size
    cdef int64_t index = <int64_t>clamp(texel - period * floor(texel / period), 0, period - 1)
    return index if index < size else period - 1 - index


cdef inline Vec tilt_at(const Slopes* level, const double* uv, const Vec* ways) noexcept nogil:
    """By bilinear interpolation. `ways` are those of u and v."""
    cdef double x = uv[0] * level.size[0] - 0.5, y = uv[1] * level.size[1] - 0.5, weight
    cdef Vec tilt = zero()
    cdef const float* texel
    cdef int right, up
    for up in range(2):
        for right in range(2):
            texel = level.texels + 2 * (
                wrapped(floor(y) + up, level.size[1], level.wrap[1]) * level.size[0]
                + wrapped(floor(x) + right, level.size[0], level.wrap[0])
            )
            weight = (1 - abs(floor(x) + right - x)) * (1 - abs(floor(y) + up - y))
            tilt = along(along(tilt, ways[0], weight * texel[0]), ways[1], weight * texel[1])
    return tilt


cdef inline double ripple_of(const Slopes* level, const double* reach) noexcept nogil:
    return hypot(level.curvature[0] * reach[0], level.curvature[1] * reach[1])


cdef inline Bump bump_at(
    const Mapping* mapping, Vec point, Vec scale, Vec normal, double strength, double depth
) noexcept nogil:
    """`point` is on the triangle. It and `normal` are in the body's frame."""
    cdef double[2] uv, reach
    cdef Vec[2] ways
    cdef Vec gradient
    cdef int axis
    for axis in range(2):
        gradient = unscaled(mapping.gradient[axis], scale)
        uv[axis] = dot(gradient, point) + mapping.offset[axis]
        gradient = along(gradient, normal, -dot(gradient, normal))
        ways[axis] = times(unit(gradient), strength)
        reach[axis] = length(gradient) * strength * depth
    cdef const Slopes* level = mapping.levels
    cdef Vec sharp = unit(plus(normal, tilt_at(level, uv, ways)))
    cdef double ripple = ripple_of(level, reach), finer = 0
    if ripple <= 1:
        return Bump(sharp, sharp, ripple)
    while ripple > 1:
        level += 1
        finer, ripple = ripple, ripple_of(level, reach)
    cdef double share = (1 - ripple) / (finer - ripple)
    normal = along(normal, tilt_at(level, uv, ways), 1 - share)
    return Bump(unit(along(normal, tilt_at(level - 1, uv, ways), share)), sharp, 1)
