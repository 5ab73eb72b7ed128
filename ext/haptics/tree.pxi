# A mesh in a tree of boxes, and the walk through it that every query shares.

from libc.math cimport INFINITY, copysign
from libc.stdint cimport int8_t, int16_t

cdef extern from * nogil:
    void prefetch "__builtin_prefetch" (const void*)

cdef enum:
    DEEPEST = 64  # of a tree
    MOST_ROOTS = 8


cdef enum:
    # Kinds of shell, by how surely each can shut a point in.
    VESSEL  # hollow, with a mouth to go in by
    SHEET
    SOLID


cdef struct Node:
    float low[3]
    float high[3]
    int first  # triangle, or else the first of two children that lie side by side
    int count  # of triangles; 0 if it has children


cdef struct Triangle:
    float corners[3][3]


cdef struct Finish:
    int16_t normals[3][3]  # at each corner, on the triangle's front; of any length
    int8_t shell  # the kind that it is part of
    int8_t sharp  # whether a corner is on a sharp edge or a rim


cdef struct Mesh:
    Node* nodes
    Triangle* triangles
    Finish* finishes
    bint has_rims  # edges with a triangle on one side only
    Vec mouth  # the middle of the widest rim
    double mouth_range  # from how far it is a plain way out
    double skin  # the nearest that a point may come


cdef struct Patch:
    # Branches that hold all of a mesh within `reach` of `centre`. A walk that stays so near can
    # start from them, which is what makes a fine mesh cost little more than a coarse one.
    Vec centre
    double reach
    int count
    int roots[MOST_ROOTS]


cdef struct Walk:
    # Visits the leaves that a ball may meet on its way along a line, nearest first.
    const Mesh* mesh
    Vec start
    Vec pace  # the inverse of the line's length along each axis
    double radius
    int waiting
    int stack[DEEPEST + MOST_ROOTS]
    double entries[DEEPEST + MOST_ROOTS]


cdef inline double inverse(double value) noexcept nogil:
    return 1 / copysign(max(abs(value), 1e-200), value)


cdef inline double entry(const Walk* walk, const Node* box) noexcept nogil:
    """What share of the line is gone when the ball reaches the box. Infinite if it never does."""
    cdef double x0 = (box.low[0] - (walk.start.x + walk.radius)) * walk.pace.x
    cdef double x1 = (box.high[0] - (walk.start.x - walk.radius)) * walk.pace.x
    cdef double y0 = (box.low[1] - (walk.start.y + walk.radius)) * walk.pace.y
    cdef double y1 = (box.high[1] - (walk.start.y - walk.radius)) * walk.pace.y
    cdef double z0 = (box.low[2] - (walk.start.z + walk.radius)) * walk.pace.z
    cdef double z1 = (box.high[2] - (walk.start.z - walk.radius)) * walk.pace.z
    cdef double enters = max(min(x0, x1), min(y0, y1), min(z0, z1), 0.0)
    return enters if enters <= min(max(x0, x1), max(y0, y1), max(z0, z1)) else INFINITY


cdef inline void set_out(
    Walk* walk, const Mesh* mesh, Vec start, Vec way, double radius
) noexcept nogil:
    walk.mesh, walk.start, walk.radius, walk.waiting = mesh, start, radius, 0
    walk.pace = Vec(inverse(way.x), inverse(way.y), inverse(way.z))


cdef inline void visit(Walk* walk, int root) noexcept nogil:
    walk.stack[walk.waiting] = root
    walk.entries[walk.waiting] = entry(walk, &walk.mesh.nodes[root])
    walk.waiting += walk.entries[walk.waiting] <= 1


cdef inline const Node* next_leaf(Walk* walk, double until) noexcept nogil:
    """The next leaf that is reached within `until`, a share of the line. NULL when none is."""
    cdef const Node* nodes = walk.mesh.nodes
    cdef const Node* node
    cdef double near, other
    cdef int nearer
    while walk.waiting:
        walk.waiting -= 1
        node, near = &nodes[walk.stack[walk.waiting]], walk.entries[walk.waiting]
        while near <= until:
            if node.count:
                return node
            near, other = entry(walk, &nodes[node.first]), entry(walk, &nodes[node.first + 1])
            nearer = other < near
            walk.stack[walk.waiting] = node.first + 1 - nearer
            walk.entries[walk.waiting] = max(near, other)
            walk.waiting += max(near, other) <= until
            node, near = &nodes[node.first + nearer], min(near, other)
    return NULL


cdef void lay_patch(Patch* patch, const Mesh* mesh, Vec centre, double reach) noexcept nogil:
    """Open the branches that are within reach, in turn, for as long as there is room."""
    cdef const Node* node
    cdef int near[2]
    cdef int child, found, index = 0, unopened = 0
    patch.centre, patch.reach, patch.count, patch.roots[0] = centre, reach, 1, 0
    while unopened < patch.count:
        index %= patch.count
        node, found = &mesh.nodes[patch.roots[index]], 0
        for child in range(node.first, node.first + 2 * (not node.count)):
            near[found] = child
            found += box_distance_squared(&mesh.nodes[child], centre) <= reach * reach
        if node.count or patch.count + found > MOST_ROOTS + 1:
            index, unopened = index + 1, unopened + 1
            continue
        patch.count -= 1
        patch.roots[index] = patch.roots[patch.count]
        for child in range(found):
            patch.roots[patch.count] = near[child]
            patch.count += 1
        index, unopened = index + 1, 0


cdef inline double box_distance_squared(const Node* box, Vec point) noexcept nogil:
    cdef Vec gap = Vec(
        max(box.low[0] - point.x, point.x - box.high[0], 0.0),
        max(box.low[1] - point.y, point.y - box.high[1], 0.0),
        max(box.low[2] - point.z, point.z - box.high[2], 0.0),
    )
    return dot(gap, gap)


cdef inline Vec front_of(const Triangle* triangle) noexcept nogil:
    """The normal of the side from which it is anticlockwise, as long as twice its area."""
    cdef Vec a = widen(triangle.corners[0])
    return cross(minus(widen(triangle.corners[1]), a), minus(widen(triangle.corners[2]), a))


cdef inline double piercing(const Triangle* triangle, Vec start, Vec way) noexcept nogil:
    """The share of a line at which it passes through a triangle. Infinite if it does not."""
    cdef Vec a = minus(widen(triangle.corners[0]), start)
    cdef Vec b = minus(widen(triangle.corners[1]), start)
    cdef Vec c = minus(widen(triangle.corners[2]), start)
    # Two triangles work out their shared edge alike, so no line slips between them.
    cdef double u = dot(way, cross(b, c)), v = dot(way, cross(c, a)), w = dot(way, cross(a, b))
    if (min(u, v, w) < 0 and max(u, v, w) > 0) or u + v + w == 0:
        return INFINITY
    cdef double share = dot(a, cross(b, c)) / (u + v + w)
    return share if share >= 0 else INFINITY


cdef inline int cast(const Mesh* mesh, Vec start, Vec way, double* share) noexcept nogil:
    """The first triangle on a line, or -1. Sets `share` to how much of the line is before it."""
    cdef Walk walk
    cdef int index, found = -1
    cdef double here
    share[0] = 1
    set_out(&walk, mesh, start, way, mesh.skin)
    visit(&walk, 0)
    cdef const Node* leaf = next_leaf(&walk, 1)
    while leaf:
        for index in range(leaf.first, leaf.first + leaf.count):
            here = piercing(&mesh.triangles[index], start, way)
            if here <= share[0]:
                share[0], found = here, index
        leaf = next_leaf(&walk, share[0])
    return found
