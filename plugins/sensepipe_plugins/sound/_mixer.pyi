from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

SLOTS: int
BLOCK_FRAMES: int
ALSA_ERROR_HANDLER: int
"""The address of a `snd_lib_error_handler_t` that does nothing."""

def device_callbacks(offset: int) -> tuple[int, int]:
    """The addresses of miniaudio's callbacks for data and for notifications.

    Each finds a mixer's `address` at `offset` in its device.
    """

class Mixer:
    def __init__(self, rate: float, limit: float, buffer: float = 0) -> None: ...
    @property
    def address(self) -> int: ...
    @property
    def rate(self) -> int: ...
    def play(
        self,
        slot: int,
        start: float,
        frames: NDArray[np.float32] | None,
        extent: Sequence[int],
        parameters: Sequence[float],
    ) -> None:
        """`frames` is None for a tone. `parameters` are in the order of `ext/voice.pxd`.

        `extent` is the frames to skip, the length, and those of the fades in and out.
        """

    def adjust(self, slot: int, parameters: Sequence[float]) -> bool:
        """False if the queue is too full, so that it must be tried again."""

    def release(self, slot: int) -> None: ...
    def take_events(self) -> list[tuple[int, bool, float]]:
        """Each is a slot, whether it began or else ended, and when."""

    def render(self, out: NDArray[np.float32]) -> None: ...
    def skip_silence(self, blocks: int) -> int:
        """Pass over as many of these blocks as would be silent, and give their number."""

    def raise_priority(self) -> None: ...
    def was_notified(self, kind: int) -> bool: ...
    def counters(self) -> dict[str, float]: ...

class ClockEstimator:
    def __init__(self, rate: float, buffer: float) -> None: ...
    def on_callback(self, now: float, frames: int) -> float:
        """Gives the time at which the device's frame 0 left its output."""

    @property
    def underruns(self) -> int: ...
