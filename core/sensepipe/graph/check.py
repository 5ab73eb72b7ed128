"""Checks a graph as a whole, and gives its plan or all of its faults."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

from sensepipe.errors import BadPipeline, Problem
from sensepipe.graph.drafts import Drafter
from sensepipe.graph.flow import flow_order, spinning_loops
from sensepipe.graph.plan import KeyPath, NodePlan, Plan
from sensepipe.graph.preparing import prepare
from sensepipe.graph.processes import assign_processes, renderers_of_projectors
from sensepipe.graph.read import Graph, read
from sensepipe.graph.rewriting import apply_flags, apply_rewrites
from sensepipe.graph.values import Converter
from sensepipe.graph.wiring import WiringResolver
from sensepipe.node import Projector
from sensepipe.plugins import Plugins
from sensepipe.settings import between

MAX_NODES = 128


def plan_file(file: Path, overrides: Sequence[str] = ()) -> Plan:
    """Read and check a pipeline's file."""
    return check(read(file, overrides))


def check(graph: Graph) -> Plan:
    """Rewrite and check a pipeline. Raises BadPipeline."""
    plugins = Plugins.installed()
    problems = graph.problems
    tables = _node_tables(graph, plugins)
    seed = Converter(graph.origins, problems).convert(
        graph.document.get("seed", 0), Annotated[int, between(0, 2**63)], ("seed",)
    )
    drafter = Drafter(graph, plugins)
    drafts = {name: draft for name in tables if (draft := drafter.draft(name, tables[name]))}
    WiringResolver(drafts, tables, plugins, problems).wire_all()
    problems += spinning_loops(drafts)
    renderers = renderers_of_projectors(drafts, problems)
    processes = assign_processes(drafts, renderers, problems)
    if problems:
        # Those of one node together, in the file's order.
        rank = {name: index for index, name in enumerate(tables)}
        problems.sort(key=lambda problem: rank.get([*problem.place.split("."), ""][1], -1))
        raise BadPipeline(graph.name, problems)
    for name, draft in drafts.items():
        # Only now, as any fault in a renderer would leave its projector looking idle.
        if draft.main.declaration.kind is Projector and name not in renderers:
            text = f'this projector feeds no renderer. Give one in.views = "{name}".'
            problems.append(Problem(f"nodes.{name}", text))
    if problems:
        raise BadPipeline(graph.name, problems)

    def files_of(node: str, places: Iterable[KeyPath]) -> tuple[str, ...]:
        paths = (drafter.paths[place] for place in places if place[:2] == ("nodes", node))
        return tuple(str(path) for path in paths if path.is_file())

    nodes = [
        NodePlan(
            draft.name,
            draft.main.spec(draft),
            draft.fallback.spec(draft) if draft.fallback else None,
            draft.restart,
            processes[draft.name],
            renderers.get(draft.name),
            files_of(draft.name, drafter.paths),
            files_of(draft.name, filter(drafter.reloaded.__contains__, drafter.paths)),
        )
        for draft in map(drafts.__getitem__, flow_order(drafts, graph.order))
    ]
    return Plan(Path(graph.name).stem, tuple(nodes), graph.origins, seed)


def _node_tables(graph: Graph, plugins: Plugins) -> dict[str, Any]:
    """The table of nodes, after the plugins have edited it."""
    nodes = graph.nodes
    if len(nodes) <= MAX_NODES:
        prepare(graph)
    apply_flags(graph, plugins)
    apply_rewrites(graph, plugins)
    if not nodes:
        text = "there are no nodes. Add one: [nodes.camera], then a type from `pipe nodes`."
        graph.problems.append(Problem("nodes", text))
    if len(nodes) > MAX_NODES:
        graph.problems.append(
            Problem("nodes", f"there are {len(nodes)}; the limit is {MAX_NODES}.")
        )
        return {}
    return nodes
