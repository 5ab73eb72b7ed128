"""Draws a plan as a Mermaid flowchart."""

import re
from collections import defaultdict

from sensepipe.graph.plan import Plan


def mermaid(plan: Plan) -> str:
    """Nodes that share a process share a box. Wires that only a fallback has are dotted."""
    ids = {node.name: f"n{index}" for index, node in enumerate(plan.nodes)}
    processes = defaultdict(list)
    edges = []
    for node in plan.nodes:
        types = " or ".join(spec.type for spec in node.specs)
        processes[node.process].append(f'{ids[node.name]}["{_text(node.name)}<br>{_text(types)}"]')
        drawn = set()
        for spec, arrow in zip(node.specs, ["-->", "-.->"], strict=False):
            for port, links in spec.inputs.items():
                for link in links:
                    if (port, link.output) not in drawn:
                        drawn.add((port, link.output))
                        label = _text(port if port == link.port else f"{link.port} to {port}")
                        edges.append(f'{ids[link.node]} {arrow}|"{label}"| {ids[node.name]}')
    lines = []
    for index, (process, boxes) in enumerate(processes.items()):
        if len(boxes) > 1:
            boxes = [f'subgraph p{index}["{_text(process)}"]', *(f"    {b}" for b in boxes), "end"]
        lines += boxes
    return "\n    ".join(["flowchart LR", *lines, *edges])


def _text(text: str) -> str:
    return re.sub(r"[^\w .:-]", lambda match: f"#{ord(match[0])};", text)
