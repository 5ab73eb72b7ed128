# cython: boundscheck=False, wraparound=False, cdivision=True
"""Lays pictures out so that a convolution is one matrix product."""

import numpy as np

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
