# What each pixel sees when nothing is in the way: a running mean and variance.

import numpy as np

from libc.math cimport fabsf, sqrtf
from libc.stdint cimport int8_t, int32_t, uint8_t, uint16_t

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
    BLOCK = 16  # pixels that are tested for foreground at once

cdef float[VARIANCE_SPAN + 3] RECIPROCALS
for divisor in range(1, VARIANCE_SPAN + 3):
    RECIPROCALS[divisor] = 1.0 / divisor


cdef struct History:
    float variance, last
    uint8_t averaged, compared, missing
    int8_t streak  # samples in a row that were beyond half the margin: negative if nearer


cdef struct Row:
    # Copied to the stack, so that a store need not make the compiler load the rest again.
    const uint16_t* readings
    float* mean
    float* margin
    uint16_t* limit
    History* history
    float scale, units, step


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

    def start(self, const uint16_t[:, ::1] depth):
        """Take in one of the first frames, all of which is trusted."""
        cdef int v, u
        cdef Row row
        self.check(depth, None)
        with nogil:
            for v in range(depth.shape[0]):
                row = self.row(&depth[v, 0], v)
                for u in range(depth.shape[1]):
                    observe(&row, u, 0)

    def learn(self, const uint16_t[:, ::1] depth, const uint8_t[:, ::1] held, int turn, int step):
        """Take in every `step`th row, from the `turn`th, but for the cells that are `held`.

        Each row is passed over every other time, but for the pixels that are changing.
        """
        cdef int v = turn % step, u, column, cell = self.cell, width = depth.shape[1]
        cdef const uint8_t* skipped
        cdef bint is_whole
        cdef Row row
        self.check(depth, held)
        with nogil:
            while v < depth.shape[0]:
                row, skipped = self.row(&depth[v, 0], v), &held[v // cell, 0]
                is_whole = (turn // step + v // step) % 2
                for column in range(held.shape[1]):
                    if not skipped[column]:
                        for u in range(column * cell, min((column + 1) * cell, width)):
                            if is_whole or is_changing(&row, u):
                                observe(&row, u, SAMPLES_TO_CHANGE)
                v += step

    def absorb(self, const uint16_t[:, ::1] depth, const uint8_t[:, ::1] cells):
        """Make what these cells see now the background."""
        cdef int v, u, column, cell = self.cell, width = depth.shape[1]
        cdef const uint8_t* chosen
        cdef Row row
        cdef float z
        self.check(depth, cells)
        with nogil:
            for v in range(depth.shape[0]):
                row, chosen = self.row(&depth[v, 0], v), &cells[v // cell, 0]
                for column in range(cells.shape[1]):
                    if not chosen[column]:
                        continue
                    for u in range(column * cell, min((column + 1) * cell, width)):
                        z = row.readings[u] * row.scale
                        if z and row.mean[u] and fabsf(z - row.mean[u]) > row.margin[u]:
                            restart(&row, u, z)

    def foreground(self, const uint16_t[:, ::1] depth):
        """Each cell's mean depth and rise. Both are 0 unless two fifths of it is foreground."""
        cdef int cell = self.cell, width = depth.shape[1], height = depth.shape[0], v, u, y, end
        cdef int rows = (height - 1) // cell + 1, columns = (width - 1) // cell + 1
        planes = np.zeros((2, rows, columns), np.float32)
        cdef float[:, :, ::1] means = planes
        cdef float[:, ::1] sums = np.zeros((columns, 3), np.float32)
        cdef Row row
        self.check(depth, None)
        with nogil:
            for y in range(rows):
                for v in range(y * cell, min((y + 1) * cell, height)):
                    row = self.row(&depth[v, 0], v)
                    u = next_foreground(&row, 0, width)
                    while u < width:
                        end = min((u // cell + 1) * cell, width)
                        add_foreground(&row, u, end, &sums[u // cell, 0])
                        u = next_foreground(&row, end, width)
                for u in range(columns):
                    if 5 * sums[u, 2] >= 2 * cell * cell:
                        means[0, y, u] = sums[u, 0] / sums[u, 2]
                        means[1, y, u] = (sums[u, 1] - sums[u, 0]) / sums[u, 2]
                    sums[u, 0] = sums[u, 1] = sums[u, 2] = 0
        return planes[0], planes[1]

    def compare(self, const uint16_t[:, ::1] depth, int tiles, int samples, float in_front):
        """For each of `tiles` by `tiles` parts of the picture, counts among `samples` squared.

        They are of the pixels that are known; of those, the ones that are not nearer than
        `in_front` of their depth; and of those, the ones that are beyond their margins.
        """
        counted = np.zeros((3, tiles * tiles), np.int32)
        cdef int32_t[:, ::1] counts = counted
        cdef int i, j, u, v, tile, across = tiles * samples
        cdef float z
        self.check(depth, None)
        for j in range(across):
            for i in range(across):
                v = (2 * j + 1) * depth.shape[0] // (2 * across)
                u = (2 * i + 1) * depth.shape[1] // (2 * across)
                z, tile = depth[v, u] * self.scale, j // samples * tiles + i // samples
                counts[0, tile] += self.mean[v, u] > 0
                if z > in_front * self.mean[v, u] > 0:
                    counts[1, tile] += 1
                    counts[2, tile] += fabsf(z - self.mean[v, u]) > self.margin[v, u]
        return counted

    cdef check(self, const uint16_t[:, ::1] depth, const uint8_t[:, ::1] cells):
        cdef int axis
        for axis in range(2):
            if depth.shape[axis] != self.mean.shape[axis]:
                raise ValueError("the picture is not of the background's size")
            if cells is not None and cells.shape[axis] != (depth.shape[axis] - 1) // self.cell + 1:
                raise ValueError("the cells do not cover the picture")

    cdef inline Row row(self, const uint16_t* readings, int v) noexcept nogil:
        return Row(
            readings, &self.mean[v, 0], &self.margin[v, 0], &self.limit[v, 0], &self.history[v, 0],
            self.scale, 1 / self.scale, self.step
        )

    cdef inline bint is_new(self, int v, int u) noexcept nogil:
        return self.history[v, u].averaged <= SAMPLES_TO_CHANGE


cdef inline bint is_changing(Row* row, int u) noexcept nogil:
    cdef float off = row.readings[u] * row.scale - row.mean[u]
    return fabsf(off) > row.margin[u] or row.history[u].averaged < MEAN_SPAN


cdef inline void observe(Row* row, int u, int wait) noexcept nogil:
    """A pixel that had no reading must hold still for `wait` samples, as it may see a hand."""
    cdef History* past = &row.history[u]
    cdef float z = row.readings[u] * row.scale, mean = row.mean[u], margin = row.margin[u]
    cdef float off = z - mean
    cdef int streak = past.streak, way
    cdef bint has_changed
    if not row.readings[u]:
        past.missing += 1
        # What was only glimpsed was a hand, passing where the surface gives no reading.
        if past.missing > (SAMPLES_TO_FORGET if past.averaged == MEAN_SPAN else past.averaged):
            row.mean[u], row.limit[u], past.averaged, past.streak = 0, 0, 0, 0
        return
    past.missing = 0
    if mean == 0:
        past.streak = max(streak, 0) + 1 if fabsf(z - past.last) < OTHER_SURFACE * z else 0
        past.last = z
        if past.streak >= wait:
            past.variance, past.compared = (FIRST_SIGMA * z * z) ** 2, 0
            restart(row, u, z)
        return
    learn_noise(past, z)
    # As arithmetic, since noise would make branches unpredictable.
    way = <int>(off + off > margin) - <int>(off + off < -margin)
    streak = way + (streak & -<int>(streak * way > 0))
    has_changed = streak * way == SAMPLES_TO_CHANGE
    past.streak = streak
    if fabsf(off) <= margin:
        if has_changed:
            past.averaged, past.streak = 1, 0
        past.averaged += past.averaged < MEAN_SPAN
        place(row, u, mean + off * RECIPROCALS[past.averaged])
    elif has_changed:
        restart(row, u, z)
    else:
        place(row, u, mean)  # its margin follows its variance


cdef inline void restart(Row* row, int u, float z) noexcept nogil:
    row.history[u].last, row.history[u].averaged, row.history[u].streak = z, 1, 0
    place(row, u, z)


cdef inline void place(Row* row, int u, float z) noexcept nogil:
    cdef float least = max(LEAST_MARGIN, STEPS * row.step * z) * z
    cdef float margin = max(SIGMAS * sqrtf(row.history[u].variance), least)
    row.mean[u], row.margin[u] = z, margin
    row.limit[u] = <uint16_t>max((z - margin) * row.units, <float>0)


cdef inline int next_foreground(Row* row, int u, int width) noexcept nogil:
    """The first such pixel from `u` on, or else `width`. Compilers vectorise the inner loop."""
    cdef uint16_t found
    cdef Py_ssize_t i
    while u < width and not is_foreground(row.readings[u], row.limit[u]):
        u += 1
        while u % BLOCK == 0 and u + BLOCK <= width:
            found = 0
            for i in range(BLOCK):
                found += is_foreground((row.readings + u)[i], (row.limit + u)[i])
            if found:
                break
            u += BLOCK
    return u


cdef inline void add_foreground(Row* row, int start, int end, float* sums) noexcept nogil:
    """To a cell's sums of depths, of background depths and of pixels, which stay in registers."""
    cdef float depth = sums[0], behind = sums[1], count = sums[2]
    cdef int u
    for u in range(start, end):
        if is_foreground(row.readings[u], row.limit[u]):
            depth += row.readings[u] * row.scale
            behind += row.mean[u]
            count += 1
    sums[0], sums[1], sums[2] = depth, behind, count


cdef inline bint is_foreground(uint16_t reading, uint16_t limit) noexcept nogil:
    return <uint16_t>(reading - 1) < limit  # no reading, which is 0, wraps round


cdef inline void learn_noise(History* past, float z) noexcept nogil:
    """From successive differences, so that sand which is slowly heaped does not seem noisy."""
    cdef float change = z - past.last
    cdef float sample = min(change * change * <float>0.5, <float>12 * past.variance)
    past.last = z
    # Early samples weigh much, and a passing hand would leave the pixel blind for long.
    if past.compared < VARIANCE_SPAN // 4 and fabsf(change) > OTHER_SURFACE * z:
        sample = min(sample, <float>2 * past.variance)
    past.compared += past.compared < VARIANCE_SPAN
    past.variance += (sample - past.variance) * RECIPROCALS[past.compared + 2]
    past.variance = max(past.variance, <float>1e-7)
