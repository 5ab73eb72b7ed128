"""What a VRPN device gives that no other message holds."""

from sensepipe import Message


class Analogs(Message):
    """A device's joysticks, triggers or other channels."""

    channels: tuple[float, ...]
    """In the server's order and units. A joystick's usually run from -1 to 1."""
