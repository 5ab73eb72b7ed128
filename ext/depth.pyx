# cython: boundscheck=False, wraparound=False, cdivision=True
"""The per-pixel work of finding a head in a depth picture."""

from libc.math cimport M_PI, cos, fabs, sin

cdef double NEAREST = 0.4, FARTHEST = 5.0
cdef double OUT_OF_VIEW = -1


cdef struct Probe:
    const float* depth
    int width, height, u, v
    double z, pixels_a_metre


cdef inline double depth_at(Probe* probe, double right, double down) noexcept nogil:
    """The depth a given number of metres from the probe's pixel, as measured at its depth."""
    cdef double u = probe.u + right * probe.pixels_a_metre + 0.5
    cdef double v = probe.v + down * probe.pixels_a_metre + 0.5
    if not (0 <= u < probe.width and 0 <= v < probe.height):
        return OUT_OF_VIEW
    return probe.depth[<int>v * probe.width + <int>u]


cdef double likeness(Probe* probe, double* sines, double* cosines) noexcept nogil:
    """From 0 to 1: is this a round thing, with space above and beside it, on shoulders?"""
    cdef double z, clear = 0, solid = 0, shoulders = 0
    cdef int index
    for index in range(9):
        z = depth_at(probe, 0.165 * cosines[index], -0.19 * sines[index])
        clear += 0.4 * (z == OUT_OF_VIEW) + (z == 0 or z > probe.z + 0.2)
    if clear < 5:
        return 0
    for index in range(0, 16, 2):
        z = depth_at(probe, 0.05 * cosines[index], 0.065 * sines[index])
        solid += fabs(z - probe.z) < 0.09
    for index in range(-2, 3):
        z = depth_at(probe, 0.07 * index, 0.32)
        shoulders += 0.8 * (z == OUT_OF_VIEW) + (z > 0 and fabs(z - probe.z) < 0.35)
    return clear / 9 * (solid / 8) ** 2 * shoulders / 5


def head_likeness(const float[:, ::1] depth, double focal, float[:, ::1] scores):
    """Score each pixel of `depth`, which is in metres, as the middle of a head."""
    cdef Probe probe = Probe(&depth[0, 0], depth.shape[1], depth.shape[0], 0, 0, 0, 0)
    cdef double sines[16]
    cdef double cosines[16]
    cdef int u, v
    if scores.shape[0] != probe.height or scores.shape[1] != probe.width:
        raise ValueError("scores must have the shape of depth")
    with nogil:
        for u in range(16):
            sines[u], cosines[u] = sin(u * M_PI / 8), cos(u * M_PI / 8)
        for v in range(probe.height):
            for u in range(probe.width):
                probe.u, probe.v, probe.z = u, v, depth[v, u]
                scores[v, u] = 0
                if NEAREST < probe.z < FARTHEST:
                    probe.pixels_a_metre = focal / probe.z
                    scores[v, u] = likeness(&probe, sines, cosines)
