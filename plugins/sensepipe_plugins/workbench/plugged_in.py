"""`[plugged_in]`, which chooses a node's type by the devices that are on USB."""

from typing import Any

from sensepipe.tools import Graph, suggest, table_as
from sensepipe_plugins.workbench.checks import USB_IDS, known_devices


def choose_types(graph: Graph, table: dict[str, Any]) -> None:
    """A node takes the type of the first of its devices that is there, unless `--set` gave one."""
    present = set(known_devices().values())
    overridden = {given.place for given in graph.origins.overrides}
    for node, types in table_as(table, dict[str, dict[str, str]]).items():
        if not isinstance(graph.nodes.get(node), dict):
            raise ValueError(f'there is no node "{node}". {suggest(node, graph.nodes)}')
        for kind in types.keys() - USB_IDS.keys():
            raise ValueError(f'there is no kind of device "{kind}". {suggest(kind, USB_IDS)}')
        chosen = [name for kind, name in types.items() if kind in present]
        if ("nodes", node, "type") in overridden:
            continue
        if chosen:
            graph.nodes[node]["type"] = chosen[0]
        elif graph.options.kiosk:  # which would wait for ever, perhaps with the wrong driver
            raise ValueError(
                f"no {' or '.join(types)} is on USB, so a kiosk cannot tell which to wait for. "
                f"Plug one in, or add --set {node}.type=TYPE."
            )
