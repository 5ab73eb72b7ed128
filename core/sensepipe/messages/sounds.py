"""What there is to hear, and when it was heard."""

import math

import msgspec

from sensepipe.messages.fields import make_plain
from sensepipe.messages.things import Thing
from sensepipe.records import Message, Time

LOWEST_TONE, HIGHEST_TONE = 10, 20_000
SHORTEST_SOUND, LONGEST_SOUND = 0.001, 1e6
_LONGEST_TIME = 1e9


class AudibleThing(Thing, abstract=True):
    """What a `Sound` and a `Tone` share.

    It plays once, however often its scene is sent. To play it again, change `at`. Taken out of
    its scene it fades out, but one of a second or less that is due within 0.1 s plays to its end.
    """

    at: Time | None = None
    """When it begins, to the sample. None is its scene's `at`, or else as soon as it can."""
    seconds: float | None = None
    """How long it lasts. None is a file's length, 0.2 for a tone, or for ever with `loop`."""
    loop: bool = False
    """Whether it goes on, with no seam, until its `seconds` are over or it leaves its scene."""
    volume: float = 1.0
    """Multiplies its amplitude. It may change as it plays."""
    fade_in: float = 0.0
    """The seconds over which it swells. It takes 3 ms at least for a tone, and 1 ms for a file."""
    fade_out: float = 0.0
    """The seconds before its end over which it dies away, with the same least."""
    spatial: bool | None = None
    """Whether it is heard from its place. None is so if it has a parent, or is off the origin."""

    def __post_init__(self) -> None:
        Thing.__post_init__(self)
        if self.at is not None and not abs(self.at) < _LONGEST_TIME:
            raise ValueError(f"at must be a time in seconds, under {_LONGEST_TIME:g}: {self.at}")
        if self.seconds is not None and not SHORTEST_SOUND <= self.seconds <= LONGEST_SOUND:
            raise ValueError(
                f"seconds must be from {SHORTEST_SOUND} to {LONGEST_SOUND:g}: {self.seconds}"
            )
        if not 0 <= self.volume < math.inf:
            raise ValueError(f"volume must be finite and not negative: {self.volume}")
        if not (0 <= self.fade_in <= LONGEST_SOUND and 0 <= self.fade_out <= LONGEST_SOUND):
            raise ValueError(f"fade_in and fade_out must be from 0 to {LONGEST_SOUND:g} seconds")
        for name in ("at", "seconds", "volume", "fade_in", "fade_out"):
            if (number := getattr(self, name)) is not None and type(number) is not float:
                msgspec.structs.force_setattr(self, name, float(number))

    def is_spatial(self) -> bool:
        """Whether it is heard from its place, rather than alike in both ears."""
        if self.spatial is None:
            return self.parent is not None or any(self.position)
        return self.spatial


class Sound(AudibleThing):
    """A sound from a file, for `sound.out` to play.

    ```python
    Sound(file="/home/me/hum.ogg", parent="fox", loop=True)
    ```
    """

    file: str
    """The absolute path of a WAV, AIFF, FLAC, Ogg or MP3 file."""

    def __post_init__(self) -> None:
        AudibleThing.__post_init__(self)
        make_plain(self, "file")


class Tone(AudibleThing):
    """A sine wave, for `sound.out` to play.

    ```python
    Tone(frequency=880, seconds=0.1, at=self.now + 0.5)
    ```
    """

    frequency: float
    """In hertz. With `loop`, it may change as it plays."""
    volume: float = 0.2
    """Its amplitude, where 1 is full scale. It may change as it plays."""

    def __post_init__(self) -> None:
        AudibleThing.__post_init__(self)
        if not LOWEST_TONE <= self.frequency <= HIGHEST_TONE:
            raise ValueError(
                f"a tone must be from {LOWEST_TONE} to {HIGHEST_TONE:,} Hz: {self.frequency}"
            )
        msgspec.structs.force_setattr(self, "frequency", float(self.frequency))


class Played(Message):
    """A sound has begun, or could not. Its `time` is when its first sample left the output."""

    name: str
    """The thing's, in its scene."""
    source: str = ""
    """The output that sent that scene, as "node.port"."""
    at: Time | None = None
    """When it was asked for, which tells one playing of it from the next."""
    late: bool = False
    """Whether it began over a millisecond after its `at`."""
    simulated: bool = False
    """Whether it went to a file or a stand-in, so that nobody heard it."""
    failure: str | None = None
    """Why it was not played at all. `time` is then when that was found."""
