# cython: boundscheck=False, wraparound=False, cdivision=True
"""The layers of the tracker's networks."""

import numpy as np

from libc.stddef cimport ptrdiff_t
from libc.stdint cimport uint8_t
from libc.string cimport memcpy


cdef extern from "convolve_kernel.h" nogil:
    enum:
        TILE_PIXELS
        TILE_CHANNELS

    ctypedef struct Tile:
        const float* windows[TILE_PIXELS]
        float* outputs[TILE_PIXELS]
        const float* weights
        ptrdiff_t blocks, lines, line_length, line_stride
        bint rectifies

    void convolve_tile(const Tile* tile)


cdef class Layer:
    """Made from a matrix with a row for each input, and its bias as the last."""

    cdef const float[:, :, ::1] weights
    cdef Py_ssize_t inputs, outputs
    cdef object padded  # kept between calls, as fresh memory costs a page fault every 4 KiB

    def __init__(self, matrix):
        self.inputs, self.outputs = len(matrix) - 1, matrix.shape[1]
        spare = -matrix.shape[1] % TILE_CHANNELS
        padded = np.pad(np.roll(matrix, 1, axis=0), ((0, 0), (0, spare)))
        blocks = padded.reshape(len(matrix), -1, TILE_CHANNELS).swapaxes(0, 1)
        self.weights = np.ascontiguousarray(blocks, np.float32)
        self.padded = np.zeros(0)

    def dense(self, inputs, bint rectify=True):
        """A row of outputs for each run of inputs."""
        return self._apply(inputs.reshape(-1, 1, 1, self.inputs), 1, 1, rectify)[:, 0, 0]

    def convolve(self, pictures, int stride=1, int size=3):
        """Rectified, for pictures of (count, row, column, channel), padded by one zero."""
        count, height, width, channels = pictures.shape
        shape = count, height + 2, width + 2, channels
        if self.padded[:count].shape != shape:
            self.padded = np.zeros(shape, np.float32)
        self.padded[:count, 1 : height + 1, 1 : width + 1] = pictures
        return self._apply(self.padded[:count], size, stride, True)

    cdef _apply(self, inputs, int size, int stride, bint rectify):
        cdef const float[:, :, :, ::1] pictures = np.ascontiguousarray(inputs, np.float32)
        cdef Py_ssize_t height = pictures.shape[1], width = pictures.shape[2]
        cdef Py_ssize_t channels = pictures.shape[3], blocks = self.weights.shape[0]
        if not (0 < size <= min(height, width) and stride > 0):
            raise ValueError("the windows do not fit")
        if size * size * channels != self.inputs:
            raise ValueError("the weights do not fit")
        cdef Py_ssize_t rows = (height - size) // stride + 1, columns = (width - size) // stride + 1
        sums = np.empty((pictures.shape[0], rows, columns, blocks * TILE_CHANNELS), np.float32)
        cdef float[:, :, :, ::1] out = sums
        cdef Py_ssize_t picture, row, column, filled = 0
        cdef Tile tile
        tile.weights, tile.blocks, tile.rectifies = &self.weights[0, 0, 0], blocks, rectify
        tile.lines, tile.line_length, tile.line_stride = size, size * channels, width * channels
        with nogil:
            for picture in range(pictures.shape[0]):
                for row in range(rows):
                    for column in range(columns):
                        tile.windows[filled] = &pictures[picture, row * stride, column * stride, 0]
                        tile.outputs[filled] = &out[picture, row, column, 0]
                        filled = (filled + 1) % TILE_PIXELS
                        if filled == 0:
                            convolve_tile(&tile)
            if filled:  # the last tile is made up by repeating its first pixel
                for column in range(filled, TILE_PIXELS):
                    tile.windows[column], tile.outputs[column] = tile.windows[0], tile.outputs[0]
                convolve_tile(&tile)
        return sums[..., : self.outputs]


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
