# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Builds a mesh's bounding volume hierarchy (BVH), ready to touch, without the GIL."""

import numpy as np

from libc.math cimport INFINITY

from sensepipe_plugins.haptics._boxes cimport Item, Node, empty, enclose_children, grow, partition
from sensepipe_plugins.haptics._bumps cimport Mapping
from sensepipe_plugins.haptics._memory cimport allocate
from sensepipe_plugins.haptics._mesh cimport (
    Face, Mesh, Shape, Triangle, cast, front_of, scaled_shape,
)
from sensepipe_plugins.haptics._topology cimport analyze
from sensepipe_plugins.haptics._vectors cimport Vec, ones, same, zero

cdef enum:
    LEAF = 4


cdef struct Builder:
    const float* vertices
    const int* corners
    Item* items
    Mesh* mesh
    int nodes


cdef class Tree:
    """A mesh that rays can be cast at. `vertices` must be finite, and `triangles` name them.

    Triangles of no area are left out, and holes are closed. A vessel's mouth is no hole.
    """

    cdef Mesh mesh
    cdef object memory
    cdef object __weakref__

    def __init__(self, vertices, triangles, bumps=None):
        mappings = bumps.mappings(vertices, triangles) if bumps else ()
        if len(rims := self.build(vertices, triangles, mappings)):
            vertices, triangles = with_holes_filled(np.asarray(vertices), triangles, rims)
            self.build(vertices, triangles, mappings)
        self.memory.append(bumps)

    cdef build(self, vertices, triangles, mappings):
        cdef const float[:, ::1] points = np.ascontiguousarray(vertices, np.float32)
        cdef const int[:, ::1] corners = np.ascontiguousarray(triangles, np.intc)
        cdef size_t count = corners.shape[0]
        self.memory = []
        self.mesh.nodes = <Node*>allocate(self.memory, (2 * count + 2) * sizeof(Node))
        self.mesh.triangles = <Triangle*>allocate(self.memory, count * sizeof(Triangle))
        self.mesh.faces = <Face*>allocate(self.memory, count * sizeof(Face))
        scratch = []
        cdef Item* items = <Item*>allocate(scratch, count * sizeof(Item))
        cdef Builder builder = Builder(&points[0, 0], &corners[0, 0], items, &self.mesh, 2)
        cdef int[:, ::1] sorted_corners = np.empty((count, 3), np.intc)
        cdef int index, corner, kept
        with nogil:
            kept = gather(&builder, count)
            if kept:
                split(&builder, 0, 0, kept, 0)
            for index in range(kept):
                for corner in range(3):
                    sorted_corners[index, corner] = corners[items[index].index, corner]
        if not kept:
            raise ValueError("none of its triangles has any area")
        if len(mappings):
            self.mesh.mappings = sorted_mappings(self.memory, mappings, items, kept)
        return analyze(&self.mesh, np.asarray(points), &sorted_corners[0, 0], kept, self.cast)

    @property
    def address(self):
        """Of its `Mesh`."""
        return <size_t>&self.mesh

    def cast(self, const double[:, ::1] starts, const double[:, ::1] ways):
        """For each line, the fraction of it that is before the first triangle, or infinity."""
        shares = np.empty(min(starts.shape[0], ways.shape[0]))
        cdef double[::1] out = shares
        cdef Shape shape = scaled_shape(&self.mesh, ones())
        cdef int row
        for row in range(out.shape[0]):
            start, delta = <Vec*>&starts[row, 0], <Vec*>&ways[row, 0]
            if cast(&shape, start[0], delta[0], &out[row]) < 0:
                out[row] = INFINITY
        return shares


cdef Mapping* sorted_mappings(list memory, rows, const Item* items, int count) except NULL:
    """In the tree's order. The lids of holes come after the last row, and have none."""
    cdef const Mapping* given = <Mapping*><size_t>rows.ctypes.data
    cdef Mapping* mappings = <Mapping*>allocate(memory, count * sizeof(Mapping))
    cdef int index, known = len(rows)
    with nogil:
        for index in range(count):
            if items[index].index < known:
                mappings[index] = given[items[index].index]
    return mappings


cdef with_holes_filled(vertices, triangles, rims):
    """Each hole gains a fan of triangles about its middle."""
    _, holes, counts = np.unique(rims[:, 2], return_inverse=True, return_counts=True)
    middles = np.zeros((len(counts), 3))
    np.add.at(middles, holes, vertices[rims[:, :2]].mean(axis=1) / counts[holes, None])
    lids = np.column_stack([rims[:, 1], rims[:, 0], len(vertices) + holes])
    return np.vstack([vertices, middles]), np.vstack([triangles, lids])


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
    left = partition(builder.items + first, count, depth)
    node.first = builder.nodes
    builder.nodes += 2
    split(builder, node.first, first, left, depth + 1)
    split(builder, node.first + 1, first + left, count - left, depth + 1)
    enclose_children(node, builder.mesh.nodes)
