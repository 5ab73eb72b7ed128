"""Shows a run's events on standard error."""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress

from sensepipe.platform import OutputStreams
from sensepipe.runtime.run_state import RunState


class EventLog:
    """A `RunListener` that prints a line for each event."""

    def streams_for(self, process: str) -> OutputStreams:
        return OutputStreams()

    def event(self, time: float, node: str, text: str) -> None:
        with suppress(OSError):  # a terminal that has hung up must not spoil the stop
            self.write(f"[{time:8.3f} s] {node}: {text}")

    def write(self, line: str) -> None:
        print(line, file=sys.stderr, flush=True)

    def progress(self, state: RunState, time: float) -> None:
        pass

    def ended(self, reason: str) -> None:
        """The run is over, for the reason that its report gives."""

    def suspended(self) -> AbstractContextManager[None]:
        return nullcontext()


class EventRelay(EventLog):
    """Hands each event to a command that shows them in its own way."""

    def __init__(self, on_event: Callable[[float, str, str], None]) -> None:
        self._on_event = on_event

    def event(self, time: float, node: str, text: str) -> None:
        with suppress(OSError):
            self._on_event(time, node, text)
