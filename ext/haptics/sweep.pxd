# cython: cdivision=True
# What other modules may use of sweep.pyx.

from libc.math cimport INFINITY

from sensepipe_plugins.haptics._mesh cimport MOST_ROOTS, Corners, Shape
from sensepipe_plugins.haptics._vectors cimport Vec, along, clamp, cross, dot, minus, times

cdef extern from *:  # constants, which a .pxd can give only as C names
    const double SLACK "1e-05"  # a graze of this fraction of the radius is no collision


cdef struct NodeCache:
    # Branches that hold all of a mesh within `reach` of `centre`. A traversal that stays so near
    # can start from them, which is what makes a fine mesh cost little more than a coarse one.
    Vec centre
    double reach
    int count
    int roots[MOST_ROOTS]


cdef struct Plane:
    # The ball's centre keeps to where dot(normal, centre) >= level.
    Vec normal
    double level


cdef struct Hit:
    double t
    int triangle
    Plane plane
    double distance  # from the triangle, of that plane


cdef bint sweep(
    const Shape* shape, NodeCache* cache, Vec start, Vec delta, double radius, Vec up, Hit* hit
) noexcept nogil
cdef Vec away_from_mesh(const Shape* shape, Vec point, double reach) noexcept nogil
cdef Vec shaded(const Shape* shape, int index, Vec centre, Vec normal) noexcept nogil


cdef inline Vec from_edge(Vec offset, Vec edge) noexcept nogil:
    return along(offset, edge, -clamp(dot(offset, edge) / dot(edge, edge), 0, 1))


cdef inline Vec shorter(Vec one, Vec other) noexcept nogil:
    return one if dot(one, one) <= dot(other, other) else other


cdef inline Vec away_from(const Corners* triangle, Vec point) noexcept nogil:
    """From the nearest point of a triangle to this one."""
    cdef Vec a = triangle.a, b = triangle.b, c = triangle.c
    cdef Vec ab = minus(b, a), bc = minus(c, b), ca = minus(a, c), front = cross(ab, bc)
    cdef Vec from_a = minus(point, a), from_b = minus(point, b), from_c = minus(point, c)
    cdef Vec away = Vec(INFINITY, 0, 0)
    if dot(cross(ab, from_a), front) < 0:
        away = from_edge(from_a, ab)
    if dot(cross(bc, from_b), front) < 0:
        away = shorter(away, from_edge(from_b, bc))
    if dot(cross(ca, from_c), front) < 0:
        away = shorter(away, from_edge(from_c, ca))
    return away if away.x != INFINITY else times(front, dot(from_a, front) / dot(front, front))


cdef inline Plane contact_plane(
    Vec centre, Vec away, double distance, double radius
) noexcept nogil:
    """The plane that keeps a ball off a triangle, from which it lies `away`."""
    cdef Vec normal = times(away, 1 / distance)
    return Plane(normal, dot(normal, centre) - max(distance - radius, 0.0))
