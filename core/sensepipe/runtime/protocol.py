"""What a supervisor and its workers say to each other."""

import json
from contextlib import suppress
from typing import Any

import msgspec

from sensepipe.graph.plan import Plan
from sensepipe.platform import Connection, Handle, SharedMemory, Wakeup


class _ControlMessage(msgspec.Struct, tag=True, frozen=True):
    pass


class Options(msgspec.Struct, frozen=True):
    seconds: float | None = None
    headless: bool = False
    virtual: bool = False
    snapshots: str | None = None
    watched: bool = False
    speed: float = 1
    """Of the clock, in real time."""
    has_devices: bool = True
    replayed: bool = False
    kiosk: bool = False
    file: bytes | None = None
    flags: tuple[str, ...] = ()


class Handles(msgspec.Struct, frozen=True):
    """What a run's processes share. A `ControlConnection` duplicates each for its far end."""

    rings: dict[str, SharedMemory] = {}
    """By output."""
    wakeups: dict[str, Wakeup] = {}
    """By process."""
    stats: dict[str, SharedMemory] = {}
    """By node."""
    heartbeats: dict[str, SharedMemory] = {}
    """By process."""

    def clear(self) -> None:
        """Let go of them all. Each closes unless something else still uses it."""
        for table in msgspec.structs.astuple(self):
            table.clear()


class History(msgspec.Struct, frozen=True):
    """What a restarted worker must know of the run so far."""

    settled: dict[str, bool]
    """For nodes that have started before, whether that was as their fallback."""
    finished: set[str]
    epoch: float | None


# Commands, in the order that they are sent.


class Assign(_ControlMessage, frozen=True):
    """Start this process's nodes. Answered by `Started`."""

    plan: Plan
    process: str
    options: Options
    handles: Handles
    history: History


class WarmUp(_ControlMessage, frozen=True):
    """Every node has started. Answered by `Idle`."""


class Go(_ControlMessage, frozen=True):
    epoch: float
    fallbacks: dict[str, str]


class Revise(_ControlMessage, frozen=True):
    """Go on with another plan. Answered by `Idle`, before any node starts again."""

    plan: Plan
    handles: Handles
    changed: set[str]
    modules: list[str]


class Halt(_ControlMessage, frozen=True):
    """Take no more steps. Answered by `Idle`."""


class LastStep(_ControlMessage, frozen=True):
    """Answered by `Idle`."""

    node: str
    drain: bool
    """Whether to wait for what the node has yet to send."""


class Stop(_ControlMessage, frozen=True):
    """Stop the nodes, and exit."""


class CutForces(_ControlMessage, frozen=True):
    """Hold every haptic loop's force at zero. Answered by `ForcesCut`, even during a step."""


class RestoreForces(_ControlMessage, frozen=True):
    """Undo `CutForces`."""


class DebuggerInput(_ControlMessage, frozen=True):
    line: str
    """With its newline. Empty for the end of input."""


class DebuggerDetach(_ControlMessage, frozen=True):
    """Leave the debugger, and ignore breakpoints from now on."""

    quit: bool
    """Whether to abandon the call that was stopped."""


# Notifications from a worker.


class Started(_ControlMessage, frozen=True):
    finite: dict[str, bool]
    tail_times: dict[str, float]


class Idle(_ControlMessage, frozen=True):
    time: float


class Event(_ControlMessage, frozen=True):
    """Something to tell the user."""

    node: str
    time: float
    text: str


class FellBack(_ControlMessage, frozen=True):
    node: str
    reason: str


class Finished(_ControlMessage, frozen=True):
    node: str
    time: float


class Ended(_ControlMessage, frozen=True):
    """The run should end."""

    reason: str | None = None
    """None if a virtual run has reached its end."""


class Failed(_ControlMessage, frozen=True):
    node: str
    time: float
    text: str
    status: int


class ForcesCut(_ControlMessage, frozen=True):
    pass


class Paused(_ControlMessage, frozen=True):
    """A thread is at a breakpoint. Answered by an empty `DebuggerInput`, when its turn comes."""

    node: str | None
    time: float


class DebuggerOutput(_ControlMessage, frozen=True):
    text: str


class DebuggerPrompt(_ControlMessage, frozen=True):
    """Answered by `DebuggerInput` or `DebuggerDetach`."""

    text: str


class Resumed(_ControlMessage, frozen=True):
    quit: bool


Command = (
    (Assign | WarmUp | Go | Revise | Halt | LastStep | Stop)
    | (CutForces | RestoreForces | DebuggerInput | DebuggerDetach)
)  # fmt: skip
Notification = (
    (Started | Idle | Event | FellBack | Finished | Ended | Failed)
    | (ForcesCut | Paused | DebuggerOutput | DebuggerPrompt | Resumed)
)  # fmt: skip


class ControlConnection:
    """One end of the connection between the two. `incoming` is what the other end may send."""

    def __init__(self, connection: Connection, incoming: Any) -> None:
        self.connection = connection
        self._incoming = incoming

    def send(self, message: Command | Notification) -> None:
        """Does nothing if the other end has gone: `receive` is where that shows."""
        handles: list[Handle] = []

        def detach(shared: SharedMemory | Wakeup) -> list[Any]:
            handles.append(shared.handle)
            details = [shared.size, shared.id] if isinstance(shared, SharedMemory) else []
            return [len(handles) - 1, *details]

        # The standard JSON, as it carries file names that are not valid Unicode.
        data = json.dumps(msgspec.to_builtins(message, enc_hook=detach)).encode()
        with suppress(ConnectionError):
            self.connection.send(data, handles)

    def receive(self) -> Any:
        """The next message, or None once the other end has gone."""
        try:
            data, handles = self.connection.receive()
        except EOFError:
            return None

        def attach(kind: type, fields: list[Any]) -> Any:
            return kind(handles[fields[0]], *fields[1:])

        return msgspec.convert(json.loads(data), self._incoming, dec_hook=attach)
