"""Reads a sound file."""

import os
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensepipe import BadFile
from sensepipe.platform import long_path

MAX_SOUND_SECONDS = 600
MAX_SOUND_BYTES = 512 << 20
_LOWEST_RATE, _HIGHEST_RATE = 1000, 384_000
_LOUDEST_SAMPLE = 100
_UNKNOWN_LENGTH = 2**63 - 1  # as libsndfile gives for a stream that has been cut short
_PIPED_SIZE = 0x7F00_0000  # from here up, a header's size stands for "unknown"
_SHORTFALL = 256  # bytes, as some writers count the header in
_UNREADABLE = "it is damaged, or is not a WAV, AIFF, FLAC, Ogg or MP3 file"


class Samples(NamedTuple):
    """A decoded sound."""

    frames: NDArray[np.float32]
    """N by 1, or N by 2 with the left first. Full scale is 1."""
    rate: int
    """Frames a second."""


def load_sound(file: str) -> Samples:
    """Decode a WAV, AIFF, FLAC, Ogg or MP3 file, which is known by its content. Raises BadFile."""
    import soundfile

    try:
        path = long_path(file)
        path.stat()
        if not path.is_file() or path.suffix.lower() == ".raw":
            raise ValueError(_UNREADABLE)
        path.open("rb").close()  # for the system's own words, which libsndfile would not give
        return _decode(path)
    except OSError as error:
        raise BadFile(file, f"cannot be read: {error.strerror}.") from None
    except (ValueError, soundfile.SoundFileError) as error:
        reason = error if isinstance(error, ValueError) else _UNREADABLE
        raise BadFile(file, f"cannot be used as a sound: {reason}.") from None


def _decode(path: Path) -> Samples:
    import soundfile

    with soundfile.SoundFile(os.fspath(path)) as sound:
        channels, rate = sound.channels, sound.samplerate
        if channels > 2:
            raise ValueError(f"it has {channels} channels. Save it as mono or stereo")
        if not _LOWEST_RATE <= rate <= _HIGHEST_RATE:
            raise ValueError(f"its rate, {rate} Hz, is not from {_LOWEST_RATE} to {_HIGHEST_RATE}")
        if sound.frames == _UNKNOWN_LENGTH or _is_cut_short(sound.extra_info):
            raise ValueError("it is cut short, or does not say how long it is")
        longest = min(MAX_SOUND_SECONDS * rate, MAX_SOUND_BYTES // (4 * channels))
        if sound.frames > longest:
            raise ValueError(f"it is past the limit of {longest // rate} seconds")
        frames = sound.read(sound.frames, "float32", always_2d=True)
        if len(frames) < sound.frames and sound.format != "MP3":  # whose length may be a guess
            raise ValueError("it is damaged, so that some of it is missing")
    if not frames.size:
        raise ValueError("it has no samples")
    peak = max(frames.max(), -frames.min())
    if np.isnan(peak):
        raise ValueError("some of its samples are NaN")
    # The limiter would play it as loudly as it can, whatever its volume.
    if peak > _LOUDEST_SAMPLE:
        raise ValueError(f"its samples reach {peak:.6g}, and full scale is 1. Scale it down")
    return Samples(frames, rate)


def _is_cut_short(log: str) -> bool:
    """libsndfile reads what is left of a WAV or an AIFF, and tells only its log of the rest."""
    found = re.search(r"(?:data|SSND) : (\d+) \(should be (\d+)\)", log)
    return found is not None and int(found[2]) + _SHORTFALL < int(found[1]) < _PIPED_SIZE
