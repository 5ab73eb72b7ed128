"""Whether a device can render an effect in full."""

from collections.abc import Iterator

from sensepipe import Problem
from sensepipe.tools import Graph, configured
from sensepipe_plugins.haptics._effects import CURL_PER_DAMPING
from sensepipe_plugins.haptics.effects import Channel, Field, Impedance
from sensepipe_plugins.haptics.steady import SteadyEffects


def shortfall(wanted: Impedance, stiffness: float, damping: float, delay: float) -> str:
    """What is asked for past a device's limits, or nothing."""
    spare_damping = damping - min(min(wanted.stiffness, stiffness) * delay, damping)
    parts = [
        ("stiffness", wanted.stiffness, stiffness, "N/m"),
        ("damping", wanted.damping, spare_damping, "N s/m"),
        ("curl", wanted.curl, CURL_PER_DAMPING * damping, "N s/m"),
    ]
    return " and ".join(
        f"a {name} of {asked:g} {unit}, where the device renders {most:g} {unit}"
        for name, asked, most, unit in parts
        if asked > most * (1 + 1e-9)
    )


def unrenderable_fields(
    graph: Graph, stylus: str, stiffness: float, damping: float, delay: float
) -> Iterator[Problem]:
    """The fields and channels in a pipeline's `haptics.effects` that are past a stylus's limits.

    It is for the `prepared_by` function of a driver that knows those before it opens its device.
    """
    inputs = graph.nodes[stylus].get("in")
    wired = inputs.get("forces", []) if isinstance(inputs, dict) else []
    for source in wired if isinstance(wired, list) else [wired]:
        name = str(source).partition(".")[0]
        node = configured(graph, name) if name in graph.nodes else None
        for key, effect in node.effects.items() if isinstance(node, SteadyEffects) else ():
            excess = shortfall(effect.impedance(), stiffness, damping, delay)
            if excess and isinstance(effect, Field | Channel):
                text = f"asks {stylus} for {excess}. Ask for less."
                yield Problem(f"nodes.{name}.effects.{key}", text)
