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
    LEVEL_VOTERS = 8


cdef struct Crossings:
    int count
    int outward  # less those inward, by the triangles' winding


cdef inline Vec direction(int number, int count) noexcept nogil:
    """One of `count` directions spread over the sphere. Successive ones lie far apart."""
    number = number * 7 % count
    cdef double y = 1 - (2 * number + 0.9) / count, around = 2.399963 * number + 0.3
    return Vec(sqrt(1 - y * y) * cos(around), y, sqrt(1 - y * y) * sin(around))


cdef Crossings crossings(const Mesh* mesh, Vec start, Vec heading, int least_shell) noexcept nogil:
    """Of a ray that starts within the mesh's box. A doubled triangle counts once."""
    cdef Vec way = times(heading, length(minus(widen(mesh.nodes.high), widen(mesh.nodes.low))))
    cdef Crossings found = Crossings(0, 0)
    cdef double share
    cdef int index, _round
    for _round in range(MOST_CROSSINGS):
        index = cast(mesh, start, way, &share)
        if index < 0:
            break
        if mesh.finishes[index].shell >= least_shell:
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
        found = crossings(mesh, point, direction(number, VOTERS), SOLID)
        even += found.count % 2 == 0
        balanced += found.outward == 0
        if even > DISSENT and balanced:
            return False
    return True


cdef bint is_open_sideways(const Mesh* mesh, Vec point) noexcept nogil:
    """Whether rays along the nearest surface get out, as between two sheets, where few else do."""
    cdef Vec normal = away_from_mesh(mesh, point, INFINITY), heading
    cdef int number, out = 0
    if same(normal, zero()):
        return False
    for number in range(LEVEL_VOTERS):
        heading = unit(cross(normal, direction(number, LEVEL_VOTERS)))
        out += crossings(mesh, point, heading, VESSEL).count == 0
    return out > LEVEL_VOTERS // 4


cdef bint is_walled_in(const Mesh* mesh, Vec point, bint was_in, bint appeared) noexcept nogil:
    """By sheets too, as by a solid made of patches. Never within sight of a wide mouth.

    A vessel's walls count only if it appeared around the point. Otherwise that came in by the
    mouth, and can leave by it.
    """
    if box_distance_squared(mesh.nodes, point) > 0:
        return False
    cdef Vec to_mouth = minus(mesh.mouth, point)
    cdef int walls = VESSEL if was_in or appeared else SHEET
    if not was_in and 0 < length(to_mouth) < mesh.mouth_range:
        if crossings(mesh, point, unit(to_mouth), walls).outward == 0:
            return False
    cdef int number, outward, out = 0, not_from_behind = 0
    for number in range(MANY_VOTERS):
        outward = crossings(mesh, point, direction(number, MANY_VOTERS), walls).outward
        out += outward == 0
        not_from_behind += outward <= 0
        if out > (LEAKS_ONCE_IN if was_in else LEAKS) and not_from_behind > LEAKS_FROM_BEHIND:
            return False
    return was_in or not is_open_sideways(mesh, point)
