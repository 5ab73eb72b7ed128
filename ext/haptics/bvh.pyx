# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Makes a mesh ready to touch. The work is done without the GIL."""

import numpy as np

include "vectors.pxi"
include "tree.pxi"
include "topology.pxi"

cdef enum:
    LEAF = 4
    UNEVEN_LEVELS = 40  # below these a box is split by count, so that DEEPEST is never passed


cdef struct Item:
    float centre[3]
    int index


cdef struct Builder:
    const float* vertices
    const int* corners
    Item* items
    Mesh* mesh
    int nodes


cdef class Tree:
    """`vertices` must be finite, and `triangles` name them.

    Triangles of no area are left out, and holes are closed. A vessel's mouth is no hole.
    """

    cdef Mesh mesh
    cdef object memory

    def __init__(self, vertices, triangles):
        if len(rims := self.build(vertices, triangles)):
            vertices, triangles = with_lids(np.asarray(vertices), triangles, rims)
            self.build(vertices, triangles)

    cdef build(self, vertices, triangles):
        cdef const float[:, ::1] points = np.ascontiguousarray(vertices, np.float32)
        cdef const int[:, ::1] corners = np.ascontiguousarray(triangles, np.intc)
        cdef size_t count = corners.shape[0]
        self.memory = []
        self.mesh.nodes = <Node*>reserve(self.memory, (2 * count + 2) * sizeof(Node))
        self.mesh.triangles = <Triangle*>reserve(self.memory, count * sizeof(Triangle))
        self.mesh.finishes = <Finish*>reserve(self.memory, count * sizeof(Finish))
        scratch = []
        cdef Item* items = <Item*>reserve(scratch, count * sizeof(Item))
        cdef Builder builder = Builder(&points[0, 0], &corners[0, 0], items, &self.mesh, 2)
        cdef int[:, ::1] sorted_corners = np.empty((count, 3), np.intc)
        cdef int index, corner, kept
        with nogil:
            kept = gather(&builder, count)
            if kept:
                split(&builder, 0, 0, kept, 0)
                self.mesh.skin = skin_for(self.mesh.nodes)
            for index in range(kept):
                for corner in range(3):
                    sorted_corners[index, corner] = corners[items[index].index, corner]
        if not kept:
            raise ValueError("none of its triangles has any area")
        return finish(&self.mesh, points, sorted_corners[:kept], self.cast)

    @property
    def address(self):
        """Of its `Mesh`."""
        return <size_t>&self.mesh

    def cast(self, const double[:, ::1] starts, const double[:, ::1] ways):
        """For each line, the share of it that is before the first triangle. Infinite for a miss."""
        shares = np.empty(min(starts.shape[0], ways.shape[0]))
        cdef double[::1] out = shares
        cdef int row
        for row in range(out.shape[0]):
            start, way = <Vec*>&starts[row, 0], <Vec*>&ways[row, 0]
            if cast(&self.mesh, start[0], way[0], &out[row]) < 0:
                out[row] = INFINITY
        return shares


cdef with_lids(vertices, triangles, rims):
    """Each hole gains a fan of triangles about its middle."""
    _, holes, counts = np.unique(rims[:, 2], return_inverse=True, return_counts=True)
    middles = np.zeros((len(counts), 3))
    np.add.at(middles, holes, vertices[rims[:, :2]].mean(axis=1) / counts[holes, None])
    lids = np.column_stack([rims[:, 1], rims[:, 0], len(vertices) + holes])
    return np.vstack([vertices, middles]), np.vstack([triangles, lids])


cdef void* reserve(list owner, size_t size) except NULL:
    """Zeroed memory that starts on a cache line, and lasts as long as `owner`."""
    cdef unsigned char[::1] block = np.zeros(size + 64, np.uint8)
    owner.append(block)
    return <void*>((<size_t>&block[0] + 63) & ~<size_t>63)


cdef double skin_for(const Node* box) noexcept nogil:
    """A small share of the mesh, up to 5 micrometres, but always more than its floats' rounding."""
    cdef Vec low = widen(box.low), high = widen(box.high)
    return max(min(5e-5 * length(minus(high, low)), 5e-6), 2e-7 * max(length(low), length(high)))


cdef inline Triangle triangle_at(const Builder* builder, int index) noexcept nogil:
    cdef Triangle triangle
    cdef int corner, axis
    for corner in range(3):
        for axis in range(3):
            triangle.corners[corner][axis] = (
                builder.vertices[3 * builder.corners[3 * index + corner] + axis]
            )
    return triangle


cdef int gather(Builder* builder, int count) noexcept nogil:
    """List the triangles that have an area. Returns how many do."""
    cdef int index, axis, kept = 0
    cdef Triangle t
    for index in range(count):
        t = triangle_at(builder, index)
        if not same(front_of(&t), zero()):
            for axis in range(3):
                builder.items[kept].centre[axis] = (
                    t.corners[0][axis] + t.corners[1][axis] + t.corners[2][axis]
                )
            builder.items[kept].index = index
            kept += 1
    return kept


cdef inline void empty(Node* box) noexcept nogil:
    cdef int axis
    for axis in range(3):
        box.low[axis], box.high[axis] = INFINITY, -INFINITY


cdef inline void grow(Node* box, const float* point) noexcept nogil:
    cdef int axis
    for axis in range(3):
        box.low[axis] = min(box.low[axis], point[axis])
        box.high[axis] = max(box.high[axis], point[axis])


cdef void split(Builder* builder, int number, int first, int count, int depth) noexcept nogil:
    cdef Node* node = &builder.mesh.nodes[number]
    cdef int index, corner, left
    empty(node)
    if count <= LEAF:
        node.first, node.count = first, count
        for index in range(first, first + count):
            builder.mesh.triangles[index] = triangle_at(builder, builder.items[index].index)
            for corner in range(3):
                grow(node, builder.mesh.triangles[index].corners[corner])
        return
    left = partition(builder.items + first, count) if depth < UNEVEN_LEVELS else 0
    if left == 0 or left == count:
        left = count // 2
    node.first = builder.nodes
    builder.nodes += 2
    split(builder, node.first, first, left, depth + 1)
    split(builder, node.first + 1, first + left, count - left, depth + 1)
    for index in range(node.first, node.first + 2):
        grow(node, builder.mesh.nodes[index].low)
        grow(node, builder.mesh.nodes[index].high)


cdef int partition(Item* items, int count) noexcept nogil:
    """Put first those below the middle of the longest side. Returns how many they are."""
    cdef Node box
    cdef Item item
    cdef int index, other, axis = 0, left = 0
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
    return left
