# cython: cdivision=True
# A mesh in a bounding volume hierarchy, and the traversal of it that every query shares.
#
# A line is a start and a delta, and t runs along it from 0 to 1.

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int16_t, int8_t

from sensepipe_plugins.haptics._boxes cimport (
    DEEPEST, Node, SweptBox, box_distance_squared, entry, swept_box,
)
from sensepipe_plugins.haptics._bumps cimport Mapping
from sensepipe_plugins.haptics._vectors cimport (
    Vec, cross, dot, length, minus, ones, scaled, to_vec, unscaled,
)

cdef enum:
    MOST_ROOTS = 8

cdef enum:
    # Kinds of shell, by how surely each can shut a point in.
    VESSEL  # hollow, with a mouth to go in by
    SHEET
    SOLID


cdef struct Triangle:
    float corners[3][3]


cdef struct Face:
    int16_t normals[3][3]  # at each corner, on the triangle's front; of any length
    int8_t shell  # the kind that it is part of
    int8_t sharp  # whether a corner is on a sharp edge or a rim


cdef struct Mesh:
    Node* nodes
    Triangle* triangles
    Face* faces
    const Mapping* mappings  # NULL if it has no normal map
    bint has_rims  # edges with a triangle on one side only
    Vec mouth  # the middle of the widest rim
    double mouth_range  # from how far it is a plain way out


cdef struct Shape:
    # A mesh with a positive scale along each of its axes, so that all sizes share one hierarchy.
    const Mesh* mesh
    Vec scale
    double skin  # the nearest that a point may come


cdef struct Corners:
    Vec a, b, c


cdef struct Traversal:
    # Visits the leaves that a ball may meet on its way along a line, nearest first.
    const Node* nodes
    SweptBox swept  # in the mesh's own scale
    int waiting
    int stack[DEEPEST + MOST_ROOTS]
    double entries[DEEPEST + MOST_ROOTS]


cdef inline Shape scaled_shape(const Mesh* mesh, Vec scale) noexcept nogil:
    """Its skin is a small part of it, up to 5 micrometres, but more than its floats' rounding."""
    cdef Vec low = scaled(to_vec(mesh.nodes.low), scale)
    cdef Vec high = scaled(to_vec(mesh.nodes.high), scale)
    cdef double rounding = 2e-7 * sqrt(max(dot(low, low), dot(high, high)))
    return Shape(mesh, scale, max(min(5e-5 * length(minus(high, low)), 5e-6), rounding))


cdef inline double diameter(const Shape* shape) noexcept nogil:
    cdef const Node* box = shape.mesh.nodes
    return length(scaled(minus(to_vec(box.high), to_vec(box.low)), shape.scale))


cdef inline double distance_squared(const Shape* shape, int node, Vec point) noexcept nogil:
    """To the box of a node. That of node 0 holds the whole shape."""
    return box_distance_squared(&shape.mesh.nodes[node], shape.scale, point)


cdef inline Corners corners_of(const Shape* shape, int index) noexcept nogil:
    cdef const Triangle* triangle = &shape.mesh.triangles[index]
    return Corners(
        scaled(to_vec(triangle.corners[0]), shape.scale),
        scaled(to_vec(triangle.corners[1]), shape.scale),
        scaled(to_vec(triangle.corners[2]), shape.scale),
    )


cdef inline Vec normal_of(Corners triangle) noexcept nogil:
    """Of the side from which it is anticlockwise, and as long as twice its area."""
    return cross(minus(triangle.b, triangle.a), minus(triangle.c, triangle.a))


cdef inline Vec front_of(const Triangle* triangle) noexcept nogil:
    """The same, in the mesh's own scale."""
    cdef Vec a = to_vec(triangle.corners[0]), b = to_vec(triangle.corners[1])
    return normal_of(Corners(a, b, to_vec(triangle.corners[2])))


cdef inline void begin_traversal(
    Traversal* walk, const Shape* shape, Vec start, Vec delta, double radius
) noexcept nogil:
    cdef SweptBox swept = swept_box(start, delta, radius)
    cdef Vec shrink = unscaled(ones(), shape.scale)
    walk.nodes, walk.waiting = shape.mesh.nodes, 0
    walk.swept.high, walk.swept.low = scaled(swept.high, shrink), scaled(swept.low, shrink)
    walk.swept.inverse_direction = scaled(swept.inverse_direction, shape.scale)


cdef inline void push_root(Traversal* walk, int root) noexcept nogil:
    walk.stack[walk.waiting] = root
    walk.entries[walk.waiting] = entry(&walk.swept, &walk.nodes[root])
    walk.waiting += walk.entries[walk.waiting] <= 1


cdef inline const Node* next_leaf(Traversal* walk, double until) noexcept nogil:
    """The next leaf that is reached by t = `until`. NULL when none is."""
    cdef const Node* nodes = walk.nodes
    cdef const Node* node
    cdef double near, other
    cdef int nearer
    while walk.waiting:
        walk.waiting -= 1
        node, near = &nodes[walk.stack[walk.waiting]], walk.entries[walk.waiting]
        while near <= until:
            if node.count:
                return node
            near = entry(&walk.swept, &nodes[node.first])
            other = entry(&walk.swept, &nodes[node.first + 1])
            nearer = other < near
            walk.stack[walk.waiting] = node.first + 1 - nearer
            walk.entries[walk.waiting] = max(near, other)
            walk.waiting += max(near, other) <= until
            node, near = &nodes[node.first + nearer], min(near, other)
    return NULL


cdef inline double ray_triangle(Corners triangle, Vec start, Vec delta) noexcept nogil:
    """The t at which a line passes through a triangle. Infinite if it does not."""
    cdef Vec a = minus(triangle.a, start), b = minus(triangle.b, start)
    cdef Vec c = minus(triangle.c, start)
    # Two triangles work out their shared edge alike, so no line slips between them.
    cdef double u = dot(delta, cross(b, c)), v = dot(delta, cross(c, a))
    cdef double w = dot(delta, cross(a, b))
    if (min(u, v, w) < 0 and max(u, v, w) > 0) or u + v + w == 0:
        return INFINITY
    cdef double t = dot(a, cross(b, c)) / (u + v + w)
    return t if t >= 0 else INFINITY


cdef inline int cast(const Shape* shape, Vec start, Vec delta, double* t) noexcept nogil:
    """The first triangle on a line, or -1. Sets `t` to where the line meets it."""
    cdef Traversal walk
    cdef int index, found = -1
    cdef double here
    t[0] = 1
    begin_traversal(&walk, shape, start, delta, shape.skin)
    push_root(&walk, 0)
    cdef const Node* leaf = next_leaf(&walk, 1)
    while leaf:
        for index in range(leaf.first, leaf.first + leaf.count):
            here = ray_triangle(corners_of(shape, index), start, delta)
            if here <= t[0]:
                t[0], found = here, index
        leaf = next_leaf(&walk, t[0])
    return found
