"""Judges whether a kiosk is well, for its log and for the service's watchdog."""

from collections import defaultdict
from typing import NamedTuple

from sensepipe.graph.plan import NodePlan
from sensepipe.runtime.run_state import RunState
from sensepipe.runtime.stats import State
from sensepipe.runtime.trouble import TroubleTimer
from sensepipe.runtime.worker_handle import HUNG_AFTER

LONGEST_FAILURE = 300.0
"""Seconds that a node may go on failing. It leaves room for the slowest start that is allowed."""
LONGEST_BLANK = 60.0
"""Seconds with no display at all. A new run is given the desktop's environment as it is by then."""

_WAITING = "waits for its device"
_FAULTS = {
    State.STARTING: "is starting",
    State.DISCONNECTED: _WAITING,
    State.RESTARTING: "is restarting",
    State.FAILED: "has failed",
}


class Health(NamedTuple):
    is_well: bool
    """False once nothing short of a new run is left to try."""
    summary: str


class HealthCheck:
    """Waiting for a camera is no fault of the run's, and a new run would only blank the screen."""

    def __init__(self) -> None:
        self._failures: defaultdict[str, TroubleTimer] = defaultdict(TroubleTimer)
        self._blank = TroubleTimer()

    def update(self, state: RunState, now: float) -> Health:
        """Call this about once a second."""
        faults = {name: _fault(state, node, now) for name, node in state.nodes.items()}
        failing_for = max(
            self._failures[name].update(fault not in (None, _WAITING), now)
            for name, fault in faults.items()
        )
        displays = {faults[k] for k, node in state.nodes.items() if node.spec.kind == "Renderer"}
        blank_for = self._blank.update(displays == {_WAITING}, now)
        summary = "; ".join(f"{name} {fault}" for name, fault in faults.items() if fault)
        is_well = failing_for < LONGEST_FAILURE and blank_for < LONGEST_BLANK
        return Health(is_well, summary or "every node is running")


def _fault(state: RunState, node: NodePlan, now: float) -> str | None:
    if fault := _FAULTS.get(state.stats[node.name].state):
        return fault
    return "has hung" if now - state.heartbeats[node.process].due > HUNG_AFTER else None
