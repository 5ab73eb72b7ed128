# cython: boundscheck=False, wraparound=False, cdivision=True
"""Looks up each depth pixel's colour in a second camera's picture."""

import numpy as np

from libc.stdint cimport uint8_t, uint16_t


def align(frame, const uint8_t[:, :, ::1] color, color_lens, const double[:, :] to_color):
    """The colour as the depth camera would have seen it; black outside the colour camera's view.

    `to_color` is 3 by 4, between the two cameras' frames, with x right and y down in both.
    A pixel with no depth takes the last depth along its row, so that holes keep their colour.
    """
    cdef const uint16_t[:, ::1] depth = frame.depth
    if color.shape[2] != 3 or to_color.shape[0] != 3 or to_color.shape[1] != 4:
        raise ValueError("needs an RGB picture and a 3 by 4 matrix")
    lens, other = frame.intrinsics, color_lens
    to_ray = [[1 / lens.fx, 0, -lens.cx / lens.fx], [0, 1 / lens.fy, -lens.cy / lens.fy], [0, 0, 1]]
    to_pixel = [[other.fx, 0, other.cx + 0.5], [0, other.fy, other.cy + 0.5], [0, 0, 1]]
    projection = to_pixel @ np.asarray(to_color)
    cdef const float[:, ::1] turn = (projection[:, :3] @ to_ray * frame.scale).astype(np.float32)
    cdef const float[::1] shift = projection[:, 3].astype(np.float32)
    aligned = np.zeros((depth.shape[0], depth.shape[1], 3), np.uint8)
    cdef uint8_t[:, :, ::1] out = aligned
    cdef float start[3]
    cdef float z, x, y, inverse_depth, far = 2 / frame.scale
    cdef float height = color.shape[0], width = color.shape[1]
    cdef int u, v, axis
    with nogil:
        for v in range(depth.shape[0]):
            z = far
            for axis in range(3):
                start[axis] = turn[axis, 1] * v + turn[axis, 2]
            for u in range(depth.shape[1]):
                if depth[v, u]:
                    z = depth[v, u]
                inverse_depth = <float>1 / ((turn[2, 0] * u + start[2]) * z + shift[2])
                x = ((turn[0, 0] * u + start[0]) * z + shift[0]) * inverse_depth
                y = ((turn[1, 0] * u + start[1]) * z + shift[1]) * inverse_depth
                if inverse_depth > 0 and 0 <= x < width and 0 <= y < height:
                    for axis in range(3):
                        out[v, u, axis] = color[<int>y, <int>x, axis]
    return aligned
