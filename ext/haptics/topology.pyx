# cython: cdivision=True
"""What only a triangle's neighbours can tell: how the surface curves, and whether it has an inside.

Files cannot be trusted to weld their seams or wind their faces alike, so vertices are matched
by position, and winding is ignored.
"""

import numpy as np

from sensepipe_plugins.haptics.rims import find_mouths

from libc.math cimport INFINITY, M_PI, copysign
from libc.stdint cimport int16_t, uint32_t, uint64_t

from sensepipe_plugins.haptics._boxes cimport Node, empty, grow
from sensepipe_plugins.haptics._memory cimport allocate
from sensepipe_plugins.haptics._mesh cimport SHEET, SOLID, VESSEL, Mesh, front_of, scaled_shape
from sensepipe_plugins.haptics._vectors cimport (
    Vec, along, dot, length, minus, ones, plus, times, to_vec, unit, zero,
)

cdef double SMOOTH_WITHIN = 0.77  # the cosine of 40 degrees; a sharper edge is felt as one
# A shell with an opening wider than either of these is no solid, whatever that opening is like.
cdef double HOLE_TO_SIZE = 0.4, HOLE_TO_GIRTH = 1.2
cdef double MOUTH_IN_SIGHT = 4  # widths of a narrower mouth. From farther, it is hard to find
cdef double LEAST_VESSEL = 0.001  # of the mesh's area. It spares looking into each of many shards

cdef enum:
    WIDEST_FAN = 256  # of triangles at a point. More stay flat, as the work grows by the square


cdef struct Topology:
    int triangles
    int points
    int* corners  # each one's point
    int* starts  # for each point, of its stretch of `fans`
    int* fans  # the triangles around each point
    float* fronts  # each triangle's unit normal
    int* shells  # for each point, another that is joined to it; in the end, their root
    int* rims  # the same, along open edges only; -1 for a point on none
    Node* boxes  # for each root
    double* areas  # for each root of a shell
    char* kinds  # of that shell
    char* wide  # for each root of a rim, whether it is too wide for a hole
    char* open_sides  # for each triangle, a bit for each


cdef object analyze(Mesh* mesh, vertices, int* corners, size_t count, cast_rays):
    """Fill in the mesh's faces. `corners` are in the tree's order, and are overwritten.

    `vertices` is a contiguous array of float32.
    Returns a row for each edge of a hole to close: its two vertices, and a number for that hole.
    """
    cdef size_t points = len(vertices)
    cdef const float* coordinates = <float*><size_t>vertices.ctypes.data
    cdef double tiny = scaled_shape(mesh, ones()).skin / 1000
    cdef size_t slots = 1 << int(2 * points).bit_length()
    scratch = []
    cdef int* table = <int*>allocate(scratch, slots * sizeof(int))
    cdef int* point_of = <int*>allocate(scratch, points * sizeof(int))
    cdef Topology mesh_map = Topology(
        count,
        points,
        corners,
        <int*>allocate(scratch, (points + 2) * sizeof(int)),
        <int*>allocate(scratch, 3 * count * sizeof(int)),
        <float*>allocate(scratch, 3 * count * sizeof(float)),
        <int*>allocate(scratch, points * sizeof(int)),
        <int*>allocate(scratch, points * sizeof(int)),
        <Node*>allocate(scratch, points * sizeof(Node)),
        <double*>allocate(scratch, points * sizeof(double)),
        <char*>allocate(scratch, points),
        <char*>allocate(scratch, points),
        <char*>allocate(scratch, count),
    )
    with nogil:
        weld(&mesh_map, coordinates, table, slots, point_of, tiny)
        gather_fans(&mesh_map, mesh)
        shade(&mesh_map, mesh)
        join_shells_and_rims(&mesh_map)
        mark_rims_sharp(&mesh_map, mesh)
        find_solids(&mesh_map, mesh, coordinates)
    holes = find_vessels(&mesh_map, mesh, vertices, cast_rays)
    cdef int index
    with nogil:
        for index in range(mesh_map.triangles):
            mesh.faces[index].shell = mesh_map.kinds[shell_of(&mesh_map, index)]
    return holes


cdef find_vessels(Topology* map, const Mesh* mesh, vertices, cast_rays):
    """Mark the shells that have a mouth. Returns the edges of the holes in those, and in solids."""
    cdef int index, side, start, end, shell, rim
    cdef double area = 0
    for index in range(map.points):
        area += map.areas[index]
    rows, measures = [], []
    for index in range(map.triangles):
        if not map.open_sides[index]:
            continue
        shell = shell_of(map, index)
        if map.kinds[shell] == SHEET and map.areas[shell] < LEAST_VESSEL * area:
            continue
        for side in range(3):
            if map.open_sides[index] >> side & 1:
                start, end = map.corners[3 * index + side], map.corners[3 * index + (side + 1) % 3]
                rim = root_of(map.rims, start)
                rows.append((start, end, rim, shell, map.wide[rim], map.kinds[shell]))
                front = front_of(&mesh.triangles[index])
                measures.append((front.x, front.y, front.z, diagonal(&map.boxes[shell])))
    if not rows:
        return np.empty((0, 3), np.intc)
    edges, measures = np.array(rows, np.intc), np.array(measures)
    rims, shells, wide, kinds = edges[:, 2:].T
    mouths = find_mouths(
        vertices[edges[:, :2]], rims, measures[:, :3], measures[:, 3], wide > 0, cast_rays
    )
    for shell in np.unique(shells[mouths]):
        map.kinds[shell] = VESSEL
    is_hollow = (kinds == SOLID) | np.isin(shells, shells[mouths])
    return edges[is_hollow & ~mouths & (wide == 0), :3]


cdef inline int shell_of(Topology* map, int triangle) noexcept nogil:
    return root_of(map.shells, map.corners[3 * triangle])


cdef inline float snapped(float coordinate, double tiny) noexcept nogil:
    """So that -0 is 0, and so is the sine of a whole turn, where a lathed shape meets itself."""
    return coordinate if abs(coordinate) > tiny else 0


cdef inline bint coincide(const float* one, const float* other, double tiny) noexcept nogil:
    cdef int axis
    for axis in range(3):
        if snapped(one[axis], tiny) != snapped(other[axis], tiny):
            return False
    return True


cdef void weld(
    Topology* map, const float* vertices, int* table, size_t slots, int* point_of, double tiny
) noexcept nogil:
    """Make each corner name the first vertex at its position. The table holds those, plus one."""
    cdef int vertex, axis, corner
    cdef uint64_t slot
    cdef float coordinate
    for vertex in range(map.points):
        slot = 0
        for axis in range(3):
            coordinate = snapped(vertices[3 * vertex + axis], tiny)
            slot = (slot + (<uint32_t*>&coordinate)[0]) * 0x9E3779B97F4A7C15ULL
        slot = (slot >> 32) & (slots - 1)
        while table[slot]:
            if coincide(vertices + 3 * vertex, vertices + 3 * (table[slot] - 1), tiny):
                break
            slot = (slot + 1) & (slots - 1)
        else:
            table[slot] = vertex + 1
        point_of[vertex] = table[slot] - 1
    for corner in range(3 * map.triangles):
        map.corners[corner] = point_of[map.corners[corner]]


cdef void gather_fans(Topology* map, const Mesh* mesh) noexcept nogil:
    cdef int corner, point, index
    cdef Vec front
    for corner in range(3 * map.triangles):
        map.starts[map.corners[corner] + 2] += 1
    for point in range(map.points):
        map.starts[point + 2] += map.starts[point + 1]
    for corner in range(3 * map.triangles):
        point = map.corners[corner]
        map.fans[map.starts[point + 1]] = corner // 3
        map.starts[point + 1] += 1
    for index in range(map.triangles):
        front = unit(front_of(&mesh.triangles[index]))
        map.fronts[3 * index] = front.x
        map.fronts[3 * index + 1] = front.y
        map.fronts[3 * index + 2] = front.z


cdef void shade(const Topology* map, Mesh* mesh) noexcept nogil:
    """Give each corner the mean normal, by area, of the triangles that lie nearly flat with it."""
    cdef int point, size, one, other, index, corner
    cdef Vec fronts[WIDEST_FAN]
    cdef Vec areas[WIDEST_FAN]
    cdef Vec total
    cdef double cosine
    cdef int16_t* normal
    for point in range(map.points):
        size = map.starts[point + 1] - map.starts[point]
        if size > WIDEST_FAN:
            continue
        for one in range(size):
            index = map.fans[map.starts[point] + one]
            fronts[one] = to_vec(map.fronts + 3 * index)
            areas[one] = front_of(&mesh.triangles[index])
        for one in range(size):
            index, total = map.fans[map.starts[point] + one], zero()
            for other in range(size):
                cosine = dot(fronts[one], fronts[other])
                if abs(cosine) > SMOOTH_WITHIN:
                    total = along(total, areas[other], copysign(1, cosine))
                else:
                    mesh.faces[index].sharp = True
            total = times(unit(total), 32767)
            corner = map.corners[3 * index + 1] == point
            corner += 2 * (map.corners[3 * index + 2] == point)
            normal = mesh.faces[index].normals[corner]
            normal[0], normal[1], normal[2] = <int16_t>total.x, <int16_t>total.y, <int16_t>total.z


cdef inline int root_of(int* groups, int point) noexcept nogil:
    """Union-find, with path halving."""
    while groups[point] != point:
        groups[point] = groups[groups[point]]
        point = groups[point]
    return point


cdef inline void join(int* groups, int one, int other) noexcept nogil:
    one, other = root_of(groups, one), root_of(groups, other)
    groups[max(one, other)] = min(one, other)


cdef void join_shells_and_rims(Topology* map) noexcept nogil:
    cdef int point, index, side, start, end, apex
    for point in range(map.points):
        map.shells[point], map.rims[point] = point, -1
    for index in range(map.triangles):
        for side in range(3):
            start, end = map.corners[3 * index + side], map.corners[3 * index + (side + 1) % 3]
            if side:
                join(map.shells, start, end)
            apex = map.corners[3 * index + (side + 2) % 3]
            if start != end != apex != start and is_open(map, start, end, apex):
                map.rims[start] = start if map.rims[start] < 0 else map.rims[start]
                map.rims[end] = end if map.rims[end] < 0 else map.rims[end]
                join(map.rims, start, end)
                map.open_sides[index] |= 1 << side


cdef void mark_rims_sharp(const Topology* map, Mesh* mesh) noexcept nogil:
    cdef int corner
    for corner in range(3 * map.triangles):
        if map.rims[map.corners[corner]] >= 0:
            mesh.faces[corner // 3].sharp = True


cdef inline bint is_open(const Topology* map, int start, int end, int apex) noexcept nogil:
    """Whether no triangle has this edge, but the one with this apex and its doubles."""
    cdef int place
    cdef const int* other
    if map.starts[start + 1] - map.starts[start] > map.starts[end + 1] - map.starts[end]:
        start, end = end, start  # search the smaller fan
    cdef int first = map.starts[start]
    for place in range(first, min(map.starts[start + 1], first + WIDEST_FAN)):
        other = map.corners + 3 * map.fans[place]
        if end in (other[0], other[1], other[2]) and apex not in (other[0], other[1], other[2]):
            return False
    return True


cdef void measure(Topology* map, int* groups, const float* vertices) noexcept nogil:
    """Put a box round each group. A root comes before the rest of its group."""
    cdef int point
    for point in range(map.points):
        if groups[point] == point:
            empty(&map.boxes[point])
        if groups[point] >= 0:
            grow(&map.boxes[root_of(groups, point)], vertices + 3 * point)


cdef inline float diagonal(const Node* box) noexcept nogil:
    return length(minus(to_vec(box.high), to_vec(box.low)))


cdef void find_solids(Topology* map, Mesh* mesh, const float* vertices) noexcept nogil:
    cdef int point, index, shell
    cdef const Node* box
    cdef double size, girth, widest = 0
    cdef float* widths = <float*>map.starts  # of each rim. The fans are done with
    mesh.has_rims = False
    measure(map, map.rims, vertices)
    for point in range(map.points):
        widths[point] = diagonal(&map.boxes[point]) if map.rims[point] == point else 0
        map.kinds[point] = SOLID
        if widths[point] > widest:
            widest, mesh.has_rims = widths[point], True
            box = &map.boxes[point]
            mesh.mouth = times(plus(to_vec(box.low), to_vec(box.high)), 0.5)
    measure(map, map.shells, vertices)
    for index in range(map.triangles):
        map.areas[shell_of(map, index)] += length(front_of(&mesh.triangles[index])) / 2
    for point in range(map.points):
        if widths[point] > 0:
            shell = root_of(map.shells, point)
            size = diagonal(&map.boxes[shell])
            girth = map.areas[shell] / (M_PI * size)  # the diameter of a tube as long and as large
            map.wide[point] = widths[point] > min(HOLE_TO_SIZE * size, HOLE_TO_GIRTH * girth)
            if map.wide[point]:
                map.kinds[shell] = SHEET
            if widths[point] == widest:
                mesh.mouth_range = INFINITY if map.wide[point] else MOUTH_IN_SIGHT * widest
