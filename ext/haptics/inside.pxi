# Whether a point is inside a mesh, by a vote of rays, so that holes and bad winding do not matter.

from libc.math cimport cos, sin

cdef enum:
    VOTERS = 24
    DISSENT = 6
    MANY_VOTERS = 96
    # How many of those may get out: of any walls, of the backs of walls, and once it is inside.
    LEAKS = 4
    LEAKS_FROM_BEHIND = 18
    LEAKS_ONCE_IN = 36
    MOST_CROSSINGS = 32


cdef struct Crossings:
    int count
    int outward  # less those inward, by the triangles' winding


cdef inline Vec direction(int number, int count) noexcept nogil:
    """One of `count` directions spread over the sphere. Successive ones lie far apart."""
    number = number * 7 % count
    cdef double y = 1 - (2 * number + 0.9) / count, around = 2.399963 * number + 0.3
    return Vec(sqrt(1 - y * y) * cos(around), y, sqrt(1 - y * y) * sin(around))


cdef Crossings crossings(const Mesh* mesh, Vec start, Vec heading, bint sheets) noexcept nogil:
    """Of a ray that starts within the mesh's box. A doubled triangle counts once."""
    cdef Vec way = times(heading, length(minus(widen(mesh.nodes.high), widen(mesh.nodes.low))))
    cdef Crossings found = Crossings(0, 0)
    cdef double share
    cdef int index, _round
    for _round in range(MOST_CROSSINGS):
        index = cast(mesh, start, way, &share)
        if index < 0:
            break
        if sheets or mesh.finishes[index].solid:
            found.count += 1
            found.outward += 1 if dot(front_of(&mesh.triangles[index]), way) > 0 else -1
        start = along(along(start, way, share), heading, mesh.skin)
    return found


cdef bint is_in_solid(const Mesh* mesh, Vec point) noexcept nogil:
    """Most rays cross an odd number of times; or, in an overlap, all leave more than enter."""
    if box_distance_squared(mesh.nodes, point) > 0:
        return False
    cdef int number, even = 0, balanced = 0
    cdef Crossings found
    for number in range(VOTERS):
        found = crossings(mesh, point, direction(number, VOTERS), False)
        even += found.count % 2 == 0
        balanced += found.outward == 0
        if even > DISSENT and balanced:
            return False
    return True


cdef bint is_walled_in(const Mesh* mesh, Vec point, bint was_in) noexcept nogil:
    """By sheets too, as by a solid made of patches. Never within sight of a cup's mouth."""
    if box_distance_squared(mesh.nodes, point) > 0:
        return False
    cdef Vec to_mouth = unit(minus(mesh.mouth, point))
    if mesh.has_rims and not was_in and length(to_mouth):
        if crossings(mesh, point, to_mouth, True).outward == 0:
            return False
    cdef int number, outward, out = 0, not_from_behind = 0
    for number in range(MANY_VOTERS):
        outward = crossings(mesh, point, direction(number, MANY_VOTERS), True).outward
        out += outward == 0
        not_from_behind += outward <= 0
        if out > (LEAKS_ONCE_IN if was_in else LEAKS) and not_from_behind > LEAKS_FROM_BEHIND:
            return False
    return True
