"""What the supervisor needs of whatever shows a run to its user."""

from contextlib import AbstractContextManager
from typing import Protocol

from sensepipe.platform import OutputStreams
from sensepipe.runtime.run_state import RunState


class RunListener(Protocol):
    """The event log, the live table, or a kiosk's log."""

    def streams_for(self, process: str) -> OutputStreams:
        """Where that worker should print."""

    def event(self, time: float, node: str, text: str) -> None:
        """Show a message from a node, or about one."""

    def progress(self, state: RunState, time: float) -> None:
        """Called about once a second."""

    def suspended(self) -> AbstractContextManager[None]:
        """Leave the terminal to a debugger meanwhile. Only `event` may write to it."""
