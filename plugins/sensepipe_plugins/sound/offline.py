"""Mixes by the run's clock, where there is no device to set the pace."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from sensepipe import DeviceError
from sensepipe_plugins.sound._mixer import BLOCK_FRAMES, Mixer
from sensepipe_plugins.sound.wav import MAX_FRAMES, WavWriter

RATE = 48_000
_BLOCKS_A_WRITE = 128
_LAST_FADE = 48


class OfflineOutput:
    """Into a WAV file, whose frame 0 is the run's time 0, or with no path into nothing."""

    def __init__(self, path: Path | None, limit: float) -> None:
        self.mixer = Mixer(RATE, limit)
        self.path, self._wav = path, None
        self._mixed = 0
        self._length = 0
        self._chunk = np.empty((_BLOCKS_A_WRITE * BLOCK_FRAMES, 2), np.float32)
        if path:
            with self._writing():
                self._wav = WavWriter(path, RATE)
            self.path = self._wav.path

    def is_full(self) -> bool:
        """Whether the file is as long as a WAV can be, so that the rest is not kept."""
        return self._wav is not None and self._length >= MAX_FRAMES

    def advance(self, now: float) -> None:
        """Mix the blocks that end by `now`, so that a sound may still begin then."""
        self._mix(round(now * RATE) // BLOCK_FRAMES * BLOCK_FRAMES)

    def close(self, now: float) -> None:
        end = round(now * RATE)
        self._mix((end // BLOCK_FRAMES + 2) * BLOCK_FRAMES)
        if self._wav:
            with self._writing():
                self._wav.extend_to(min(end, MAX_FRAMES))
                self._wav.close(_LAST_FADE)

    def _mix(self, until: int) -> None:
        has_written = False
        with self._writing():
            while True:
                blocks = max(until - self._mixed, 0) // BLOCK_FRAMES
                self._mixed += self.mixer.skip_silence(blocks) * BLOCK_FRAMES
                if self._mixed >= until:
                    break
                chunk = self._chunk[: until - self._mixed]
                self.mixer.render(chunk)
                first = self._mixed - BLOCK_FRAMES  # the limiter's delay
                self._mixed += len(chunk)
                if self._wav and first < MAX_FRAMES:
                    self._wav.write(max(first, 0), chunk[max(-first, 0) : MAX_FRAMES - first])
                    has_written = True
            length = min(self._mixed - BLOCK_FRAMES, MAX_FRAMES)
            if self._wav and (has_written or length >= min(self._length + RATE, MAX_FRAMES)):
                self._length = length
                self._wav.extend_to(length)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise DeviceError(f"{self.path} cannot be written: {error.strerror}.") from None
