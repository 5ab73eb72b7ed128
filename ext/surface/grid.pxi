# From the background to a regular grid of heights.

import numpy as np

from libc.stdint cimport uint8_t


def splat(const float[:, ::1] depth, const double[:, ::1] to_grid, shape, int stride):
    """Each grid point's mean height, from the pixels within a step of it, or NaN if it has none.

    `to_grid` takes (u z, v z, z, 1) to a column, a row and a height.
    """
    cdef Py_ssize_t rows = shape[0], columns = shape[1], u, v = 0, row, column, corner
    # With a frame about it, for the pixels just outside.
    cdef float[:, :, ::1] sums = np.zeros((rows + 2, columns + 2, 2), np.float32)
    result = np.empty((rows, columns), np.float32)
    cdef float[:, ::1] heights = result
    cdef float[3][4] m
    cdef float x, y, z, height, weight, unknown = np.nan
    for row in range(3):
        for column in range(4):
            m[row][column] = to_grid[row, column]
    with nogil:
        while v < depth.shape[0]:
            for u in range((depth.shape[1] - 1) // stride + 1):
                z = depth[v, u * stride]
                x = (m[0][0] * (u * stride) + m[0][1] * v + m[0][2]) * z + m[0][3] + 1
                y = (m[1][0] * (u * stride) + m[1][1] * v + m[1][2]) * z + m[1][3] + 1
                if not (z and 0 <= x < columns + 1 and 0 <= y < rows + 1):
                    continue
                height = (m[2][0] * (u * stride) + m[2][1] * v + m[2][2]) * z + m[2][3]
                column, row = <Py_ssize_t>x, <Py_ssize_t>y
                x, y = x - column, y - row
                for corner in range(4):
                    weight = (x if corner & 1 else 1 - x) * (y if corner & 2 else 1 - y)
                    sums[row + (corner >> 1), column + (corner & 1), 0] += weight * height
                    sums[row + (corner >> 1), column + (corner & 1), 1] += weight
            v += stride
        for row in range(rows):
            for column in range(columns):
                height, weight = sums[row + 1, column + 1, 0], sums[row + 1, column + 1, 1]
                heights[row, column] = height / weight if weight > 0.1 else unknown
    return result


def relax(float[:, ::1] heights, const uint8_t[:, ::1] holes, int sweeps):
    """Draw the holes toward a membrane over their rims, by successive over-relaxation."""
    cdef Py_ssize_t rows = heights.shape[0], columns = heights.shape[1], v, u
    cdef float about
    with nogil:
        for _ in range(sweeps):
            for v in range(rows):
                for u in range(columns):
                    if holes[v, u]:
                        about = heights[max(v - 1, 0), u] + heights[min(v + 1, rows - 1), u]
                        about += heights[v, max(u - 1, 0)] + heights[v, min(u + 1, columns - 1)]
                        heights[v, u] += <float>1.6 * (about / 4 - heights[v, u])
