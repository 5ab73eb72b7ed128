"""Sound files, decoded once and kept at the output's rate."""

import math

import numpy as np
from numpy.typing import NDArray

from sensepipe.assets import Samples, file_stamp, load_sound

Frames = NDArray[np.float32]

KEPT_BYTES = 512 << 20
_LONGEST_BY_FFT = 1 << 22  # frames
_PADDING = 4096


class ClipCache:
    """Keeps the files that were used last. One that has been saved again is read again."""

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._clips: dict[object, Frames] = {}

    def get(self, file: str, loop: bool) -> Frames:
        """Raises BadFile."""
        key = (file, loop, file_stamp(file))
        if (frames := self._clips.pop(key, None)) is None:
            frames = resampled(load_sound(file), self._rate, loop)
            while self._clips and sum(c.nbytes for c in self._clips.values()) > KEPT_BYTES:
                del self._clips[next(iter(self._clips))]
        self._clips[key] = frames
        return frames


def resampled(sound: Samples, rate: int, loop: bool) -> Frames:
    """At another rate, with no delay. A loop's end still joins its start."""
    frames = sound.frames
    if sound.rate == rate:
        return frames
    common = math.gcd(rate, sound.rate)
    up, down = rate // common, sound.rate // common
    count = max(round(len(frames) * up / down), 1)
    if max(len(frames), count) > _LONGEST_BY_FFT:
        from scipy.signal import resample_poly  # which takes most of a second to import

        padding = "wrap" if loop else "constant"
        result = resample_poly(frames, up, down, window=("kaiser", 9.0), padtype=padding)
    elif loop:
        result = _resampled_cycle(frames, len(frames), count)
    else:
        periods = math.ceil((len(frames) + _PADDING) / down)
        result = _resampled_cycle(frames, periods * down, periods * up)
    return np.ascontiguousarray(result[:count], np.float32)


def _resampled_cycle(frames: Frames, period: int, new_period: int) -> Frames:
    """The FFT takes the frames, padded with silence to `period`, to repeat for ever."""
    spectrum = np.fft.rfft(frames, period, axis=0, norm="forward")
    below_nyquist = spectrum[: (min(period, new_period) + 1) // 2]
    return np.fft.irfft(below_nyquist, new_period, axis=0, norm="forward").astype(np.float32)
