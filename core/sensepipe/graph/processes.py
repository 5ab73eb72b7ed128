"""Decides which nodes share a process."""

from collections import defaultdict
from collections.abc import Mapping

from sensepipe.display import Renderer
from sensepipe.errors import Problem
from sensepipe.graph.drafts import Draft
from sensepipe.node import Projector


def renderers_of_projectors(drafts: Mapping[str, Draft], problems: list[Problem]) -> dict[str, str]:
    """The one renderer that each projector feeds."""
    renderers = [draft for draft in drafts.values() if draft.main.declaration.kind is Renderer]
    found = {}
    for name, draft in drafts.items():
        if draft.main.declaration.kind is not Projector:
            continue
        fed = [renderer for renderer in renderers if name in renderer.sources]
        if any("rate" in variant.settings for variant in draft.variants):
            text = "a projector steps with its renderer's frames. Set the renderer's rate."
            problems.append(Problem(f"nodes.{name}.rate", text))
        if len(fed) > 1:
            names = " and ".join(renderer.name for renderer in fed)
            text = f"a projector feeds one renderer, but this feeds {names}. Give each its own."
            problems.append(Problem(f"nodes.{name}", text))
        elif fed:
            found[name] = fed[0].name
            if draft.group not in (None, fed[0].group):
                text = f"a projector runs with its renderer. Put {fed[0].name} in this group too."
                problems.append(Problem(f"nodes.{name}.group", text))
    return found


def assign_processes(
    drafts: Mapping[str, Draft], renderers: Mapping[str, str], problems: list[Problem]
) -> dict[str, str]:
    """The name of each node's process."""
    process = {}
    paced = defaultdict(list)
    for name, draft in drafts.items():
        leader = drafts[renderers.get(name, name)]
        process[name] = leader.name if leader.group is None else f"group {leader.group}"
        if any(variant.paced for variant in draft.variants):
            paced[process[name]].append(name)
    for first, *others in paced.values():
        for name in others:
            text = f"{first} and {name} each wait on a device, so they cannot share a process."
            problems.append(Problem(f"nodes.{name}.group", f"{text} Take one out of the group."))
    return process
