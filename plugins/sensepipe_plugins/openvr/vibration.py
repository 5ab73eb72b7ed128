"""A controller's vibration, which OpenVR has no call to stop."""

import math

import openvr

from sensepipe import Rumble
from sensepipe_plugins.openvr.buttons import ActionInput, LegacyInput


class Motor:
    """Plays a vibration in short pieces, so that it can be stopped by sending no more."""

    def __init__(self, controls: ActionInput | LegacyInput, side: int) -> None:
        self._controls, self._side = controls, side
        self._rumble = Rumble(amplitude=0, seconds=0)
        self._end: float | None = None
        self._fed_until = -math.inf

    def play(self, rumble: Rumble) -> None:
        """It begins when it is next fed."""
        self._rumble, self._end, self._fed_until = rumble, None, -math.inf

    def feed(self, device: int, now: float, period: float) -> None:
        """Once a frame. Each piece is sent in the frame before the last one runs out."""
        if self._end is None:
            self._end = now + self._rumble.seconds
        if now < self._end and self._fed_until < min(self._end, now + period):
            self._fed_until = min(self._end, now + self._controls.LONGEST_PULSE)
            if device != openvr.k_unTrackedDeviceIndexInvalid:
                self._controls.pulse(self._side, device, self._rumble, self._fed_until - now)
