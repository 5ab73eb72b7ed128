"""Tells the user of sounds that no node plays, as every other reader passes over them."""

import json
from collections.abc import Callable
from typing import Any

from sensepipe.channels._outlet import Outlet
from sensepipe.graph.plan import Plan
from sensepipe.messages.sounds import AudibleThing


class SceneOutlet(Outlet):
    """Calls `on_first_sound` with the name of the first sound that it sends."""

    on_first_sound: Callable[[str], None] | None = None

    def send(self, message: Any) -> None:
        Outlet.send(self, message)
        if self.on_first_sound:
            for kind in set(map(type, message.objects.values())):
                if issubclass(kind, AudibleThing):
                    tell, self.on_first_sound = self.on_first_sound, None
                    tell(next(k for k, thing in message.objects.items() if type(thing) is kind))
                    return


def may_be_heard(output: str, plan: Plan) -> bool:
    """Whether its scenes reach a node that sends `Played`, perhaps by way of other scenes."""
    if not all(schema for node in plan.nodes for schema in node.spec.outputs.values()):
        return True  # a node under test, whose readers are not known
    sends = {
        node.name: {port: _types_in(schema) for port, schema in node.spec.outputs.items()}
        for node in plan.nodes
    }
    # A replay or a link sends `played` as `Raw`, in place of a player that is not here.
    if any("Raw" in ports.get("played", ()) for ports in sends.values()):
        return True
    reached = [output]
    for each in reached:  # which grows
        for node in plan.nodes:
            if any(link.output == each for link in node.links):
                for port, types in sends[node.name].items():
                    if "Played" in types or "Raw" in types:  # as a link to another machine has
                        return True
                    if "Scene" in types and f"{node.name}.{port}" not in reached:
                        reached.append(f"{node.name}.{port}")
    return False


def _types_in(schema: str) -> list[str]:
    described = json.loads(schema)
    return [described["record"], *described["extends"]]
