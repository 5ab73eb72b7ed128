"""A `.npy` file that grows: the numbers of many arrays, end to end."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

_LARGEST_EXACT_FLOAT = 2**53
_NUMBERS_AT_ONCE = 1 << 20


class ArrayFile:
    """Its dtype is that of the arrays or, if they differ, one that holds them all exactly."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("w+b")
        self._dtype: np.dtype[Any] = np.dtype(float)
        self._length = 0
        self._suits_floats = True
        self._last: tuple[np.ndarray | None, tuple[int, int]] = None, (0, 0)
        self._write_header()
        self._header_bytes = self._file.tell()  # numpy pads it, so that a file may grow

    def can_hold(self, array: np.ndarray) -> bool:
        if not array.size or self._dtype_with(array).kind not in "fc":
            return True
        return self._suits_floats and _suits_floats(array)

    def append(self, array: np.ndarray | None) -> tuple[int, int]:
        """Where its numbers start and stop. Rows that share one array share its numbers."""
        if array is None or not array.size:
            return self._length, self._length
        if array is not self._last[0]:
            if (dtype := self._dtype_with(array)) != self._dtype:
                self._widen(dtype)
            self._file.write(np.ascontiguousarray(array, dtype).data)
            self._suits_floats = self._suits_floats and _suits_floats(array)
            self._last = array, (self._length, self._length + array.size)
            self._length += array.size
        return self._last[1]

    def close(self) -> None:
        with self._file:
            self._write_header()

    def _dtype_with(self, array: np.ndarray) -> np.dtype[Any]:
        return np.promote_types(self._dtype if self._length else array.dtype, array.dtype)

    def _widen(self, dtype: np.dtype[Any]) -> None:
        """From the end backward, so that nothing is overwritten before it is read."""
        for start in reversed(range(0, self._length, _NUMBERS_AT_ONCE)):
            count = min(_NUMBERS_AT_ONCE, self._length - start)
            self._file.seek(self._header_bytes + start * self._dtype.itemsize)
            numbers = np.frombuffer(self._file.read(count * self._dtype.itemsize), self._dtype)
            self._file.seek(self._header_bytes + start * dtype.itemsize)
            self._file.write(numbers.astype(dtype).data)
        self._file.seek(self._header_bytes + self._length * dtype.itemsize)
        self._dtype = dtype

    def _write_header(self) -> None:
        self._file.seek(0)
        header = {"descr": self._dtype.str, "fortran_order": False, "shape": (self._length,)}
        npy.write_array_header_1_0(self._file, header)


def _suits_floats(array: np.ndarray) -> bool:
    if array.dtype.kind not in "iu" or array.itemsize < 8:
        return True
    return max(-int(array.min()), int(array.max())) <= _LARGEST_EXACT_FLOAT
