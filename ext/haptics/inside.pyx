# cython: cdivision=True
"""Whether a point is inside a mesh, by ray parity. Many rays vote, so that holes and bad winding
do not matter.
"""

from libc.math cimport INFINITY, cos, sin, sqrt

from sensepipe_plugins.haptics._mesh cimport (
    SHEET, SOLID, VESSEL, Shape, cast, corners_of, diameter, distance_squared, normal_of,
)
from sensepipe_plugins.haptics._sweep cimport away_from_mesh
from sensepipe_plugins.haptics._vectors cimport (
    Vec, along, cross, dot, length, minus, same, scaled, times, unit, zero,
)

cdef enum:
    RAYS = 24
    MOST_EVEN = 6
    MANY_RAYS = 96
    # How many of those may get out: of any walls, of the backs of walls, and once it is inside.
    LEAKS = 4
    LEAKS_FROM_BEHIND = 18
    LEAKS_ONCE_IN = 36
    LEVEL_RAYS = 8


cdef struct Crossings:
    int count
    int outward  # less those inward, by the triangles' winding


cdef inline Vec direction(int number, int count) noexcept nogil:
    """One of `count` directions on a Fibonacci sphere. Successive ones lie far apart."""
    number = number * 7 % count
    cdef double y = 1 - (2 * number + 0.9) / count, around = 2.399963 * number + 0.3
    return Vec(sqrt(1 - y * y) * cos(around), y, sqrt(1 - y * y) * sin(around))


cdef Crossings crossings(
    const Shape* shape, Vec start, Vec heading, int least_shell
) noexcept nogil:
    """Of a ray that starts within the mesh's box. A doubled triangle counts once."""
    cdef Vec delta = times(heading, diameter(shape))
    cdef Crossings found = Crossings(0, 0)
    cdef double t
    cdef int index, _round
    for _round in range(MOST_CROSSINGS):
        index = cast(shape, start, delta, &t)
        if index < 0:
            break
        if shape.mesh.faces[index].shell >= least_shell:
            found.count += 1
            found.outward += 1 if dot(normal_of(corners_of(shape, index)), delta) > 0 else -1
        start = along(along(start, delta, t), heading, shape.skin)
    return found


cdef bint is_in_solid(const Shape* shape, Vec point) noexcept nogil:
    """Most rays cross an odd number of times; or, in an overlap, all leave more than enter."""
    if distance_squared(shape, 0, point) > 0:
        return False
    cdef int number, even = 0, balanced = 0
    cdef Crossings found
    for number in range(RAYS):
        found = crossings(shape, point, direction(number, RAYS), SOLID)
        even += found.count % 2 == 0
        balanced += found.outward == 0
        if even > MOST_EVEN and balanced:
            return False
    return True


cdef bint is_open_sideways(const Shape* shape, Vec point) noexcept nogil:
    """Whether rays along the nearest surface get out, as between two sheets, where few else do."""
    cdef Vec normal = away_from_mesh(shape, point, INFINITY), heading
    cdef int number, out = 0
    if same(normal, zero()):
        return False
    for number in range(LEVEL_RAYS):
        heading = unit(cross(normal, direction(number, LEVEL_RAYS)))
        out += crossings(shape, point, heading, VESSEL).count == 0
    return out > LEVEL_RAYS // 4


cdef bint is_walled_in(const Shape* shape, Vec point, bint was_in, bint appeared) noexcept nogil:
    """By sheets too, as by a solid made of patches. Never within sight of a wide mouth.

    A vessel's walls count only if it appeared around the point. Otherwise that came in by the
    mouth, and can leave by it.
    """
    if distance_squared(shape, 0, point) > 0:
        return False
    cdef Vec to_mouth = minus(scaled(shape.mesh.mouth, shape.scale), point)
    cdef double sight = shape.mesh.mouth_range * max(shape.scale.x, shape.scale.y, shape.scale.z)
    cdef int walls = VESSEL if was_in or appeared else SHEET
    if not was_in and 0 < length(to_mouth) < sight:
        if crossings(shape, point, unit(to_mouth), walls).outward == 0:
            return False
    cdef int number, outward, out = 0, not_from_behind = 0
    for number in range(MANY_RAYS):
        outward = crossings(shape, point, direction(number, MANY_RAYS), walls).outward
        out += outward == 0
        not_from_behind += outward <= 0
        if out > (LEAKS_ONCE_IN if was_in else LEAKS) and not_from_behind > LEAKS_FROM_BEHIND:
            return False
    return was_in or not is_open_sideways(shape, point)
