"""`physics.knocks`."""

import zlib
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from sensepipe import (
    BadFile,
    Contact,
    Filter,
    Out,
    Problem,
    Queue,
    Scene,
    Sound,
    Thing,
    Tone,
    between,
)
from sensepipe.assets import load_sound

_MOST_AT_ONCE = 16
_LOWEST_PITCH, _TAP_SECONDS = 500, 0.04


class KnockSounds(Filter):
    """Turns knocks into sounds for `sound.out`: each from its place, and louder if faster."""

    contacts: Queue[Contact]
    scene: Out[Scene]
    sound: Path | None = None
    """A WAV, AIFF, FLAC, Ogg or MP3 file. Without one, each pair of things has a tap of its own."""
    volume: Annotated[float, between(0, 100)] = 0.5
    """Of a knock at `loudest_speed` or more."""
    loudest_speed: Annotated[float, between(0.01, 1000, "metres a second")] = 2.0
    """Below this, the amplitude is in proportion to the speed."""

    def check_settings(self) -> Iterator[Problem]:
        try:
            if self.sound:
                load_sound(str(self.sound))
        except BadFile as error:
            yield Problem("sound", str(error))

    def start(self) -> None:
        self._recent: deque[tuple[str, Thing]] = deque(maxlen=_MOST_AT_ONCE)
        self._count = 0

    def step(self) -> None:
        knocks = sorted(self.contacts, key=lambda knock: knock.speed)[-_MOST_AT_ONCE:]
        for knock in knocks:
            self._count += 1
            self._recent.append((f"knock {self._count}", self._sound_of(knock)))
        if knocks:
            self.scene.send(Scene(objects=dict(self._recent)))

    def _sound_of(self, knock: Contact) -> Thing:
        volume = self.volume * min(knock.speed / self.loudest_speed, 1)
        fields: dict[str, Any] = {"at": knock.time, "position": knock.point, "spatial": True}
        if self.sound:
            return Sound(file=str(self.sound.absolute()), volume=volume, **fields)
        semitones = zlib.crc32(" ".join(sorted(knock.names)).encode()) % 18
        pitch = _LOWEST_PITCH * 2 ** (semitones / 12)
        fields |= {"seconds": _TAP_SECONDS, "fade_out": 0.9 * _TAP_SECONDS}
        return Tone(frequency=pitch, volume=volume, **fields)
