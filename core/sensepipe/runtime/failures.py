"""How a node's failure is put to the user, and how soon the node is tried again."""

import traceback
from pathlib import Path

from sensepipe.errors import BadFile, BadPipeline, DeviceError

_FRAMEWORK = Path(__file__).parent.parent


class NodeFailure(Exception):
    """A node has failed for good. Its `__cause__` is the node's own error."""

    def __init__(self, node: str, error: BaseException) -> None:
        super().__init__(explain(error))
        self.node = node
        self.status = 2 if isinstance(error, BadFile | BadPipeline) else 1


class DebuggerQuit(SystemExit):
    """Unwinds a node's call after `quit` at a breakpoint. It passes `except Exception`."""


def explain(error: BaseException) -> str:
    """One line for a fault of the world's; for a fault in code, the author's own traceback."""
    if isinstance(error, DeviceError | BadFile | BadPipeline):
        return str(error) or type(error).__name__
    report = traceback.TracebackException.from_exception(error)
    own = [frame for frame in report.stack if not Path(frame.filename).is_relative_to(_FRAMEWORK)]
    report.stack[:] = own or report.stack
    return "failed.\n" + "".join(report.format()).rstrip()


class Backoff:
    """Delays that double while failures keep coming."""

    SHORTEST = 0.1
    LONGEST = 5.0
    RECOVERED_AFTER = 10.0

    def __init__(self) -> None:
        self._delay = 0.0
        self._last_failure = 0.0

    def delay(self, now: float) -> float:
        if now - self._last_failure > self._delay + self.RECOVERED_AFTER:
            self._delay = 0.0
        self._last_failure = now
        self._delay = min(max(2 * self._delay, self.SHORTEST), self.LONGEST)
        return self._delay
