"""Reads Radiance's `.hdr` pictures, whose pixels are three bytes and a shared exponent."""

import re

import numpy as np
from numpy.typing import NDArray

MAX_WIDTH, MAX_HEIGHT = 8192, 4096
_HEADER = re.compile(rb"(#\?.*?)\r?\n\r?\n([-+])Y +(\d{1,9}) +([-+])X +(\d{1,9})\r?\n", re.DOTALL)
_SCALES = np.ldexp(np.arange(256) > 0, np.arange(256) - 136, dtype=np.float32)
_RUN = 128


def decode_radiance(data: bytes) -> NDArray[np.float32]:
    """Rows of linear RGB, from the top. Raises ValueError."""
    if not (header := _HEADER.match(data[: 1 << 16])):
        raise ValueError("it is not a Radiance picture that is stored by rows")
    if b"FORMAT=32-bit_rle_xyze" in header[1]:
        raise ValueError("its colours are XYZ. Save it as RGB")
    height, width = int(header[3]), int(header[5])
    if not (0 < width <= MAX_WIDTH and 0 < height <= MAX_HEIGHT):
        raise ValueError(f"it is {width} by {height}, and the limit is {MAX_WIDTH} by {MAX_HEIGHT}")
    coded, at = np.empty((height, width, 4), np.uint8), header.end()
    packed_row = bytes([2, 2, width >> 8, width & 255])
    try:
        for row in coded:
            if data.startswith(packed_row, at):
                planes, at = _unpack_runs(data, at + 4, 4 * width)
                row[:] = np.frombuffer(planes, np.uint8).reshape(4, width).T
            else:
                row[:] = np.frombuffer(data, np.uint8, 4 * width, at).reshape(width, 4)
                at += 4 * width
    except (IndexError, ValueError):
        raise ValueError("it is damaged or cut short") from None
    coded = coded[:: 1 if header[2] == b"-" else -1, :: 1 if header[4] == b"+" else -1]
    return np.multiply(coded[..., :3], _SCALES[coded[..., 3:]], dtype=np.float32)


def _unpack_runs(data: bytes, at: int, length: int) -> tuple[bytearray, int]:
    planes = bytearray()
    while len(planes) < length:
        if (count := data[at]) > _RUN:
            planes += data[at + 1 : at + 2] * (count - _RUN)
            at += 2
        elif count:
            planes += data[at + 1 : at + 1 + count]
            at += 1 + count
        else:
            raise ValueError("a run of nothing")
    return planes, at
