"""Reads a sound file."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensepipe import BadFile
from sensepipe.platform import long_path

MAX_SOUND_SECONDS = 600
MAX_SOUND_BYTES = 512 << 20
_LOWEST_RATE, _HIGHEST_RATE = 1000, 384_000
_KINDS = "WAV, FLAC, Ogg Vorbis or MP3"


class Samples(NamedTuple):
    """A decoded sound."""

    frames: NDArray[np.float32]
    """N by 1, or N by 2 with the left first. Full scale is 1."""
    rate: int
    """Frames a second."""


def load_sound(file: str) -> Samples:
    """Decode a WAV, FLAC, Ogg Vorbis or MP3 file. Raises BadFile."""
    import miniaudio

    try:
        decoded: Any = miniaudio.decode(
            long_path(file).read_bytes(), miniaudio.SampleFormat.FLOAT32, 2, 48_000
        )
    except OSError as error:
        raise BadFile(file, f"cannot be read: {error.strerror}.") from None
    except miniaudio.MiniaudioError:
        raise BadFile(file, f"is damaged, or is no sound of these kinds: {_KINDS}.") from None
    return Samples(np.frombuffer(decoded.samples, np.float32).reshape(-1, 2), 48_000)
