"""Drives one node in virtual time.

    with Rig(Lift, height=0.5) as rig:
        rig.send("pose", Pose(position=vec(0, 1, 0)))
        assert rig.sent("lifted")[-1].position[1] == 1.5

The node runs on the real scheduler and rings, and its own exceptions reach the test.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from sensepipe.channels._inlet import EdgeMetrics
from sensepipe.channels._outlet import Outlet
from sensepipe.channels.inputs import open_inlet
from sensepipe.channels.raw import pack
from sensepipe.channels.schema import schema_of
from sensepipe.declarations import Declaration, Port, declaration_of, inputs_in, outputs_in
from sensepipe.errors import BadMessage, BadPipeline, Problem, suggest
from sensepipe.graph.instantiate import instantiate, is_input_driven, is_paced
from sensepipe.graph.plan import Edge, NodePlan, NodeSpec, Origins, Plan, RawValue
from sensepipe.graph.values import Converter
from sensepipe.messages.raw import Raw
from sensepipe.node import Frame, Node, Run
from sensepipe.plugins import Plugins, load
from sensepipe.ports import In, Out
from sensepipe.records import Message
from sensepipe.runtime.clocks import VirtualClock
from sensepipe.runtime.endpoints import Endpoints
from sensepipe.runtime.failures import NodeFailure
from sensepipe.runtime.frames import ProjectorTask
from sensepipe.runtime.host import WorkerContext
from sensepipe.runtime.protocol import Ended, Event, Finished, Notification
from sensepipe.runtime.resources import Resources
from sensepipe.runtime.scheduler import schedule


class Rig:
    """A node, by class or by type name, with its settings. Each input has one source: the test."""

    def __init__(self, node: type[Node] | str, /, **settings: Any) -> None:
        self.said: list[str] = []
        """What the node, or the runtime on its behalf, has told the user."""
        self.finished = False
        """Whether the node has called `finish` or `end_run`."""
        cls = load(Plugins.installed().nodes.target(node)) if isinstance(node, str) else node
        declaration = declaration_of(cls)
        plan, self._ports = _test_plan(declaration, settings)
        self._clock = VirtualClock()
        self._resources = Resources(plan)
        run = Run("test", headless=True, virtual=True)
        self._endpoints = Endpoints(plan, "", self._resources.handles, self._clock)
        context = WorkerContext(
            run,
            plan.origins,
            self._endpoints,
            self._clock,
            self._on_notification,
            lambda _: declaration,
        )
        self._input_driven = plan.nodes[0].spec.input_driven
        self._scheduler = schedule(plan.nodes[:1], context)
        (self._task,) = self._scheduler.tasks
        self._senders, self._receivers = (
            {name: self._test_endpoint(name, port) for name, port in side(self._ports).items()}
            for side in (inputs_in, outputs_in)
        )

    def __enter__(self) -> Self:
        with self._unwrapping_failures():
            self._task.start()
            self._task.warm_up()
        return self

    def __exit__(self, *_: object) -> None:
        try:
            with self._unwrapping_failures():
                self._task.stop()
        finally:
            self._resources.close()

    @property
    def node(self) -> Any:
        """The node under test, once it has started."""
        return self._task.node

    @property
    def now(self) -> float:
        """Seconds on the virtual clock."""
        return self._clock.now()

    def send(self, port: str, message: Message) -> None:
        """Put a message on an input. A node that news wakes steps at once."""
        outlet, declared = self._endpoint_for(port, output=False), self._ports[port]
        if _sent_on(declared) is not declared.message:
            if not isinstance(message, declared.messages):
                given = type(message).__name__
                raise BadMessage(f"{port} takes a {declared.names()}, but was given a {given}")
            message = pack(message)
        outlet.send(message)
        with self._unwrapping_failures():
            if self._input_driven:
                self._task.poll()

    def run(self, seconds: float = math.inf) -> None:
        """Let time pass, taking the steps that fall before its end, or until the node finishes."""
        if self._task.paced:
            raise TypeError("this node is paced by its device: use wait()")
        with self._unwrapping_failures():
            self._scheduler.run(round(self.now + seconds, 9))

    def wait(self, timeout: float) -> None:
        """Let a node that its device paces wait once, and step if data came.

        The device waits in real time. The clock then moves on by all of `timeout`.
        """
        with self._unwrapping_failures():
            self._task.poll()  # it may be due to reconnect
            if self._task.active:
                self._task.wait(timeout)
        self._clock.advance(timeout)

    def frame(
        self,
        ahead: float = 0,
        size: tuple[int, int] = (1280, 720),
        stereo: bool = False,
        **more: Any,
    ) -> None:
        """Step a projector, for a frame that will be seen `ahead` seconds from now.

        `more` are other fields of its `Frame`, such as `monitor_size`.
        """
        if not isinstance(self._task, ProjectorTask):
            raise TypeError("only a Projector is stepped by frames")
        with self._unwrapping_failures():
            self._task.step_for(Frame(self.now + ahead, size, stereo=stereo, **more))

    def sent(self, port: str) -> list[Any]:
        """What the node has sent on an output since this was last asked."""
        return list(self._endpoint_for(port, output=True))

    def _endpoint_for(self, name: str, output: bool) -> Any:
        names = self._receivers if output else self._senders
        if name not in names:
            raise ValueError(
                f'no {"output" if output else "input"} "{name}". {suggest(name, names)}'
            )
        return names[name]

    def _test_endpoint(self, name: str, port: Port) -> Any:
        if port.kind is Out:
            link = _link("node", name, port)
            ring = self._endpoints.reader(link)
            ages = self._endpoints.stats["test"].link(name, link.output).ages
            metrics = EdgeMetrics(ages.add, ages.counters, self._clock.now)
            return open_inlet(link.output, ring, port.messages, link.schema, metrics)
        writer = self._endpoints.writers[f"test.{name}"]
        return Outlet(name, _sent_on(port), writer, self._clock.now, self._clock.now)

    def _on_notification(self, notification: Notification) -> None:
        if isinstance(notification, Event):
            self.said.append(notification.text)
        elif isinstance(notification, Finished | Ended):
            self.finished = True
            self._scheduler.halt()

    @contextmanager
    def _unwrapping_failures(self) -> Iterator[None]:
        try:
            yield
        except NodeFailure as failure:
            raise (failure.__cause__ or failure) from None


def _sent_on(port: Port) -> type[Message]:
    """A ring carries one type, so for an input that takes several, it carries them packed."""
    return port.message if len(port.messages) == 1 else Raw


def _link(node: str, name: str, port: Port) -> Edge:
    schema = None if _sent_on(port) is Raw else schema_of(port.message)
    return Edge(node, name, 0, schema, queued=port.kind is not In)


def _test_plan(declaration: Declaration, settings: dict[str, Any]) -> tuple[Plan, dict[str, Port]]:
    """A plan of the node, and of a second that stands for the test at the far end of each port."""
    cls = declaration.cls
    origins = Origins(str(Path.cwd()), str(Path.cwd()))
    given = {name: RawValue((name,), value) for name, value in settings.items()}
    problems: list[Problem] = []
    values = Converter(origins, problems).fields(cls.__name__, (), given, declaration.settings)
    if problems or (problems := list((node := instantiate(declaration, values)).check_settings())):
        raise BadPipeline(cls.__name__, problems)
    ports = declaration.ports_of(node)
    inputs = {k: (_link("test", k, port),) for k, port in inputs_in(ports).items()}
    outputs = {k: (_link("node", k, port),) for k, port in outputs_in(ports).items()}
    input_driven = is_input_driven(declaration, node.rate is not None, is_paced(node))
    nodes = (
        NodePlan(
            "node",
            NodeSpec(
                cls.__name__,
                "",
                given,
                {**inputs},
                dict.fromkeys(outputs, ""),
                input_driven,
                declaration.kind.__name__,
            ),
        ),
        NodePlan("test", NodeSpec("test", "", {}, {**outputs}, dict.fromkeys(inputs, ""), False)),
    )
    return Plan("test", nodes, origins), ports
