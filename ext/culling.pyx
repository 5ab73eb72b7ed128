# cython: boundscheck=False, wraparound=False, cdivision=True
"""The boxes of a mesh's instances: which are in view, and how far they reach."""

import numpy as np

from libc.math cimport INFINITY, fabsf, isfinite
from libc.string cimport memcpy

cdef enum:
    OWN_SIZE, LONGEST_SIDE, EACH_SIDE

SIZINGS = (OWN_SIZE, LONGEST_SIDE, EACH_SIDE)


cdef struct Instance:
    # A row of the table that Python keeps.
    float position[3]
    float orientation[4]
    float size[3]
    float sizing, opacity
    float paint[4]

cdef struct Drawn:
    # A row of the vertex shader's attributes.
    float matrix[3][4]
    float normal_scale[3]
    float opacity
    float paint[4]

cdef struct Box:
    float middle[3]
    float half[3]

cdef struct Placed:
    float centre[3]
    float turn[3][3]
    float scale[3]
    float half[3]

INSTANCE_FLOATS, DRAWN_FLOATS = sizeof(Instance) // 4, sizeof(Drawn) // 4


cdef Box box_from(const double[:, :] bounds) noexcept:
    cdef Box box
    cdef int axis
    for axis in range(3):
        box.middle[axis] = (bounds[1, axis] + bounds[0, axis]) / 2
        box.half[axis] = (bounds[1, axis] - bounds[0, axis]) / 2
    return box


cdef inline float dot(const float* a, const float* b) noexcept nogil:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


cdef inline bint place(const Instance* instance, const Box* box, Placed* out) noexcept nogil:
    """False if its place or size is not usable."""
    cdef float x = instance.orientation[0], y = instance.orientation[1]
    cdef float z = instance.orientation[2], w = instance.orientation[3]
    cdef float s = 2 / (x * x + y * y + z * z + w * w), side, total = s
    cdef int axis
    out.turn[0][:] = [1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w)]
    out.turn[1][:] = [s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w)]
    out.turn[2][:] = [s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y)]
    for axis in range(3):
        side = box.half[axis]
        if instance.sizing == LONGEST_SIDE:
            side = max(box.half[0], box.half[1], box.half[2])
        out.scale[axis], out.centre[axis] = 1, instance.position[axis]
        if instance.sizing == OWN_SIZE:
            out.centre[axis] += dot(out.turn[axis], box.middle)
        elif side > 0:
            out.scale[axis] = instance.size[axis] / (2 * side)
        out.half[axis] = fabsf(out.scale[axis]) * box.half[axis]
        total += out.centre[axis] + out.half[axis] + out.turn[axis][axis]
    return isfinite(total)


cdef inline float along(const Placed* placed, int axis, const float* vector) noexcept nogil:
    """A vector's part along one of the box's own axes."""
    return (
        placed.turn[0][axis] * vector[0]
        + placed.turn[1][axis] * vector[1]
        + placed.turn[2][axis] * vector[2]
    )


cdef inline float reach(const Placed* placed, const float* direction) noexcept nogil:
    return (
        placed.half[0] * fabsf(along(placed, 0, direction))
        + placed.half[1] * fabsf(along(placed, 1, direction))
        + placed.half[2] * fabsf(along(placed, 2, direction))
    )


cdef inline bint is_within(const Placed* placed, const float* planes, int count) noexcept nogil:
    cdef float height
    cdef int index
    for index in range(count):
        height = dot(planes + 4 * index, placed.centre) + planes[4 * index + 3]
        if height < 0 and height + reach(placed, planes + 4 * index) < 0:
            return False
    return True


cdef inline bint holds(const Placed* placed, const float* point) noexcept nogil:
    cdef float[3] offset = [
        point[0] - placed.centre[0], point[1] - placed.centre[1], point[2] - placed.centre[2]
    ]
    cdef int axis
    for axis in range(3):
        if fabsf(along(placed, axis, offset)) > placed.half[axis]:
            return False
    return True


cdef inline void write(
    const Instance* instance, const Placed* placed, const Box* box, Drawn* out
) noexcept nogil:
    cdef float largest = max(fabsf(placed.scale[0]), fabsf(placed.scale[1]), fabsf(placed.scale[2]))
    cdef int row, column
    for row in range(3):
        for column in range(3):
            out.matrix[row][column] = placed.turn[row][column] * placed.scale[column]
        out.matrix[row][3] = placed.centre[row] - dot(out.matrix[row], box.middle)
        # With this, the matrix turns normals as its inverse transpose would.
        out.normal_scale[row] = largest / max(placed.scale[row] * placed.scale[row], 1e-30)
    out.opacity = instance.opacity
    memcpy(out.paint, instance.paint, sizeof(out.paint))


def select(
    const float[:, ::1] instances,
    const double[:, :] bounds,
    const float[:, ::1] planes,
    const float[::1] eye,
):
    """The shader's rows for the instances that are on the positive side of all the planes.

    They come in two arrays: those that the eye is outside, and those that it is inside.
    """
    cdef Py_ssize_t index, count = instances.shape[0], outside = 0, inside = count
    rows = np.empty((count, DRAWN_FLOATS), np.float32)
    cdef float[:, ::1] drawn = rows
    cdef Box box = box_from(bounds)
    cdef const Instance* instance
    cdef Placed placed
    for index in range(count):
        instance = <const Instance*>&instances[index, 0]
        if place(instance, &box, &placed) and is_within(&placed, &planes[0, 0], planes.shape[0]):
            if holds(&placed, &eye[0]):
                inside -= 1
                write(instance, &placed, &box, <Drawn*>&drawn[inside, 0])
            else:
                write(instance, &placed, &box, <Drawn*>&drawn[outside, 0])
                outside += 1
    return rows[:outside], rows[inside:]


def extent(const float[:, ::1] instances, const double[:, :] bounds, const float[:, ::1] axes):
    """The least and the most that the instances reach along each of three axes."""
    ends = np.array([[INFINITY] * 3, [-INFINITY] * 3])
    cdef double[:, ::1] view = ends
    cdef Box box = box_from(bounds)
    cdef Placed placed
    cdef Py_ssize_t index
    cdef float middle, half
    cdef int axis
    for index in range(instances.shape[0]):
        if place(<const Instance*>&instances[index, 0], &box, &placed):
            for axis in range(3):
                middle, half = dot(&axes[axis, 0], placed.centre), reach(&placed, &axes[axis, 0])
                view[0, axis] = min(view[0, axis], middle - half)
                view[1, axis] = max(view[1, axis], middle + half)
    return ends
