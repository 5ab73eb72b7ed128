"""Finds a sitting's folder, refuses one that is not to be used, and has the run recorded there."""

from pathlib import Path
from typing import Any

import msgspec
import tomlkit

from sensepipe import Problem, Scene, SensepipeError
from sensepipe.platform import long_path, path_problem
from sensepipe.tools import Graph, NodeInfo, configured, survey, table_as
from sensepipe_plugins.record import add_recorder
from sensepipe_plugins.study import folders
from sensepipe_plugins.study.arrangement import Arrangement
from sensepipe_plugins.study.results import check_resumable
from sensepipe_plugins.study.settings import (
    StudySettings,
    blocks_of,
    design_of,
    is_pilot,
    participant_of,
)
from sensepipe_plugins.study.streams import holds_pictures
from sensepipe_plugins.study.wiring import TABLE


class _Table(msgspec.Struct, forbid_unknown_fields=True):
    node: str


def arrange_sitting(graph: Graph, table: Any) -> None:
    """It makes no file, so `pipe check` tells whether a run would be refused."""
    name = table_as(table, _Table).node
    study = configured(graph, name) if name in graph.nodes else None  # or is another machine's
    if not isinstance(study, StudySettings):
        return
    try:
        arrangement = _arranged(graph, name, study)
    except (ValueError, SensepipeError) as error:
        graph.problems.append(Problem(f"nodes.{name}", str(error)))
    else:
        graph.nodes[name]["arrangement"] = arrangement.write()


def _arranged(graph: Graph, name: str, study: StudySettings) -> Arrangement:
    arrangement, root = Arrangement.read(study.arrangement), _results_root(graph, name, study)
    arrangement.results = str(root)
    if graph.replays:
        if graph.document.get("clock", {}).get("skips"):
            raise ValueError("a study is replayed from its beginning. Leave out --start.")
        arrangement.replays, arrangement.journal = str(graph.replays), f"{name}.journal"
        return arrangement
    if "shown" not in graph.nodes[name].get("in", {}) and not study.scripted:
        raise ValueError(f'no renderer shows it. Add "{name}" to a window\'s in.scene.')
    if not is_pilot(study) and graph.options.watch:
        raise ValueError("--watch would change it in the middle of a sitting. Set pilot = true.")
    if not is_pilot(study) and arrangement.simulated:
        text = f"{arrangement.simulated[0]} is a simulation, which a real sitting cannot use."
        raise ValueError(f"{text} To try the study so, add --set {name}.pilot=true.")
    arrangement.sitting = study.sitting if study.participant else folders.unused_sitting(root)
    participant = participant_of(study)
    folder = folders.sitting_folder(root, participant, arrangement.sitting, is_pilot(study))
    if not graph.options.watch:  # which checks each edit while its own run holds the folder
        check_resumable(folder, design_of(study, blocks_of(study), graph.document.get("seed", 0)))
    arrangement.part = folders.unused_part(folder)
    arrangement.pipeline = _as_toml(graph)
    arrangement.file = str(graph.file) if graph.file else None
    graph.nodes[name]["arrangement"] = arrangement.write()
    _record(graph, name, study, folders.part_folder(folder, arrangement.part) / "recording.mcap")
    return arrangement


def _results_root(graph: Graph, name: str, study: StudySettings) -> Path:
    """Beside the pipeline, so that a resume finds it from whatever folder it is run."""
    place = ("nodes", name, "results")
    if graph.origins.confines(place):
        return Path(graph.origins.current_folder, "results")
    if problem := path_problem(study.results):
        raise ValueError(f'results: "{study.results}" {problem}.')
    written = Path(study.results.replace("\\", "/")).expanduser()
    root = long_path(graph.origins.folder_for(place) / written)
    if in_the_way := [path for path in (root, *root.parents) if path.is_file()]:
        raise ValueError(f"results needs a folder, and {in_the_way[0]} is a file.")
    return root


def _as_toml(graph: Graph) -> str:
    """After every `--set`, with the wires that were added."""
    document = {key: value for key, value in graph.document.items() if key != TABLE}
    document["nodes"] = {
        name: {key: value for key, value in table.items() if key != "arrangement"}
        for name, table in graph.nodes.items()
        if isinstance(table, dict)
    }
    return tomlkit.dumps(document)


def _record(graph: Graph, name: str, study: StudySettings, file: Path) -> None:
    facts = survey(graph)
    needed = [source for wire in facts[name].wires for source in wire.sources]
    needed += [f"{name}.{port}" for port in ("journal", "trials", "markers")]
    left_out = {f"{name}.scene", f"{name}.forces"}
    own = [output for output in facts[name].outputs if output not in left_out]
    add_recorder(graph, file, [*needed, *own, *_from_the_world(facts), *study.record])
    if isinstance(table := graph.document.get("record"), dict):  # so that it replays as well
        every = [k for node in facts.values() for k, out in node.outputs.items() if out.external]
        if isinstance(channels := table.get("channels") or every, list):
            table["channels"] = [*channels, *needed]


def _from_the_world(facts: dict[str, NodeInfo]) -> list[str]:
    """In place of pictures, which are large and show faces, what is tracked in them."""
    outputs = {name: output for own in facts.values() for name, output in own.outputs.items()}
    pictures = {name for name, output in outputs.items() if holds_pictures(output.message)}
    chosen = [name for name, output in outputs.items() if output.external]
    for own in facts.values():
        if any(source in pictures for wire in own.wires for source in wire.sources):
            chosen += [k for k, out in own.outputs.items() if out.message is not Scene]
    return [name for name in chosen if name not in pictures and not outputs[name].unlisted]
