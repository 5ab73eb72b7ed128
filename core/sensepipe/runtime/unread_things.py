"""Tells the user of sounds and masses that no node acts on, as other readers pass over them."""

import json
from collections.abc import Callable
from typing import Any

from sensepipe.channels._outlet import Outlet
from sensepipe.graph.plan import Plan
from sensepipe.messages.models import Model
from sensepipe.messages.sounds import AudibleThing
from sensepipe.messages.things import Thing

_PORTS = {"Played": "played", "Contact": "contacts"}


class SceneOutlet(Outlet):
    """Names the first sound, and the first mass, that it sends where no node acts on them."""

    def watch(self, output: str, plan: Callable[[], Plan], say: Callable[[str], None]) -> None:
        self._output, self._plan, self._say = output, plan, say
        self._has_sent_sound = self._has_sent_mass = False
        self._count = 0

    def send(self, message: Any) -> None:
        Outlet.send(self, message)
        if not self._has_sent_sound:
            self._look_for_sound(message.objects)
        if not self._has_sent_mass and len(message.objects) != self._count:  # to spare the search
            self._count = len(message.objects)
            self._look_for_mass(message.objects)

    def _look_for_sound(self, things: dict[str, Thing]) -> None:
        if any(issubclass(kind, AudibleThing) for kind in set(map(type, things.values()))):
            self._has_sent_sound = True
            if not may_reach(self._output, "Played", self._plan()):
                name = next(k for k, thing in things.items() if isinstance(thing, AudibleThing))
                advice = f'Add a node of type "sound.out", with in.scene = "{self._output}".'
                self._say(f'"{name}" is a sound, and nothing plays it. {advice}')

    def _look_for_mass(self, things: dict[str, Thing]) -> None:
        for name, thing in things.items():
            if isinstance(thing, Model) and thing.mass and not _is_moving(thing):
                self._has_sent_mass = True
                if not may_reach(self._output, "Contact", self._plan()):
                    advice = f'Add a "physics.world", with in.scene = "{self._output}".'
                    self._say(f'"{name}" has a mass, and nothing moves it. {advice}')
                return


def may_reach(output: str, report: str, plan: Plan) -> bool:
    """Whether its scenes reach a node that sends such a message, perhaps by way of other scenes."""
    if not all(schema for node in plan.nodes for schema in node.spec.outputs.values()):
        return True  # a node under test, whose readers are not known
    sends = {
        node.name: {port: _types_in(schema) for port, schema in node.spec.outputs.items()}
        for node in plan.nodes
    }
    # A replay or a link sends that as `Raw`, in place of a node that is not here.
    if any("Raw" in ports.get(_PORTS[report], ()) for ports in sends.values()):
        return True
    reached = [output]
    for each in reached:  # which grows
        for node in plan.nodes:
            if any(link.output == each for link in node.links):
                for port, types in sends[node.name].items():
                    if report in types or "Raw" in types:  # as a link to another machine has
                        return True
                    if "Scene" in types and f"{node.name}.{port}" not in reached:
                        reached.append(f"{node.name}.{port}")
    return False


def _is_moving(model: Model) -> bool:
    """Whether it may have come from a world, which gives each model both its velocities."""
    return model.velocity is not None and model.angular_velocity is not None


def _types_in(schema: str) -> list[str]:
    described = json.loads(schema)
    return [described["record"], *described["extends"]]
