"""liblsl's own outlet, which the whole network can find and read."""

from collections.abc import Sequence
from typing import Any

from sensepipe_plugins.lsl.description import Description, stream_info
from sensepipe_plugins.lsl.library import Library


class NetworkOutlet:
    """Raises OSError if it cannot listen. It has the methods of a `LocalOutlet`."""

    def __init__(self, lsl: Library, about: Description) -> None:
        try:
            self._outlet = lsl.pylsl.StreamOutlet(stream_info(lsl.pylsl, about))
        except RuntimeError:
            raise OSError(0, "liblsl found no port") from None

    def has_readers(self) -> bool:
        return bool(self._outlet.have_consumers())

    def push(self, stamps: Sequence[float], rows: Sequence[Sequence[Any]]) -> None:
        for number, (stamp, row) in enumerate(zip(stamps, rows, strict=True), 1):
            self._outlet.push_sample(row, stamp, pushthrough=number == len(rows))

    def close(self, timeout: float) -> None:
        """liblsl cannot tell what is still unsent."""
        del self._outlet
