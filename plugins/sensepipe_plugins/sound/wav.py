"""Writes a WAV file that is whole at every moment, and whose silences cost no time."""

import itertools
import struct
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sensepipe.platform import long_path

_HEADER = struct.Struct("<4sI4s4sIHHIIHH4sI")
_FRAME_BYTES = 4
MAX_FRAMES = (2**32 - _HEADER.size) // _FRAME_BYTES


class WavWriter:
    """16-bit stereo. If the name is taken, it gains a number. Raises OSError."""

    def __init__(self, path: Path, rate: int) -> None:
        self._rate = rate
        self._frames = 0
        for number in itertools.count(1):
            self.path = path if number == 1 else path.with_stem(f"{path.stem}-{number}")
            try:
                self._file = long_path(self.path).open("x+b")
                break
            except FileExistsError:
                continue
        self.extend_to(0)

    def write(self, first: int, frames: NDArray[np.float32]) -> None:
        """Put frames at their place. What has been passed over is silence."""
        self._file.seek(_HEADER.size + first * _FRAME_BYTES)
        self._file.write(np.rint(frames * 32767).astype("<i2").tobytes())

    def extend_to(self, frames: int) -> None:
        """Set its length. The header goes last, so that it never promises too much."""
        self._frames, size = frames, frames * _FRAME_BYTES
        self._file.truncate(_HEADER.size + size)
        pcm = (16, 1, 2, self._rate, self._rate * _FRAME_BYTES, _FRAME_BYTES, 16)
        riff_size = _HEADER.size - 8 + size
        self._file.seek(0)
        self._file.write(_HEADER.pack(b"RIFF", riff_size, b"WAVE", b"fmt ", *pcm, b"data", size))
        self._file.flush()

    def close(self, fade: int) -> None:
        """Fade out its last frames, for a sound that the run's end has cut short."""
        with self._file:
            fade = min(fade, self._frames)
            self._file.seek(_HEADER.size + (self._frames - fade) * _FRAME_BYTES)
            last = np.frombuffer(self._file.read(fade * _FRAME_BYTES), "<i2").reshape(-1, 2)
            ramp = np.linspace(1 / 32767, 0, fade, dtype=np.float32)
            self.write(self._frames - fade, last * ramp[:, None])
