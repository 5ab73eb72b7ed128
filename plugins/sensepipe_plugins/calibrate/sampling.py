"""Runs the part of a pipeline that a calibration needs, with a collector on its end."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import numpy as np
from cyclopts import Parameter

from sensepipe import BadFile, SensepipeError, kinds_in
from sensepipe.geometry import Floats
from sensepipe.platform import long_path
from sensepipe.tables import Column, point_columns, read_table
from sensepipe.tools import NodeInfo, RunOptions, configured, launch, read, suggest, survey


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class CalibrationOptions:
    """What every calibration takes.

    Args:
        tolerance: The largest error to accept, in millimetres.
        dry_run: Report, but write nothing.
        overrides: Change one value: node.key=value. Repeatable.
        headless: Draw, but open no window.
        virtual: For a simulated rig: run fast and repeatably.
    """

    tolerance: float = 20
    dry_run: bool = False
    overrides: Annotated[tuple[str, ...], Parameter("--set", show_default=False)] = ()
    headless: bool = False
    virtual: Annotated[bool, Parameter("--virtual-time")] = False


DEFAULTS = CalibrationOptions()


def require_positive(flag: str, value: float) -> None:
    if not 0 < value < math.inf:
        raise SensepipeError(f"{flag} needs a number above 0, not {value:g}.")


class CalibrationRun:
    """A pipeline under calibration: finds its devices, and runs a part of it for samples."""

    def __init__(self, file: Path, options: CalibrationOptions) -> None:
        require_positive("--tolerance", options.tolerance)
        self._options = options
        self.graph = read(file, options.overrides)
        if not long_path(file).exists() and not options.dry_run:
            raise BadFile(
                file, f"is a shipped one. Copy it first: pipe new mine.toml --from {file}"
            )
        self.facts = survey(self.graph)

    def choose(self, what: str, flag: str, given: str | None, choices: list[str]) -> str:
        """The only choice, or the one that was asked for. A node stands for its only output."""
        fitting = [c for c in choices if given in (None, c, c.partition(".")[0])]
        if len(fitting) == 1:
            return fitting[0]
        if not choices:
            raise SensepipeError(f"{self.graph.name} has no {what} that passes `pipe check`.")
        hint = suggest(given or "", fitting or choices)
        raise SensepipeError(f"say which {what}{flag and f', with {flag}'}. {hint}")

    def node(self, name: str) -> Any:
        """The node with its settings, whether the file or its class gives them."""
        self.graph.nodes[name].pop("fallback", None)  # it never runs, so its faults do not matter
        if (node := configured(self.graph, name)) is None:
            raise SensepipeError(f"{name} has faulty settings, which `pipe check` will name.")
        return node

    def outputs_of(self, *kinds: str) -> list[str]:
        outputs = [item for facts in self.facts.values() for item in facts.outputs.items()]
        return [
            name
            for name, o in outputs
            if set(kinds) & set(kinds_in(o.schema) if o.schema else ["Raw"])
        ]

    def projectors_with(self, setting: str) -> list[str]:
        return [n for n, f in self.facts.items() if f.kind == "Projector" and setting in f.settings]

    def upstream(self, node: str) -> Iterator[str]:
        """The node, and then all that feed it, the nearest first."""
        found = [node]
        for name in found:
            yield name
            wires = [w for w in self.facts[name].wires if "fallback" not in w.place[2:3]]
            sources = dict.fromkeys(s.partition(".")[0] for wire in wires for s in wire.sources)
            found += [source for source in sources if source not in found]

    def device_behind(self, output: str) -> str:
        def is_placed(facts: NodeInfo) -> bool:
            return {"position", "rotation_deg"} <= facts.settings

        behind = self.upstream(output.partition(".")[0])
        if not (device := next((name for name in behind if is_placed(self.facts[name])), None)):
            raise SensepipeError(f"{output} comes from no device that has a position.")
        return device

    def collect(
        self,
        kind: str,
        settings: dict[str, Any],
        seconds: float | None = None,
        amend: Callable[[str], str] = lambda collector: collector,
        is_virtual: bool = False,
    ) -> Floats:
        """Adds a collector of that kind, runs it, and gives its samples.

        `amend` may edit the graph, given the collector's name. It returns the last node to run.
        """
        name = self.graph.unused_name("calibration")
        target = kind if ":" in kind else f"sensepipe_plugins.calibrate.collectors:{kind}"
        self.graph.nodes[name] = {"type": target, **settings}
        return np.asarray(self.run(name, [amend(name)], seconds, is_virtual))

    def run(
        self,
        collector: str,
        kept: list[str],
        seconds: float | None = None,
        is_virtual: bool = False,
    ) -> Any:
        """Runs the kept nodes and all that feed them, and loads what the collector saved.

        No fallback may stand in.
        """
        graph, options = self.graph, self._options
        with TemporaryDirectory() as folder:
            file = Path(folder, "samples.npy")
            graph.nodes[collector]["file"] = str(file)
            self.facts = survey(graph)
            nodes = {node: graph.standalone(node) for last in kept for node in self.upstream(last)}
            for table in nodes.values():
                table.pop("fallback", None)
            graph.document = {"seed": graph.document.get("seed", 0), "nodes": nodes}
            is_virtual = is_virtual or options.virtual
            run = RunOptions(seconds=seconds, headless=options.headless, virtual=is_virtual)
            if status := launch(lambda: graph, run)["status"]:
                raise SystemExit(status)
            return np.load(BytesIO(file.read_bytes()))


def read_samples(
    path: Path, numbers: list[str], points: list[str], optional: str | None = None
) -> tuple[Floats, list[int]]:
    """Rows of the numbers, the points, and the optional point if it is there; and their lines."""
    wanted = {name: Column() for name in numbers}
    for point in points:
        wanted |= point_columns(point, (point,) if point else ("", "hand", "tip"))
    more = point_columns(optional, (optional,)) if optional else {}
    table = read_table(path, wanted | more)
    rows = table.stacked([*wanted, *(more if table.columns.keys() & more else ())])
    far = "is not in metres. Give each heading its unit, as in x_mm"
    table.refuse({"has an empty cell": np.isnan(rows), far: abs(rows) > 50})
    for note in table.notes():
        print(note[0].upper() + note[1:])
    return rows, table.lines
