"""What a trigger line reports."""

from sensepipe import Marker, Time


class Pulse(Marker):
    """A marker that went out on a trigger line. Its `time` is when the port took its code."""

    due: Time
    """The marker's own time. The pulse was late by `time - due`."""
