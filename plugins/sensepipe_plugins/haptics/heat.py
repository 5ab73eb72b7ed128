"""The motors' heat, kept while no tick runs. 1 is as hot as the continuous force makes them."""

import hashlib
import math
import struct
import time
from collections.abc import Callable

from sensepipe import state_folder
from sensepipe_plugins.haptics._safety import COOLING_TIME, STALL_TIME
from sensepipe_plugins.haptics.device import Device

SAVE_EVERY = 0.1
_RECORD = struct.Struct("<dd")
"""The heat, and the seconds since 1970 at which the motors had it."""


class HeatMemory:
    """Lasts as long as its node, and so over a reconnection."""

    def __init__(self, heat: float, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._heat, self._time = heat, clock()

    def current(self) -> float:
        """The heat that is left by now."""
        return self._heat * math.exp(-max(self._clock() - self._time, 0) / COOLING_TIME)

    def record(self, heat: float) -> None:
        """Called in each step."""

    def close(self, heat: float) -> None:
        """The ticks have ended."""
        self._heat, self._time = heat, self._clock()


class HeatFile(HeatMemory):
    """Outlasts the process and the run, as a real device's heat does. Raises OSError."""

    def __init__(self, device: Device) -> None:
        super().__init__(0, time.time)
        # If the process is killed, this is the most that can have come since the last save.
        self._unsaved = (device.peak / device.continuous) ** 2
        self._unsaved *= (SAVE_EVERY + STALL_TIME) / COOLING_TIME
        # Not by its own name: on Windows, a file called COM3 is the port.
        path = state_folder() / "heat" / hashlib.sha256(device.identity.encode()).hexdigest()[:32]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        self._file = path.open("r+b", buffering=0)
        if saved := self._file.read():
            self._heat = 1  # unless it can be read
            if len(saved) == _RECORD.size:
                heat, saved_at = _RECORD.unpack(saved)
                if 0 <= heat <= 1 and math.isfinite(saved_at):
                    self._heat, self._time = heat, saved_at
        self._save(self.current())
        self._file.truncate()

    def record(self, heat: float) -> None:
        if abs(self._clock() - self._time) >= SAVE_EVERY:
            self._save(heat + self._unsaved)

    def close(self, heat: float) -> None:
        with self._file:
            self._save(heat)

    def _save(self, heat: float) -> None:
        """In place and in one write, so that it is quick, and never seen half done."""
        self._heat, self._time = min(heat, 1), self._clock()
        self._file.seek(0)
        self._file.write(_RECORD.pack(self._heat, self._time))
