"""Finds the simulation that draws in place of a renderer that also tracks, such as a headset."""

from typing import Any

from sensepipe.tools import Plugins, Simulation, node_class, simulation_of


def simulation_for(device: type, own_type: str) -> tuple[str, Simulation] | None:
    """The node type that declares that it simulates `device`, or else its nearest base."""
    if own := simulation_of(device):
        return own_type, own
    found = {
        name: simulation
        for name in Plugins.installed().nodes.names()
        if (cls := node_class(name)) and (simulation := simulation_of(cls))
        if issubclass(device, simulation.device)
    }
    return min(found.items(), key=lambda item: device.__mro__.index(item[1].device), default=None)


def simulated(
    table: dict[str, Any], type_name: str, simulation: Simulation, player: str
) -> dict[str, Any]:
    """A device's table, made into that of its simulation, which follows `player`."""
    kept = {key: value for key, value in table.items() if key in simulation.keeps}
    inputs = {k: v for k, v in table.get("in", {}).items() if f"in.{k}" in simulation.keeps}
    inputs |= {port: f"{player}.{output}" for port, output in simulation.follows.items()}
    return {"type": type_name, "in": inputs, **kept}
