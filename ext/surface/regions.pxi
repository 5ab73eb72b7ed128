# Connected components of the foreground's cells.

import numpy as np

from libc.math cimport fabsf
from libc.stdint cimport int32_t, uint16_t


def label(const float[:, ::1] depth, float step):
    """Numbers from 1 for the cells that have a depth, and how many there are, 0 included.

    Two of eight neighbours are joined if their depths differ by less than `step`, as a share.
    """
    cdef Py_ssize_t rows = depth.shape[0], columns = depth.shape[1], seed, v, u, y, x, waiting
    numbers = np.zeros((rows, columns), np.int32)
    cdef int32_t[:, ::1] labels = numbers
    cdef int32_t[:, ::1] stack = np.empty((rows * columns, 2), np.int32)
    cdef int32_t count = 1
    with nogil:
        for seed in range(rows * columns):
            if (&depth[0, 0])[seed] == 0 or (&labels[0, 0])[seed]:
                continue
            (&labels[0, 0])[seed] = count
            stack[0, 0], stack[0, 1], waiting = seed // columns, seed % columns, 1
            while waiting:
                waiting -= 1
                v, u = stack[waiting, 0], stack[waiting, 1]
                for y in range(max(v - 1, 0), min(v + 2, rows)):
                    for x in range(max(u - 1, 0), min(u + 2, columns)):
                        if depth[y, x] == 0 or labels[y, x]:
                            continue
                        if fabsf(depth[y, x] - depth[v, u]) < step * depth[v, u]:
                            labels[y, x] = count
                            stack[waiting, 0], stack[waiting, 1] = y, x
                            waiting += 1
            count += 1
    return numbers, count


def outlines(
    const int32_t[:, ::1] labels,
    int count,
    const float[:, ::1] rise,
    const float[:, :] margin,
    const uint16_t[:, :] readings,
    float cliff,
):
    """For each label, how many edges slope gently, and how many drop by over `cliff`.

    An edge is not counted where it is hidden, or where the next cell has no reading.
    """
    cdef Py_ssize_t rows = labels.shape[0], columns = labels.shape[1], v, u, y, x
    cdef int side
    cdef float drop
    edges = np.zeros((2, count), np.int32)
    cdef int32_t[:, ::1] counts = edges
    with nogil:
        for v in range(1, rows - 1):
            for u in range(1, columns - 1):
                if not labels[v, u]:
                    continue
                for side in range(4):
                    y, x = v + (side == 0) - (side == 1), u + (side == 2) - (side == 3)
                    drop = rise[v, u] - rise[y, x]
                    if labels[y, x] != labels[v, u] and drop > 0 and readings[y, x]:
                        counts[<int>(drop > max(cliff, 2 * margin[v, u])), labels[v, u]] += 1
    return edges[0], edges[1]
