# cython: boundscheck=False, wraparound=False, cdivision=True
"""The parts of a convolution that surround its matrix product, at which numpy is slow."""

import numpy as np

from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memset


def windows(const float[:, :, :, ::1] pictures not None, int size, int stride):
    """For pictures of (count, row, column, channel): each window's values, padded by one zero."""
    cdef Py_ssize_t height = pictures.shape[1], width = pictures.shape[2]
    cdef Py_ssize_t channels = pictures.shape[3], pixel = channels * sizeof(float)
    if not (3 <= size <= min(height, width) and stride > 0):
        raise ValueError("the windows do not fit")
    cdef Py_ssize_t rows = (height + 2 - size) // stride + 1
    cdef Py_ssize_t columns = (width + 2 - size) // stride + 1
    laid_out = np.empty((pictures.shape[0], rows, columns, size * size * channels), np.float32)
    cdef float[:, :, :, ::1] out = laid_out
    cdef Py_ssize_t picture, row, column, line, y, x, first, last
    cdef float* target
    with nogil:
        for picture in range(pictures.shape[0]):
            for row in range(rows):
                for column in range(columns):
                    x = column * stride - 1
                    first, last = max(0, -x), min(size, width - x)
                    for line in range(size):
                        y = row * stride - 1 + line
                        target = &out[picture, row, column, line * size * channels]
                        if last - first < size or not 0 <= y < height:
                            memset(target, 0, size * pixel)
                        if 0 <= y < height:
                            memcpy(
                                target + first * channels,
                                &pictures[picture, y, x + first, 0],
                                (last - first) * pixel,
                            )
    return laid_out


def add_bias(float[:, ::1] values not None, const float[::1] bias not None, float floor):
    """In place, add `bias` to each row, then raise what is below `floor` to it."""
    cdef Py_ssize_t row, column, columns = values.shape[1]
    cdef float* line
    if columns != bias.shape[0]:
        raise ValueError("the bias does not fit")
    with nogil:
        for row in range(values.shape[0]):
            line = &values[row, 0]
            for column in range(columns):
                line[column] = max(line[column] + bias[column], floor)


def look_up(const uint8_t[::1] codes not None, const float[:, ::1] table not None):
    """The three channels of each code."""
    if table.shape[0] != 256 or table.shape[1] != 3:
        raise ValueError("the table must be 256 by 3")
    found = np.empty((codes.shape[0], 3), np.float32)
    cdef float[:, ::1] out = found
    cdef Py_ssize_t index
    with nogil:
        for index in range(codes.shape[0]):
            memcpy(&out[index, 0], &table[codes[index], 0], 3 * sizeof(float))
    return found
