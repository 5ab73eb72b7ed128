# cython: boundscheck=False, wraparound=False, cdivision=True
"""The simulated camera's per-pixel work. The camera looks along +z."""

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int16_t, uint16_t

cdef double NEAREST = 0.05


cdef inline double hit_capsule(double* origin, double* ray, double half) noexcept nogil:
    """How far along the ray is a capsule of radius 1, from y = -half to half. 0 for a miss."""
    # Meet the endless cylinder first. That tells which ball along the axis the ray touches.
    cdef double a = ray[0] * ray[0] + ray[2] * ray[2] + 1e-12
    cdef double b = ray[0] * origin[0] + ray[2] * origin[2]
    cdef double c = origin[0] * origin[0] + origin[2] * origin[2] - 1
    if b * b < a * c:
        return 0
    cdef double distance = (-b - sqrt(b * b - a * c)) / a
    cdef double y = origin[1] + distance * ray[1]
    if -half <= y <= half:
        return distance
    y = origin[1] - (half if y > 0 else -half)
    a, b, c = a + ray[1] * ray[1], b + ray[1] * y, c + y * y
    return (-b - sqrt(b * b - a * c)) / a if b * b >= a * c else 0


cdef inline double hit_box(double* origin, double* ray) noexcept nogil:
    """How far along the ray is the cube from -1 to 1. 0 for a miss."""
    cdef double enters = -INFINITY, leaves = INFINITY, inverse_direction, one, other
    cdef int axis
    for axis in range(3):
        inverse_direction = 1 / (ray[axis] + 1e-12)
        one, other = (-1 - origin[axis]) * inverse_direction, (1 - origin[axis]) * inverse_direction
        enters, leaves = max(enters, min(one, other)), min(leaves, max(one, other))
    return enters if enters <= leaves else 0


def cast(
    float[:, ::1] depth,
    int16_t[:, ::1] owners,
    const double[:, :, ::1] pixel_to_ray,
    const double[:, ::1] origins,
    const double[::1] halves,
    const Py_ssize_t[:, ::1] bounds,
):
    """Draw solids into `depth`, and their numbers into `owners`, where they are the nearest.

    For each solid, `pixel_to_ray` takes (u, v, 1) to a ray in the solid's own frame, which
    starts at its row of `origins`. `halves` is a capsule's half length, or negative for a box.
    `bounds` is the left, top, right and bottom of the pixels that it may cover.
    """
    cdef double ray[3]
    cdef double origin[3]
    cdef double z
    cdef Py_ssize_t solid, axis, u, v, count = halves.shape[0]
    cdef Py_ssize_t height = depth.shape[0], width = depth.shape[1]
    if not count == pixel_to_ray.shape[0] == origins.shape[0] == bounds.shape[0]:
        raise ValueError("the arrays differ in length")
    if (owners.shape[0], owners.shape[1]) != (height, width):
        raise ValueError("the pictures differ in size")
    with nogil:
        for solid in range(count):
            for axis in range(3):
                origin[axis] = origins[solid, axis]
            for v in range(max(bounds[solid, 1], 0), min(bounds[solid, 3], height)):
                for u in range(max(bounds[solid, 0], 0), min(bounds[solid, 2], width)):
                    for axis in range(3):
                        ray[axis] = (
                            pixel_to_ray[solid, axis, 0] * u
                            + pixel_to_ray[solid, axis, 1] * v
                            + pixel_to_ray[solid, axis, 2]
                        )
                    if halves[solid] < 0:
                        z = hit_box(origin, ray)
                    else:
                        z = hit_capsule(origin, ray, halves[solid])
                    if NEAREST < z < depth[v, u]:
                        depth[v, u], owners[v, u] = z, solid


cdef inline void fill_triangle(
    float* depth, int width, int height, const double* a, const double* b, const double* c
) noexcept nogil:
    """Each corner is a column, a row and 1 / depth, which is linear across the picture."""
    cdef double area = (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
    if area == 0 or not (a[2] > 0 and b[2] > 0 and c[2] > 0):
        return
    cdef int left = <int>(min(max(min(a[0], b[0], c[0]), -1.0), <double>width) + 1)
    cdef int right = <int>(max(min(max(a[0], b[0], c[0]) + 1, <double>width), 0.0))
    cdef int top = <int>(min(max(min(a[1], b[1], c[1]), -1.0), <double>height) + 1)
    cdef int bottom = <int>(max(min(max(a[1], b[1], c[1]) + 1, <double>height), 0.0))
    cdef double s, t, z, per_area = 1 / area
    cdef int u, v
    for v in range(top, bottom):
        for u in range(left, right):
            s = ((u - a[0]) * (c[1] - a[1]) - (v - a[1]) * (c[0] - a[0])) * per_area
            t = ((b[0] - a[0]) * (v - a[1]) - (b[1] - a[1]) * (u - a[0])) * per_area
            if s >= -1e-9 and t >= -1e-9 and s + t <= 1 + 1e-9:
                z = 1 / (a[2] + s * (b[2] - a[2]) + t * (c[2] - a[2]))
                if z < depth[v * width + u]:
                    depth[v * width + u] = z


def rasterise(float[:, ::1] depth, const double[:, :, ::1] grid):
    """Draw a sheet into `depth`. Each point of its grid is a column, a row and 1 / depth.

    A triangle is left out if that last is not positive at one of its corners.
    """
    cdef Py_ssize_t row, column
    cdef int height = depth.shape[0], width = depth.shape[1]
    cdef const double* upper
    cdef const double* lower
    if grid.shape[2] != 3:
        raise ValueError("each point needs three numbers")
    with nogil:
        for row in range(grid.shape[0] - 1):
            for column in range(grid.shape[1] - 1):
                upper, lower = &grid[row, column, 0], &grid[row + 1, column, 0]
                fill_triangle(&depth[0, 0], width, height, upper, lower, lower + 3)
                fill_triangle(&depth[0, 0], width, height, upper, lower + 3, upper + 3)


def cast_shadows(float[:, ::1] depth, float disparity):
    """Zero what an emitter to the picture's left cannot light. `disparity` is in pixels, at 1 m."""
    cdef Py_ssize_t u, v
    cdef float lit_to, column
    with nogil:
        for v in range(depth.shape[0]):
            lit_to = -INFINITY
            for u in range(depth.shape[1]):
                column = u + disparity / depth[v, u]  # in the emitter's own picture
                if column < lit_to:
                    depth[v, u] = 0
                lit_to = max(lit_to, column)


def digitise(
    const float[::1] depth, const float[::1] noise, float nearest, float farthest, uint16_t[::1] out
):
    """Millimetres, or 0 out of range. `noise` is the error at 1 m; it grows with depth squared."""
    cdef float z
    cdef Py_ssize_t index
    if not depth.shape[0] == noise.shape[0] == out.shape[0]:
        raise ValueError("the arrays differ in length")
    with nogil:
        for index in range(depth.shape[0]):
            z = depth[index] * ((nearest <= depth[index]) & (depth[index] <= farthest))
            out[index] = <int>(1000 * z * (1 + z * noise[index]) + <float>0.5)
