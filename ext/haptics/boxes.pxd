# cython: cdivision=True
# Axis-aligned boxes, as the nodes of a bounding volume hierarchy (BVH), and the tests against them.

from libc.math cimport INFINITY, copysign

from sensepipe_plugins.haptics._vectors cimport Vec, dot, minus, plus

cdef enum:
    DEEPEST = 64  # of a hierarchy
    UNEVEN_LEVELS = 40  # below these a box is split by count, so that DEEPEST is never passed


cdef struct Node:
    float low[3]
    float high[3]
    int first  # item, or else the first of two children that lie side by side
    int count  # of items; 0 if it has children


cdef struct Item:
    float centre[3]
    int index


cdef struct SweptBox:
    # The cube round a ball that moves along a line, ready for the slab test.
    Vec high, low  # its corners at the start
    Vec inverse_direction


cdef inline double inverse(double value) noexcept nogil:
    return 1 / copysign(max(abs(value), 1e-200), value)


cdef inline SweptBox swept_box(Vec start, Vec delta, double radius) noexcept nogil:
    cdef Vec corner = Vec(radius, radius, radius)
    cdef Vec inverse_direction = Vec(inverse(delta.x), inverse(delta.y), inverse(delta.z))
    return SweptBox(plus(start, corner), minus(start, corner), inverse_direction)


cdef inline double entry(const SweptBox* swept, const Node* box) noexcept nogil:
    """The slab test: the t at which it reaches the box. Infinite if it never does."""
    cdef double x0 = (box.low[0] - swept.high.x) * swept.inverse_direction.x
    cdef double x1 = (box.high[0] - swept.low.x) * swept.inverse_direction.x
    cdef double y0 = (box.low[1] - swept.high.y) * swept.inverse_direction.y
    cdef double y1 = (box.high[1] - swept.low.y) * swept.inverse_direction.y
    cdef double z0 = (box.low[2] - swept.high.z) * swept.inverse_direction.z
    cdef double z1 = (box.high[2] - swept.low.z) * swept.inverse_direction.z
    cdef double enters = max(min(x0, x1), min(y0, y1), min(z0, z1), 0.0)
    return enters if enters <= min(max(x0, x1), max(y0, y1), max(z0, z1)) else INFINITY


cdef inline double box_distance_squared(const Node* box, Vec scale, Vec point) noexcept nogil:
    cdef Vec gap = Vec(
        max(box.low[0] * scale.x - point.x, point.x - box.high[0] * scale.x, 0.0),
        max(box.low[1] * scale.y - point.y, point.y - box.high[1] * scale.y, 0.0),
        max(box.low[2] * scale.z - point.z, point.z - box.high[2] * scale.z, 0.0),
    )
    return dot(gap, gap)


cdef inline void empty(Node* box) noexcept nogil:
    cdef int axis
    for axis in range(3):
        box.low[axis], box.high[axis] = INFINITY, -INFINITY


cdef inline void grow(Node* box, const float* point) noexcept nogil:
    cdef int axis
    for axis in range(3):
        box.low[axis] = min(box.low[axis], point[axis])
        box.high[axis] = max(box.high[axis], point[axis])


cdef inline void enclose_children(Node* node, const Node* nodes) noexcept nogil:
    cdef const Node* children = &nodes[node.first]
    cdef int axis
    for axis in range(3):
        node.low[axis] = min(children[0].low[axis], children[1].low[axis])
        node.high[axis] = max(children[0].high[axis], children[1].high[axis])


cdef inline int partition(Item* items, int count, int depth) noexcept nogil:
    """Put first those below the middle of the longest side. Returns the size of the left child."""
    cdef Node box
    cdef Item item
    cdef int index, other, axis = 0, left = 0
    if depth >= UNEVEN_LEVELS:
        return count // 2
    empty(&box)
    for index in range(count):
        grow(&box, items[index].centre)
    for other in range(1, 3):
        if box.high[other] - box.low[other] > box.high[axis] - box.low[axis]:
            axis = other
    cdef float middle = (box.low[axis] + box.high[axis]) / 2
    for index in range(count):  # without a branch, as it could not be predicted
        item = items[index]
        items[index] = items[left]
        items[left] = item
        left += item.centre[axis] < middle
    return left if 0 < left < count else count // 2
