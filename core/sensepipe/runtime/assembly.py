"""Builds a node from its spec, with its ports joined to their rings."""

from collections.abc import Callable
from functools import partial
from typing import Any

from sensepipe.channels._inlet import EdgeMetrics, InheritedTime, Inlet
from sensepipe.channels._outlet import Outlet
from sensepipe.channels.inputs import Unwired, open_inlet
from sensepipe.channels.outputs import PackingOutlet
from sensepipe.channels.schema import schema_of
from sensepipe.declarations import SHOWN, Declaration, Port, public_name
from sensepipe.display import Renderer
from sensepipe.errors import BadPipeline, Problem
from sensepipe.graph.instantiate import instantiate
from sensepipe.graph.plan import Edge, NodeSpec, Origins
from sensepipe.graph.values import Converter
from sensepipe.messages.raw import Raw
from sensepipe.messages.scene import Scene
from sensepipe.node import Node, Projector
from sensepipe.ports import Many, Out, Queue
from sensepipe.runtime.endpoints import Endpoints
from sensepipe.runtime.output_paths import OutputPaths
from sensepipe.runtime.unread_things import SceneOutlet
from sensepipe.timed_scenes import TimedScenes


class Assembler:
    def __init__(
        self,
        name: str,
        origins: Origins,
        endpoints: Endpoints,
        now: Callable[[], float],
        say: Callable[[str], None],
    ) -> None:
        self._say = say
        self.inherited_time = InheritedTime(now)
        self.output_paths = OutputPaths()
        self.outlets: list[Outlet] = []
        self.shown: Outlet | None = None
        self.scenes: list[TimedScenes] = []
        """A renderer's inputs of scenes."""
        self._name, self._origins, self._endpoints, self._now = name, origins, endpoints, now

    def build(self, declaration: Declaration, spec: NodeSpec) -> Node:
        self.output_paths.release()
        self.outlets, self.shown, self.scenes = [], None, []
        node = instantiate(declaration, self._settings(declaration, spec))
        inherits = spec.input_driven or declaration.kind is Projector
        timed_by = next(iter(spec.inputs), None) if inherits else None
        default_time = self.inherited_time.get if timed_by else self._now
        ports = declaration.ports_of(node)
        for attribute, port in ports.items():
            name = public_name(attribute, ports)
            end: object
            if port.kind is Out:
                output = f"{self._name}.{name}"
                writer = self._endpoints.writers[output]
                is_packed = port.message is not Raw and spec.outputs.get(name) == schema_of(Raw)
                unpacked = SceneOutlet if issubclass(port.message, Scene) else Outlet
                kind = PackingOutlet if is_packed else unpacked
                end = kind(output, port.message, writer, self._now, default_time)
                if isinstance(end, SceneOutlet):
                    end.watch(output, lambda: self._endpoints.plan, self._say)
                self.outlets.append(end)
                if port is SHOWN:
                    self.shown = end
                    continue
            else:
                inlets: list[Any] = [self._inlet(name, port, link) for link in spec.inputs[name]]
                for inlet in inlets if name == timed_by else ():
                    inlet.inherited_time = self.inherited_time
                is_drawn = declaration.kind is Renderer and port.kind is not Queue
                if is_drawn and issubclass(port.message, Scene):
                    inlets = [TimedScenes(inlet, self._now()) for inlet in inlets]
                    self.scenes += inlets
                end = Many(inlets) if port.kind is Many else inlets[0] if inlets else Unwired()
            setattr(node, attribute, end)
        return node

    def _settings(self, declaration: Declaration, spec: NodeSpec) -> dict[str, Any]:
        problems: list[Problem] = []
        converter = Converter(self._origins, problems, self.output_paths.reserve)
        values = converter.fields(spec.type, (self._name,), spec.settings, declaration.settings)
        if problems:  # a file has gone since the check, or a folder cannot be made
            raise BadPipeline("its settings", problems)
        return values

    def _inlet(self, name: str, port: Port, link: Edge) -> Inlet:
        ring, stats = self._endpoints.reader(link), self._endpoints.stats[self._name]
        # To a restarted node, the last state is news again; events that it has taken are not.
        ring.noticed = ring.cursor if port.kind is Queue else 0
        ring.keep_history(link.reader, port.kind is not Queue)
        ages, waits = stats.link(name, link.output)
        metrics = EdgeMetrics(ages.add, ages.counters, self._now, waits.add)
        running = partial(self._endpoints.running_schema, link) if link.variant_schemas else None
        inlet = open_inlet(link.output, ring, port.messages, link.schema, metrics, running)
        inlet.is_sender_hung = partial(self._endpoints.is_hung, link.node)
        return inlet
