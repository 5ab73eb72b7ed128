# cython: boundscheck=False, wraparound=False, cdivision=True
"""The simulated camera's per-pixel work. The camera looks along +z."""

from libc.math cimport sqrt
from libc.stdint cimport uint16_t

cdef double NEAREST = 0.05


cdef struct Vector:
    double x, y, z


cdef inline double dot(Vector a, Vector b) noexcept nogil:
    return a.x * b.x + a.y * b.y + a.z * b.z


cdef inline double hit(Vector ray, Vector start, Vector axis, double radius) noexcept nogil:
    """The depth at which a ray with z = 1 meets a capsule, or 0."""
    cdef double length2 = dot(axis, axis), ray2 = dot(ray, ray)
    cdef double ray_along = dot(ray, axis), start_along = dot(start, axis)
    # Meet the endless cylinder first. That tells which ball along the axis the ray touches.
    cdef double a = length2 * ray2 - ray_along * ray_along
    cdef double b = length2 * dot(ray, start) - ray_along * start_along
    cdef double c = length2 * (dot(start, start) - radius * radius) - start_along * start_along
    cdef double share = 0, depth
    if a > 1e-12:
        if b * b < a * c:
            return 0
        depth = (b - sqrt(b * b - a * c)) / a
        share = (depth * ray_along - start_along) / length2
        if 0 <= share <= 1:
            return depth
        share = share > 1
    cdef Vector centre = Vector(
        start.x + share * axis.x, start.y + share * axis.y, start.z + share * axis.z
    )
    b = dot(ray, centre)
    c = b * b - ray2 * (dot(centre, centre) - radius * radius)
    return (b - sqrt(c)) / ray2 if c >= 0 else 0


cdef (int, int) span(
    double a, double a_z, double b, double b_z, double radius, double focal, double centre, int size
) noexcept nogil:
    """The pixels along one axis that a capsule can cover."""
    cdef double low = size, high = 0, pixel, x, z
    cdef int corner
    if min(a_z, b_z) - radius < NEAREST:
        return 0, size
    for corner in range(8):
        z = (a_z if corner & 1 else b_z) + (radius if corner & 2 else -radius)
        x = (a if corner & 1 else b) + (radius if corner & 4 else -radius)
        pixel = centre - focal * x / z
        low, high = min(low, pixel), max(high, pixel + 1)
    return <int>max(low, 0), <int>min(high, size)


def draw_capsules(
    float[:, ::1] depth, const double[:, ::1] capsules, double fx, double fy, double cx, double cy
):
    """Each row of `capsules` is two ends and a radius. `depth` keeps whatever is nearer."""
    cdef Vector start, end, axis
    cdef double radius, z, x_a_pixel = 1 / fx
    cdef int index, u, v, left, right, top, bottom
    if capsules.shape[1] != 7:
        raise ValueError("a capsule is seven numbers")
    with nogil:
        for index in range(capsules.shape[0]):
            start = Vector(capsules[index, 0], capsules[index, 1], capsules[index, 2])
            end = Vector(capsules[index, 3], capsules[index, 4], capsules[index, 5])
            axis = Vector(end.x - start.x, end.y - start.y, end.z - start.z)
            radius = capsules[index, 6]
            left, right = span(start.x, start.z, end.x, end.z, radius, fx, cx, depth.shape[1])
            top, bottom = span(start.y, start.z, end.y, end.z, radius, fy, cy, depth.shape[0])
            for v in range(top, bottom):
                for u in range(left, right):
                    z = hit(Vector((cx - u) * x_a_pixel, (cy - v) / fy, 1), start, axis, radius)
                    if NEAREST < z < depth[v, u]:
                        depth[v, u] = z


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
