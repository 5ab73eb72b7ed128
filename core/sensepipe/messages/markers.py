"""Events that other instruments are told of."""

from sensepipe.records import Message


class Marker(Message):
    """An event for other instruments, such as an EEG. Its `time` is the moment that it marks."""

    text: str = ""
    """What happened, such as "target shown"."""
    code: int | None = None
    """A number for it. A trigger line carries only this, from 1 to 255."""
