"""One node's life: starting, stepping, falling back, reconnecting, restarting and stopping."""

import math
from collections.abc import Callable
from time import perf_counter

from sensepipe.channels._outlet import Outlet
from sensepipe.channels._ring import Reader
from sensepipe.declarations import Declaration
from sensepipe.errors import BadFile, DeviceError, Disconnected, NoDevice
from sensepipe.graph.instantiate import is_paced
from sensepipe.graph.plan import NodePlan, NodeSpec
from sensepipe.node import Node
from sensepipe.runtime.assembly import Assembler
from sensepipe.runtime.failures import Backoff, DebuggerQuit, NodeFailure, explain
from sensepipe.runtime.host import NodeHost, WorkerContext
from sensepipe.runtime.protocol import FellBack
from sensepipe.runtime.stats import MISSED, RESTARTS, NodeDescription, State
from sensepipe.runtime.timer import Timer

RECONNECT_EVERY = 0.5
LONGEST_DRAIN = 1.0
"""The run has waited out a node's tail time already, so only lateness is left to wait for."""
NODE_ERRORS = (Exception, SystemExit)


class Task(NodeHost):
    """Runs one node, and decides what follows when it fails."""

    node: Node

    def __init__(self, plan: NodePlan, context: WorkerContext) -> None:
        super().__init__(plan.name, context)
        self.running = False
        self.finite = False
        self.tail_time = 0.0
        self.paced = False
        self._plan = plan
        self._spec = plan.spec
        self._assembler = Assembler(plan.name, context.origins, self._endpoints, self.now, self.say)
        self._trigger_rings: list[Reader] = []
        self._relays: list[Outlet] = []
        self._begin_step = self._assembler.inherited_time.begin_step
        self._healthy = (State.RUNNING, "")
        self._retry: Callable[[], None] | None = None
        self._backoff = Backoff()
        self._before_edit: tuple[NodePlan, NodeSpec, Declaration] | None = None

    # What the scheduler calls. Each may raise NodeFailure.

    def start(self, as_fallback: bool | None = None) -> None:
        """`as_fallback` is None unless an earlier process has settled that already."""
        fallback = self._plan.fallback
        if as_fallback and fallback:
            self._spec = fallback
        try:
            try:
                self._begin()
            except NoDevice as absence:
                if fallback is None or as_fallback is not None or not self.node.may_fall_back():
                    raise
                self._context.notify(FellBack(self.name, explain(absence)))
                self._spec = fallback
                self._begin()
        except NODE_ERRORS as error:
            self._fail(error)
        unused = self._plan.links - set(self._spec.links)
        self._endpoints.unsubscribe(unused)

    def take_over_from(self, other: "Task") -> None:
        """Take the place of a task from before an edit. If this node fails, that one comes back."""
        if type(other) is type(self):
            own = (other._plan, other._spec, other._declaration) if other.running else None
            self._before_edit = own

    def warm_up(self) -> None:
        try:
            if self.active:
                self._warm_up()
        except NODE_ERRORS as error:
            self._fail(error)

    def poll(self) -> float:
        """Step if there is cause to. Returns when the next step is due."""
        now = self.now()
        due = self.timer.deadline
        if due <= now:
            missed = self.timer.advance(now)
            if missed:
                self._count_missed(missed)
        if self._retry and due <= now:
            self._retry()
            due = math.inf
        if not self.running or self._finished:
            return math.inf if self._finished else self.timer.deadline
        is_timed = due <= now or self._woken
        for ring in self._trigger_rings:
            sent = ring.notice()
            if sent is not None and sent < due:
                due = min(sent, now)
        if self._woken:
            self._woken = False
            due = min(due, now)
        if due <= now:
            self.step(now - due, is_timed)
        for outlet in self._relays:
            outlet.pass_on_withdrawal()
        return self.timer.deadline

    def wait(self, timeout: float) -> None:
        """Let a device-paced node block, and step it if data came."""
        try:
            ready = self.node.wait(timeout)
        except NODE_ERRORS as error:
            self._fail(error)
        else:
            if ready and self.active:
                self.step(0)

    def step(self, late: float, is_timed: bool = False) -> None:
        began = perf_counter()
        self._begin_step(is_timed)
        try:
            self._work()
        except NODE_ERRORS as error:
            self._fail(error)
        else:
            self.stats.steps.add(perf_counter() - began)
            self.stats.lateness.add(late)

    def last_step(self, drain: bool) -> None:
        """Step once more if anything has arrived, or fallen due, since the last time."""
        if self.active and self._has_unread():
            self.wait(0) if self.paced else self.step(0, self._is_asked_for())
        until = self.now() + min(self.tail_time, LONGEST_DRAIN)
        while drain and self.active and self.timer.next_alarm <= until:
            self._context.clock.sleep_until(self.timer.next_alarm)
            self.poll()

    def stop(self) -> None:
        try:
            self._stop_node()
        except DebuggerQuit:
            pass
        except NODE_ERRORS as error:
            raise NodeFailure(self.name, error) from error
        finally:
            self._assembler.output_paths.release()

    @property
    def possible_plans(self) -> list[NodePlan]:
        """Its own, and the one that it would go back to."""
        return [self._plan, self._before_edit[0]] if self._before_edit else [self._plan]

    @property
    def active(self) -> bool:
        return self.running and not self._finished

    # What a kind of task may override.

    def _open(self) -> None:
        self.node.start()

    def _schedule(self) -> None:
        node = self.node
        if node.rate is not None and not self.paced:
            self.timer.tick_at(node.rate, self.now())
        elif self._spec.input_driven and self._spec.links:
            self._trigger_rings = self._input_rings()
        elif not self.paced and self.timer.deadline == math.inf:
            self.timer.alarm_at(self.now())  # nothing else would ever step it

    def _warm_up(self) -> None:
        self.node.warm_up()

    def _work(self) -> None:
        self.node.step()

    def _count_missed(self, steps: int) -> None:
        self.stats.counters[MISSED] += steps

    def _close(self) -> None:
        self.node.stop()

    def _has_unread(self) -> bool:
        rings = zip(self._spec.links, self._input_rings(), strict=True)
        return self._is_asked_for() or any(
            ring.notice() is not None or (link.queued and ring.cursor < ring.head)
            for link, ring in rings
        )

    # The rest.

    def _is_asked_for(self) -> bool:
        return self._woken or self.timer.next_alarm <= self.now()

    def _begin(self, declaration: Declaration | None = None) -> None:
        self.stats.set_description(
            NodeDescription.of(self._spec, self._spec is self._plan.fallback)
        )
        self._declaration = declaration or self._context.declaration_for(self._spec)
        node = self.node = self._assembler.build(self._declaration, self._spec)
        node._sensepipe_host = self
        self.finite, self.paced = node.is_finite(), is_paced(node)
        self.tail_time = node.tail_time()
        if node.is_live() and not self.run.has_devices:
            raise NoDevice("live devices count as absent in virtual time")
        self._resume()

    def _resume(self) -> None:
        self.timer, self._trigger_rings = Timer(), []
        self._open()
        self._relays = [each for each in self._assembler.outlets if each.relayed is not None]
        self.running, self._retry = True, None
        if not self._finished:
            self.stats.set_state(*self._healthy)
        self._schedule()

    def _stop_node(self) -> None:
        self._relays = []
        self._withdraw()  # first, as `stop` may be slow
        if self.running:
            self.running = False
            self._begin_step(True)
            try:
                self._close()
            finally:
                self._withdraw()

    def _withdraw(self) -> None:
        for output in self._plan.outputs & self._endpoints.writers.keys():
            self._endpoints.writers[output].withdraw()

    def _input_rings(self) -> list[Reader]:
        return [self._endpoints.reader(link) for link in self._spec.links]

    def _fail(self, error: BaseException) -> None:
        if isinstance(error, NodeFailure):  # a projector's, passing through its renderer
            raise error
        if isinstance(error, DebuggerQuit):
            self.end_run("the debugger was quit")
            return
        unplugged = isinstance(error, Disconnected) and self.running
        is_late = isinstance(error, DeviceError) and self.run.kiosk and not self.running
        try:
            self._stop_node()
        except NODE_ERRORS as second:
            if not isinstance(second, DeviceError | DebuggerQuit):
                self.say(f"stop() also {explain(second)}")
        if unplugged:
            self.say(f"disconnected: {explain(error).rstrip('.')}. Waiting for it to come back.")
            self._await_device(error)
        elif is_late and hasattr(self, "node"):
            if self.stats.problem != explain(error):  # or an earlier process has said so
                self.say(f"{explain(error).rstrip('.')}. Waiting for it.")
            self._await_device(error)
        elif self._before_edit:
            self.say(f"{explain(error)}\nIt goes on as it was before the edit.")
            self._healthy = (State.ROLLED_BACK, explain(error))
            self._undo_edit(*self._before_edit)
        elif self._plan.restart and (self.run.kiosk or not isinstance(error, BadFile)):
            delay = self._backoff.delay(self.now())
            self.say(explain(error))
            self.say(f"restarting in {delay:g} s.")
            self.stats.set_state(State.RESTARTING, explain(error))
            self._retry_after(self._restart, delay)
        else:
            self.stats.set_state(State.FAILED, explain(error))
            self.timer, self._retry = Timer(), None
            if not self._context.waits_for_edits:
                raise NodeFailure(self.name, error) from error
            self.say(f"{explain(error)}\nIt waits for the next edit.")

    def _undo_edit(self, plan: NodePlan, spec: NodeSpec, declaration: Declaration) -> None:
        self._plan, self._spec, self._before_edit = plan, spec, None
        try:
            self._begin(declaration)
        except NODE_ERRORS as error:
            self._fail(error)

    def _retry_after(self, retry: Callable[[], None], delay: float) -> None:
        self.timer, self._retry = Timer(), retry
        self.timer.alarm_at(self.now() + delay)

    def _await_device(self, error: BaseException) -> None:
        self.stats.set_state(State.DISCONNECTED, explain(error))
        self._retry_after(self._reconnect, RECONNECT_EVERY)

    def _reconnect(self) -> None:
        for ring in self._input_rings():
            ring.noticed = ring.cursor  # what it left unread is news again
        try:
            self._resume()
        except DeviceError:
            self._retry_after(self._reconnect, RECONNECT_EVERY)
        except NODE_ERRORS as error:
            self._fail(error)
        else:
            self.say("connected again.")

    def _restart(self) -> None:
        self.stats.counters[RESTARTS] += 1
        try:
            self._begin()
        except NODE_ERRORS as error:
            self._fail(error)
