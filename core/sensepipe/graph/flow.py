"""The order in which nodes step, and the loops of input-driven nodes that would spin for ever."""

from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from sensepipe.display import Renderer
from sensepipe.errors import Problem
from sensepipe.graph.drafts import Draft
from sensepipe.node import Projector, Source
from sensepipe.ports import Mark


def spinning_loops(drafts: Mapping[str, Draft]) -> Iterator[Problem]:
    driven = filter(_is_input_driven, drafts.values())
    woken = {draft.name: _waking_sources(draft, drafts) for draft in driven}
    while True:
        try:
            TopologicalSorter({name: sorted(woken[name]) for name in woken}).prepare()
        except CycleError as error:
            loop = error.args[1]
            text = f"the loop {' -> '.join(loop)} would spin, as each wakes the next."
            yield Problem(f"nodes.{loop[0]}", f"{text} Give one of them a rate.")
            woken = {name: sources for name, sources in woken.items() if name not in loop}
        else:
            return


def flow_order(drafts: Mapping[str, Draft], first: Sequence[str] = ()) -> list[str]:
    """The nodes in `first`, and then each node after its sources, with ties broken by name.

    A loop is cut at the node that least needs new input at once, which is the last in rank.
    """
    before: dict[str, set[str]] = {name: set() for name in drafts}
    for draft in sorted(drafts.values(), key=lambda draft: (_order_rank(draft), draft.name)):
        for source in sorted(draft.sources & drafts.keys()):
            if draft.name not in _upstream(source, before):
                before[draft.name].add(source)
    order = [name for name in dict.fromkeys(first) if name in drafts]
    while len(order) < len(before):
        done = set(order)
        order.append(min(name for name in before if name not in done and before[name] <= done))
    return order


def _waking_sources(draft: Draft, drafts: Mapping[str, Draft]) -> set[str]:
    """Its sources, except through external outputs, which a device drives and no input does."""
    marks = [(link.node, drafts[link.node].main.outputs[link.port].mark) for link in draft.links]
    return {node for node, mark in marks if mark is not Mark.EXTERNAL}


def _is_input_driven(draft: Draft) -> bool:
    return any(variant.input_driven for variant in draft.variants)


def _order_rank(draft: Draft) -> int:
    if _is_input_driven(draft):
        return 0
    return {Renderer: 1, Projector: 2, Source: 4}.get(draft.main.declaration.kind, 3)


def _upstream(name: str, before: Mapping[str, set[str]]) -> set[str]:
    """The node, and all that must step before it."""
    found, frontier = {name}, [name]
    while frontier:
        new = before[frontier.pop()] - found
        found |= new
        frontier += new
    return found
