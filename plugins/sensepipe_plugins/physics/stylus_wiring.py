"""Gives each of a world's styluses the wire on which it hears back."""

from sensepipe import Problem
from sensepipe.tools import Graph, NodeInfo, survey


def wire_styluses(graph: Graph, name: str) -> None:
    inputs = graph.nodes[name].get("in")
    if not isinstance(inputs, dict) or not (wired := inputs.get("stylus")):
        return
    sources, facts = wired if isinstance(wired, list) else [wired], survey(graph)
    for index, source in enumerate(sources):
        stylus, _, port = str(source).partition(".")
        if stylus not in facts or f"{stylus}.couplings" not in facts[stylus].outputs:
            continue  # the check will say what is wrong
        if port == "state":
            sources[index] = f"{stylus}.couplings"
        if f"{name}.scene" not in _sources_of(facts[stylus], "scene"):
            text = f'it pushes {name}, so it must feel that too. Put "{name}" in this.'
            graph.problems.append(Problem(f"nodes.{stylus}.in.scene", text))
        elif _sources_of(facts[stylus], "motions") - {f"{name}.motions"}:
            text = f"{stylus} pushes another world already, and a stylus can push only one."
            graph.problems.append(Problem(f"nodes.{name}.in.stylus", text))
        else:
            graph.nodes[stylus].setdefault("in", {})["motions"] = f"{name}.motions"
    inputs["stylus"] = sources


def _sources_of(node: NodeInfo, port: str) -> set[str]:
    return {source for wire in node.wires if wire.place[-1] == port for source in wire.sources}
