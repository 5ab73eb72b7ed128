# cython: boundscheck=False, wraparound=False, cdivision=True
"""The tracker's per-pixel work. Sizes are in metres, as they would measure at a pixel's depth."""

import numpy as np

from libc.math cimport M_PI, cos, fabs, sin
from libc.stdint cimport int8_t, uint16_t

cdef double NEAREST = 0.25, FARTHEST = 5.5
cdef double OUTSIDE = -1
cdef double APART = 0.13  # the least distance between two candidates
cdef double CENTRES_A_RADIAN = 80
cdef double CENTRES_APART = 0.05  # near things get no more centres than this needs

cdef enum:
    OUT_OF_VIEW_CODE = -128
    UNKNOWN_CODE = -127
    LAST_CODE = 126

OUT_OF_VIEW, UNKNOWN, FULL_SCALE = OUT_OF_VIEW_CODE, UNKNOWN_CODE, LAST_CODE

cdef double[16] SINES, COSINES
for sixteenth in range(16):
    SINES[sixteenth], COSINES[sixteenth] = sin(sixteenth * M_PI / 8), cos(sixteenth * M_PI / 8)


cdef struct Spot:
    double u, v, z
    double across, down  # pixels a metre


cdef class DepthPicture:
    cdef const uint16_t[:, :] depth
    cdef double scale, fx, fy

    def __init__(self, frame):
        lens = frame.intrinsics
        self.depth, self.scale = frame.depth, frame.scale
        self.fx, self.fy = lens.fx, lens.fy
        if not (0 < self.fx < 1e6 and 0 < self.fy < 1e6):
            raise ValueError("a depth frame's focal lengths must be in pixels")

    @property
    def width(self):
        return self.depth.shape[1]

    def head_candidates(self, Py_ssize_t most, int half=-1):
        """Rows of (u, v, z), likeliest first, where something stands clear as a head would.

        With `half` as 0 or 1, only those squares of a chessboard of centres are tried.
        """
        cdef Py_ssize_t step_u = max(1, <Py_ssize_t>(self.fx / CENTRES_A_RADIAN + 0.5))
        cdef Py_ssize_t step_v = max(1, <Py_ssize_t>(self.fy / CENTRES_A_RADIAN + 0.5))
        cdef Py_ssize_t rows = self.depth.shape[0] // step_v
        cdef Py_ssize_t columns = self.depth.shape[1] // step_u
        scored = np.empty((rows * columns, 4))
        cdef double[:, ::1] found = scored
        cdef int row, column, skip, u, v, count = 0
        cdef double z
        cdef Spot spot
        with nogil:
            for row in range(rows):
                for column in range(columns):
                    u, v = column * step_u + step_u // 2, row * step_v + step_v // 2
                    z = self.depth[v, u] * self.scale
                    if not NEAREST < z < FARTHEST:
                        continue
                    skip = max(1, <int>(CENTRES_APART * CENTRES_A_RADIAN / z))
                    if skip > 1 and (row % skip or column % skip):
                        continue
                    if (row // skip + column // skip) & 1 != 1 - half:
                        spot = self.spot(u, v, z)
                        found[count, 0], found[count, 1], found[count, 2] = spot.u, spot.v, spot.z
                        found[count, 3] = self.head_score(&spot)
                        count += found[count, 3] > 0
        ranked = scored[np.argsort(-scored[:count, 3], kind="stable"), :3]
        return self.non_maximum_suppression(ranked, most)

    def nearest_surface(self, double u, double v, double z, double reach):
        """(u, v, z) of the reading that is nearest to a point, or None if none is within reach."""
        cdef Spot spot = self.spot(u, v, z)
        cdef double best = reach * reach, right, down, depth, distance
        cdef double best_right = 0, best_down = 0, best_depth = 0
        cdef int row, column
        with nogil:
            for row in range(-6, 7):
                for column in range(-6, 7):
                    right, down = column * reach / 6, row * reach / 6
                    depth = self.at(&spot, right, down)
                    distance = right * right + down * down + (depth - z) * (depth - z)
                    if depth > 0 and distance < best:
                        best, best_right, best_down, best_depth = distance, right, down, depth
        if best_depth == 0:
            return None
        return u + best_right * spot.across, v + best_down * spot.down, best_depth

    def patches(self, const double[:, :] spots, shape, double cell, int anchor, double relief):
        """Rows and columns of codes about each (u, v, z), which lies midway along row `anchor`.

        A code is how much nearer than z a cell is, with `relief` as FULL_SCALE.
        """
        codes = np.empty((spots.shape[0], *shape), np.int8)
        cdef int8_t[:, :, ::1] out = codes
        cdef Py_ssize_t[::1] columns = np.empty(out.shape[2], np.intp)
        cdef Py_ssize_t index, row, column, v
        cdef double gain = LAST_CODE / relief, middle = (out.shape[2] - 1) / 2.0, code
        cdef uint16_t reading
        cdef Spot spot
        if spots.shape[1] != 3:
            raise ValueError("a spot is u, v and z")
        with nogil:
            for index in range(spots.shape[0]):
                spot = self.spot(spots[index, 0], spots[index, 1], spots[index, 2])
                for column in range(out.shape[2]):
                    columns[column] = self.pixel(spot.u + (column - middle) * cell * spot.across, 1)
                for row in range(out.shape[1]):
                    v = self.pixel(spot.v + (row - anchor) * cell * spot.down, 0)
                    for column in range(out.shape[2]):
                        if v < 0 or columns[column] < 0:
                            out[index, row, column] = OUT_OF_VIEW_CODE
                            continue
                        reading = self.depth[v, columns[column]]
                        code = (spot.z - reading * self.scale) * gain + 128.5
                        code = min(max(code, 128.5 - LAST_CODE), 128.5 + LAST_CODE)
                        out[index, row, column] = <int>code - 128 if reading else UNKNOWN_CODE
        return codes

    cdef inline Py_ssize_t pixel(self, double place, int axis) noexcept nogil:
        """The nearest row or column, or -1 outside the picture."""
        return <Py_ssize_t>(place + 0.5) if 0 <= place + 0.5 < self.depth.shape[axis] else -1

    cdef inline Spot spot(self, double u, double v, double z) noexcept nogil:
        return Spot(u, v, z, self.fx / z, self.fy / z)

    cdef inline double at(self, Spot* spot, double right, double down) noexcept nogil:
        cdef double u = spot.u + right * spot.across + 0.5, v = spot.v + down * spot.down + 0.5
        if not (0 <= u < self.depth.shape[1] and 0 <= v < self.depth.shape[0]):
            return OUTSIDE
        return self.depth[<Py_ssize_t>v, <Py_ssize_t>u] * self.scale

    cdef inline double clearance(self, Spot* spot, int direction) noexcept nogil:
        """From 0 to 1: how empty the space is, just past where a head's outline would be."""
        cdef double depth = self.at(spot, 0.17 * COSINES[direction], -0.19 * SINES[direction])
        if depth <= 0:
            return 0.9 if depth == 0 else 0.6
        if depth < spot.z - 0.12:
            return 0.4  # hidden, perhaps by a hand
        return min(max((depth - spot.z - 0.05) * 5, 0), 1)

    cdef double head_score(self, Spot* spot) noexcept nogil:
        """A round thing, with space above and beside it, and more below. Generous by design."""
        cdef double depth, solid = 0, body = 0
        cdef double left = self.clearance(spot, 7), right = self.clearance(spot, 1)
        cdef double clear = left + right + self.clearance(spot, 4)
        cdef int index
        if clear < 1.1:
            return 0
        for index in range(9):
            if index != 1 and index != 4 and index != 7:
                clear += self.clearance(spot, index)
        for index in range(0, 16, 2):
            depth = self.at(spot, 0.05 * COSINES[index], 0.06 * SINES[index])
            solid += depth > 0 and fabs(depth - spot.z) < 0.12
        for index in range(-2, 3):
            depth = self.at(spot, 0.06 * index, 0.32)
            body += 0.8 * (depth == OUTSIDE) + (depth > 0 and fabs(depth - spot.z) < 0.4)
        if solid < 3:
            return 0
        return clear * (1 + min(left, right)) * solid * (2 + body)

    cdef non_maximum_suppression(self, const double[:, :] ranked, Py_ssize_t most):
        """The first `most` rows that are not close to an earlier one of them."""
        chosen = np.empty((most, 3))
        cdef double[:, ::1] out = chosen
        cdef Py_ssize_t index, other, count = 0
        cdef double x, y, z
        with nogil:
            for index in range(ranked.shape[0]):
                if count == most:
                    break
                for other in range(count):
                    x = (ranked[index, 0] - out[other, 0]) * out[other, 2] / self.fx
                    y = (ranked[index, 1] - out[other, 1]) * out[other, 2] / self.fy
                    z = (ranked[index, 2] - out[other, 2]) * 0.7
                    if x * x + y * y + z * z < APART * APART:
                        break
                else:
                    for other in range(3):
                        out[count, other] = ranked[index, other]
                    count += 1
        return chosen[:count]
