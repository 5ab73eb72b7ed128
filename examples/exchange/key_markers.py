"""Turns key presses into markers."""

from sensepipe import Filter, Key, Marker, Out, Queue


class KeyMarkers(Filter):
    """Marks the moment at which each of some keys went down."""

    keys: Queue[Key]
    markers: Out[Marker]
    codes: dict[str, int]
    """By the key's name."""

    def step(self) -> None:
        for key in self.keys:
            if key.pressed and key.name in self.codes:
                self.markers.send(Marker(time=key.time, text=key.name, code=self.codes[key.name]))
