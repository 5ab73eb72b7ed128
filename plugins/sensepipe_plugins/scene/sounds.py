"""Sounds and tones, as one writes them in `scene.objects`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from sensepipe import BadFile, Problem, Record, Sound, Thing, Tone, Vec3, between
from sensepipe.assets import load_sound
from sensepipe.geometry import ZERO

_AS_WRITTEN = ("parent", "at", "seconds", "loop", "volume", "fade_in", "fade_out")


class AudibleEntry(Record):
    """What sounds and tones share."""

    parent: str | None = None
    """Another object here, which it follows."""
    position: Vec3 | None = None
    """Where it is heard from. With neither this nor a parent, it is alike in both ears."""
    at: Annotated[float, between(-1e6, 1e6, "seconds")] = 0.0
    """When it begins, in seconds of the run. Below 0, it begins part of the way in."""
    seconds: Annotated[float, between(0.001, 1e6, "seconds")] | None = None
    """How long it lasts. Unset, it is a file's length, 0.2 for a tone, or for ever with `loop`."""
    loop: bool = False
    """Whether it goes on, with no seam."""
    fade_in: Annotated[float, between(0, 1e6, "seconds")] = 0.0
    """The seconds over which it swells. It takes 3 ms at least for a tone, and 1 ms for a file."""
    fade_out: Annotated[float, between(0, 1e6, "seconds")] = 0.0
    """The seconds before its end over which it dies away, with the same least."""

    def _fields(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in _AS_WRITTEN}
        if self.position is None:
            return own | {"position": ZERO}
        return own | {"position": self.position, "spatial": True}


class SoundEntry(AudibleEntry):
    """A sound from a file, as one writes it in a pipeline."""

    sound: Path
    """A WAV, AIFF, FLAC, Ogg or MP3 file."""
    volume: Annotated[float, between(0, 1e6)] = 1.0
    """Multiplies its amplitude."""

    def thing(self) -> Thing:
        return Sound(file=str(self.sound.absolute()), **self._fields())

    def problems(self, place: str) -> Iterator[Problem]:
        """A file that cannot be decoded."""
        try:
            load_sound(str(self.sound))
        except BadFile as error:
            yield Problem(f"{place}.sound", str(error))


class ToneEntry(AudibleEntry):
    """A sine wave, as one writes it in a pipeline."""

    tone: Annotated[float, between(10, 20_000, "Hz")]
    """Its frequency, in hertz."""
    volume: Annotated[float, between(0, 1e6)] = 0.2
    """Its amplitude, where 1 is full scale."""

    def thing(self) -> Thing:
        return Tone(frequency=self.tone, **self._fields())
