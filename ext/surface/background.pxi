# What each pixel sees when nothing is in the way: a running mean and variance.

import numpy as np

from libc.math cimport fabsf, sqrtf
from libc.stdint cimport int8_t, uint8_t, uint16_t

cdef float SIGMAS = 3
cdef float LEAST_MARGIN = 0.0035  # at 1 m
cdef float STEPS = 1.3  # a Kinect's pixels may hold still for long, and then jump a step in patches
cdef float FIRST_SIGMA = 0.0015  # at 1 m, until the pixel's own is known
cdef float OTHER_SURFACE = 0.03  # a change by this share of the depth is more than noise

cdef enum:
    # In samples of one pixel.
    MEAN_SPAN = 12
    VARIANCE_SPAN = 40
    SAMPLES_TO_CHANGE = 3
    SAMPLES_TO_FORGET = 75


cdef struct History:
    float variance, last
    uint8_t averaged, compared, missing
    int8_t streak  # samples in a row that were beyond half the margin: negative if nearer


cdef class Background:
    cdef float[:, ::1] mean  # 0 where it is unknown
    cdef float[:, ::1] margin
    cdef uint16_t[:, ::1] limit  # a reading from 1 to this is foreground
    cdef History[:, ::1] history
    cdef float scale, step
    cdef readonly int cell
    cdef readonly object depths, margins

    def __init__(self, shape, float scale, int cell, float step):
        """`step` is between the depths that the camera can give at 1 m. It grows as the square."""
        self.scale, self.cell, self.step = scale, cell, step
        self.mean = self.depths = np.zeros(shape, np.float32)
        self.margin = self.margins = np.zeros(shape, np.float32)
        self.limit = np.zeros(shape, np.uint16)
        self.history = np.zeros(shape, "f4, f4, u1, u1, u1, i1")

    def learn(self, const uint16_t[:, ::1] depth, const uint8_t[:, ::1] held, int first, int step):
        """Take in every `step`th row from `first`, but for the cells that are `held`."""
        cdef Py_ssize_t v = first, u, column
        self.check(depth, held)
        with nogil:
            while v < depth.shape[0]:
                for column in range(held.shape[1]):
                    if held[v // self.cell, column]:
                        continue
                    for u in range(column * self.cell, self.end_of(column, depth.shape[1])):
                        self.observe(v, u, depth[v, u] * self.scale)
                v += step

    def absorb(self, const uint16_t[:, ::1] depth, const uint8_t[:, ::1] cells):
        """Make what these cells see now the background."""
        cdef Py_ssize_t v, u, column
        cdef float z
        self.check(depth, cells)
        with nogil:
            for v in range(depth.shape[0]):
                for column in range(cells.shape[1]):
                    if not cells[v // self.cell, column]:
                        continue
                    for u in range(column * self.cell, self.end_of(column, depth.shape[1])):
                        z = depth[v, u] * self.scale
                        if z and fabsf(z - self.mean[v, u]) > self.margin[v, u]:
                            self.restart(v, u, z)

    def foreground(self, const uint16_t[:, ::1] depth):
        """Each cell's mean depth and rise. Both are 0 unless two fifths of it is foreground."""
        cdef int cell = self.cell
        cdef Py_ssize_t rows = (depth.shape[0] - 1) // cell + 1
        cdef Py_ssize_t columns = (depth.shape[1] - 1) // cell + 1, v, u
        planes = np.zeros((3, rows, columns), np.float32)
        cdef float[:, :, ::1] sums = planes
        cdef const uint16_t* readings
        cdef const uint16_t* limits
        cdef float z, share
        self.check(depth, None)
        with nogil:
            for v in range(depth.shape[0]):
                readings, limits = &depth[v, 0], &self.limit[v, 0]
                for u in range(depth.shape[1]):
                    if is_foreground(readings[u], limits[u]):
                        z = readings[u] * self.scale
                        sums[0, v // cell, <int>u // cell] += z
                        sums[1, v // cell, <int>u // cell] += self.mean[v, u] - z
                        sums[2, v // cell, <int>u // cell] += 1
            for v in range(rows):
                for u in range(columns):
                    share = 1 / sums[2, v, u] if 5 * sums[2, v, u] >= 2 * cell * cell else 0
                    sums[0, v, u] *= share
                    sums[1, v, u] *= share
        return planes[0], planes[1]

    cdef check(self, const uint16_t[:, ::1] depth, const uint8_t[:, ::1] cells):
        cdef int axis
        for axis in range(2):
            if depth.shape[axis] != self.mean.shape[axis]:
                raise ValueError("the picture is not of the background's size")
            if cells is not None and cells.shape[axis] != (depth.shape[axis] - 1) // self.cell + 1:
                raise ValueError("the cells do not cover the picture")

    cdef inline Py_ssize_t end_of(self, Py_ssize_t column, Py_ssize_t width) noexcept nogil:
        return min((column + 1) * self.cell, width)

    cdef inline bint is_new(self, Py_ssize_t v, Py_ssize_t u) noexcept nogil:
        return self.history[v, u].averaged <= SAMPLES_TO_CHANGE

    cdef inline void observe(self, Py_ssize_t v, Py_ssize_t u, float z) noexcept nogil:
        cdef History* past = &self.history[v, u]
        cdef float off = z - self.mean[v, u]
        cdef bint has_changed
        if z == 0:
            past.missing += 1
            if past.missing == SAMPLES_TO_FORGET:
                self.mean[v, u], self.limit[v, u] = 0, 0
            return
        past.missing = 0
        if self.mean[v, u] == 0:
            past.variance, past.compared = (FIRST_SIGMA * z * z) ** 2, 0
            self.restart(v, u, z)
            return
        learn_noise(past, z)
        if 2 * fabsf(off) <= self.margin[v, u]:
            past.streak = 0
        else:
            past.streak = max(past.streak, 0) + 1 if off > 0 else min(past.streak, 0) - 1
        has_changed = past.streak == SAMPLES_TO_CHANGE or past.streak == -SAMPLES_TO_CHANGE
        if fabsf(off) <= self.margin[v, u]:
            if has_changed:
                past.averaged, past.streak = 1, 0
            past.averaged += past.averaged < MEAN_SPAN
            self.place(v, u, self.mean[v, u] + off / past.averaged)
        elif has_changed:
            self.restart(v, u, z)
        else:
            self.place(v, u, self.mean[v, u])  # its margin follows its variance

    cdef inline void restart(self, Py_ssize_t v, Py_ssize_t u, float z) noexcept nogil:
        cdef History* past = &self.history[v, u]
        past.last, past.averaged, past.streak = z, 1, 0
        self.place(v, u, z)

    cdef inline void place(self, Py_ssize_t v, Py_ssize_t u, float z) noexcept nogil:
        cdef float least = max(LEAST_MARGIN, STEPS * self.step * z) * z
        cdef float margin = max(SIGMAS * sqrtf(self.history[v, u].variance), least)
        self.mean[v, u], self.margin[v, u] = z, margin
        self.limit[v, u] = <uint16_t>max((z - margin) / self.scale, <float>0)


cdef inline bint is_foreground(uint16_t reading, uint16_t limit) noexcept nogil:
    return <uint16_t>(reading - 1) < limit  # no reading, which is 0, wraps round


cdef inline void learn_noise(History* past, float z) noexcept nogil:
    """From successive differences, so that sand which is slowly heaped does not seem noisy."""
    cdef float change = z - past.last
    cdef float sample = min(change * change / 2, 12 * past.variance)
    past.last = z
    # Early samples weigh much, and a passing hand would leave the pixel blind for long.
    if past.compared < VARIANCE_SPAN // 4 and fabsf(change) > OTHER_SURFACE * z:
        sample = min(sample, 2 * past.variance)
    past.compared += past.compared < VARIANCE_SPAN
    past.variance += (sample - past.variance) / (past.compared + 2)
    past.variance = max(past.variance, <float>1e-7)
