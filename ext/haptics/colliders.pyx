# cython: cdivision=True
"""Builds the sets of bodies that the broad phase searches. The work is done without the GIL."""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memset

from sensepipe_plugins.haptics._bodies cimport LEVELS, Body, BodySet, Material, enclose_body
from sensepipe_plugins.haptics._boxes cimport Item, Node, enclose_children, partition
from sensepipe_plugins.haptics._memory cimport allocate
from sensepipe_plugins.haptics._mesh cimport Mesh, scaled_shape
from sensepipe_plugins.haptics._vectors cimport Quat, Vec

cdef double MOST_SLACK = 1.5  # how far refitting may let the boxes grow, before a rebuild

COLLIDER = np.dtype([
    ("id", "i8"), ("mesh", "u8"), ("members", "u8"),
    ("position", "3f8"), ("orientation", "4f8"), ("scale", "3f8"), ("material", "5f8"),
])


cdef struct Collider:
    # A row of COLLIDER. One with neither address is absent.
    int64_t id
    uint64_t mesh, members
    Vec position
    Quat orientation
    Vec scale
    Material material


cdef class ColliderSet:
    """Rows of COLLIDER in a bounding volume hierarchy. Python never changes one once it is made.

    `owners` keeps alive what the rows point to. `path` is the set's own index at each level above
    it. The hierarchy of `previous` is refitted, if that will do, in place of building one.
    """

    cdef BodySet set
    cdef object memory, owners
    cdef int present
    cdef double built_size

    def __init__(self, rows, owners, tuple path, ColliderSet previous=None):
        rows = np.ascontiguousarray(rows, COLLIDER)
        cdef const Collider* colliders = <Collider*><size_t>rows.ctypes.data
        cdef int index, level = len(path), count = len(rows)
        cdef Body template
        memset(&template, 0, sizeof(Body))
        for index in range(level):
            template.path[index] = path[index]
        template.copies = count if level == LEVELS - 1 else 0
        self.memory, self.owners = [], owners
        self.set.bodies, self.set.count = <Body*>allocate(self.memory, count * sizeof(Body)), count
        with nogil:
            for index in range(count):
                template.path[level] = index
                self.present += fill_body(&self.set.bodies[index], &template, &colliders[index])
        if self.present:
            self.set.nodes = <Node*>allocate(self.memory, 2 * self.present * sizeof(Node))
            if previous is None or not self.refit(previous):
                self.build()
            self.set.bounds = self.set.nodes[0]

    @property
    def address(self):
        """Of its `BodySet`, or 0 if nothing in it is present."""
        return <size_t>&self.set if self.present else 0

    cdef bint refit(self, ColliderSet previous):
        if previous.present != self.present or previous.set.count > self.set.count:
            return False
        cdef double size
        cdef int index
        with nogil:
            for index in range(2 * self.present - 1):
                self.set.nodes[index].first = previous.set.nodes[index].first
                self.set.nodes[index].count = previous.set.nodes[index].count
            size = fit_boxes(&self.set, 2 * self.present - 1)
        self.built_size = previous.built_size
        return size <= MOST_SLACK * self.built_size

    cdef build(self):
        scratch = []
        cdef Item* items = <Item*>allocate(scratch, self.present * sizeof(Item))
        cdef int index, axis, kept = 0
        cdef Node box
        with nogil:
            for index in range(self.set.count):
                if is_present(&self.set.bodies[index]):
                    enclose_body(&box, &self.set.bodies[index])
                    for axis in range(3):
                        items[kept].centre[axis] = box.low[axis] + box.high[axis]
                    items[kept].index = index
                    kept += 1
            self.built_size = fit_boxes(&self.set, divide(self.set.nodes, 0, 1, items, kept, 0))


cdef inline bint is_present(const Body* body) noexcept nogil:
    return body.shape.mesh != NULL or body.members != NULL


cdef bint fill_body(Body* body, const Body* template, const Collider* collider) noexcept nogil:
    """Returns whether it is present."""
    body[0] = template[0]
    body.id, body.members = collider.id, <BodySet*><size_t>collider.members
    if collider.mesh:
        body.shape = scaled_shape(<Mesh*><size_t>collider.mesh, collider.scale)
        body.position, body.orientation = collider.position, collider.orientation
        body.material = collider.material
    return is_present(body)


cdef int divide(
    Node* nodes, int number, int used, Item* items, int count, int depth
) noexcept nogil:
    """Lay out a branch, each node before its children. Returns how many nodes are then used."""
    if count == 1:
        nodes[number].first, nodes[number].count = items.index, 1
        return used
    cdef int left = partition(items, count, depth), child = used
    nodes[number].first, nodes[number].count = child, 0
    used = divide(nodes, child, used + 2, items, left, depth + 1)
    return divide(nodes, child + 1, used, items + left, count - left, depth + 1)


cdef double fit_boxes(BodySet* set, int count) noexcept nogil:
    """Returns the sum of their sides, or infinity if a leaf's body is absent."""
    cdef double size = 0
    cdef Node* node
    cdef int index, axis
    for index in reversed(range(count)):
        node = &set.nodes[index]
        if not node.count:
            enclose_children(node, set.nodes)
        elif is_present(&set.bodies[node.first]):
            enclose_body(node, &set.bodies[node.first])
        else:
            return INFINITY
        for axis in range(3):
            size += node.high[axis] - node.low[axis]
    return size
