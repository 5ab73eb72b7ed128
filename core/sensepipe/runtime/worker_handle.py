"""The supervisor's handle on one worker process."""

import math
import time

from sensepipe.graph.plan import NodePlan
from sensepipe.platform import Launcher, OutputStreams
from sensepipe.runtime.failures import Backoff
from sensepipe.runtime.protocol import Command, ControlConnection, Notification
from sensepipe.runtime.trouble import TroubleTimer

HUNG_AFTER = 3.0
START_HUNG_AFTER = 30.0
KIOSK_HUNG_AFTER, KIOSK_START_HUNG_AFTER = 24.0, 120.0
"""The most that those grow to in a kiosk, which may meet many hangs over the months."""


class WorkerHandle:
    """Lasts through restarts, each of which is a new process."""

    def __init__(self, name: str, nodes: list[NodePlan]) -> None:
        self.name = name
        self.nodes = nodes
        self.answer_by = math.inf
        """When it is taken to be stuck, if it has not answered a revision."""
        self.backoff = Backoff()
        self.launch_at: float | None = None
        self.alive = False
        self.started = False
        self.pending_replies = 0
        self._timeout, self._start_timeout = HUNG_AFTER, START_HUNG_AFTER

    @property
    def label(self) -> str:
        return ", ".join(node.name for node in self.nodes)

    @property
    def restarts(self) -> bool:
        return any(node.restart for node in self.nodes)

    def launch(self, launcher: Launcher, streams: OutputStreams) -> None:
        self._process = launcher.launch(self.name, streams)
        self.control = ControlConnection(self._process.connection, Notification)
        self.alive, self.started, self.launch_at, self.pending_replies = True, False, None, 0
        self._last_heartbeat, self.answer_by = (-1.0, time.monotonic()), math.inf
        self.downtime = TroubleTimer()

    def send(self, command: Command) -> None:
        if self.alive:
            self.control.send(command)

    def request(self, command: Command) -> None:
        """Send a command that is answered by `Idle`."""
        self.pending_replies += 1
        self.send(command)

    @property
    def busy(self) -> bool:
        return self.alive and self.pending_replies > 0

    def has_exited(self) -> bool:
        return self._process.has_exited()

    def has_hung(self, heartbeat: float, is_kiosk: bool) -> bool:
        """Whether the heartbeat has stood still too long. Each hang doubles the allowance."""
        now = time.monotonic()
        if heartbeat != self._last_heartbeat[0]:
            self._last_heartbeat = (heartbeat, now)
        if now - self._last_heartbeat[1] <= (
            self._timeout if self.started else self._start_timeout
        ):
            return False
        if self.started:
            self._timeout = min(2 * self._timeout, KIOSK_HUNG_AFTER if is_kiosk else math.inf)
        elif is_kiosk:
            self._start_timeout = min(2 * self._start_timeout, KIOSK_START_HUNG_AFTER)
        return True

    def extend_timeouts(self, seconds: float) -> None:
        """Leave out time that was spent in the debugger."""
        self.answer_by += seconds
        self._last_heartbeat = (-1.0, time.monotonic())

    def note_started(self) -> None:
        self.started, self._last_heartbeat = True, (-1.0, time.monotonic())

    def reap(self, grace: float = 0) -> int | None:
        """End the process, and whatever it spawned. Returns its exit status."""
        self._process.has_exited(grace)
        status, self.alive = self._process.kill(), False
        return status
