"""Finds a pipeline's file, reads it, and applies `--set`."""

import copy
import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from sensepipe import platform
from sensepipe.errors import BadPipeline, Problem, suggest
from sensepipe.graph.backslashes import requoted
from sensepipe.graph.plan import Origins, RawValue, dotted_key
from sensepipe.options import RunOptions
from sensepipe.plugins import PluginError, Plugins

MAX_FILE_BYTES = 1 << 20
MAX_REQUOTED_LINE = 4096
_NOT_UTF8 = (
    "this is not UTF-8 text. Save the file as UTF-8: Notepad has that beside its Save button, and"
    " PowerShell's Set-Content takes -Encoding utf8."
)
_KEY = re.compile(r'"([^"]*)"|([^."]+)')


@dataclass
class Graph:
    """A pipeline as plain, unchecked data."""

    name: str
    """What errors call it: its file, as the user named that."""
    document: dict[str, Any]
    """The whole of the TOML."""
    origins: Origins
    """Which of its values came from the file, and which from `--set`."""
    problems: list[Problem] = field(default_factory=list)
    """Faults that have been found so far. The check reports them with its own."""
    order: list[str] = field(default_factory=list)
    """An order of flow to keep to, where the wiring no longer shows it. Other nodes follow."""
    file: Path | None = None
    """Where it was read from, if from a file."""
    options: RunOptions = field(default_factory=RunOptions)
    """The flags of the run that it is for."""
    text: str = ""
    """Of its file, so that a message can quote a line."""
    replays: Path | None = None
    """The file whose messages stand in for its devices, in a replay."""
    prepared: set[str] = field(default_factory=set)
    """The nodes whose `prepared_by` function has been called."""

    @property
    def nodes(self) -> dict[str, Any]:
        """Each node's table, as it was written. Raises BadPipeline if they are not tables."""
        nodes = self.document.setdefault("nodes", {})
        if not isinstance(nodes, dict):
            text = "give each node a table, such as [nodes.camera]."
            raise BadPipeline(self.name, [Problem("nodes", text)])
        return nodes

    def set(self, overrides: Sequence[str]) -> None:
        """Apply each "node.key=value", as `--set` does."""
        for override in overrides:
            _apply(override, self)

    def unused_name(self, wanted: str) -> str:
        """A name for a new node: the wanted one, with underscores after it if that is taken."""
        return next(name for n in count() if (name := wanted + "_" * n) not in self.nodes)

    def rewrite_keys(self) -> dict[str, str]:
        """The keys of nodes' tables that belong to this pipeline's rewrites, and to which."""
        keys = Plugins.installed().rewrites.node_keys()
        return {key: table for key in keys for table in keys[key] if table in self.document}

    def standalone(self, node: str) -> dict[str, Any]:
        """A copy of a node's table, fit for a pipeline that has no table but its nodes."""
        dropped = self.rewrite_keys()
        return copy.deepcopy({k: v for k, v in self.nodes[node].items() if k not in dropped})


def read(file: Path, overrides: Sequence[str] = ()) -> Graph:
    """From a file here, or else a shipped one. Raises BadPipeline."""
    file = platform.long_path(file)
    path = _locate(file, Plugins.installed())
    document, text = _parse(path)
    origins = Origins(str(path.parent), str(Path.cwd()))
    graph = Graph(str(file), document, origins, file=path, text=text)
    graph.set(overrides)
    return graph


def _locate(file: Path, plugins: Plugins) -> Path:
    if file.exists():
        return file.absolute()
    if problem := platform.path_problem(file.as_posix()):
        raise BadPipeline(str(file), [Problem("", f"this {problem}.")])
    shipped = plugins.pipelines.names()
    if str(file) not in shipped:
        hint = suggest(str(file), [*shipped, *map(str, file.parent.glob("*.toml"))])
        raise BadPipeline(str(file), [Problem("", f"no such file, here or shipped. {hint}")])
    try:
        return platform.long_path(plugins.pipelines.target(str(file)))
    except PluginError as error:
        raise BadPipeline(str(file), [Problem("", str(error))]) from None


def _parse(path: Path) -> tuple[dict[str, Any], str]:
    text = ""
    try:
        with path.open("rb") as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
        if len(data) <= MAX_FILE_BYTES:
            text = data.decode("utf-8-sig")
            return tomllib.loads(text), text
        problem = Problem("", f"the file is past the limit of {MAX_FILE_BYTES >> 20} MiB.")
    except OSError as error:
        reason = "Is a directory" if path.is_dir() else error.strerror  # Windows says "denied"
        problem = Problem("", f"cannot be read: {reason}.")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        problem = Problem(f"line {line}", _NOT_UTF8)
    except (ValueError, RecursionError) as error:
        problem = _syntax_problem(str(error), text)
    raise BadPipeline(path.name, [problem])


def _syntax_problem(message: str, text: str) -> Problem:
    lines = text.rstrip().split("\n")
    where = re.search(r" \(at (?:line (\d+), column \d+|end of document)\)", message)
    if where is None:
        return Problem("", f"this is not valid TOML: {message}.")
    number = min(int(where[1] or len(lines)), len(lines))
    line = lines[number - 1].strip()
    reason, hint = message[: where.start()], ""
    if (fixed := requoted(line[:MAX_REQUOTED_LINE])) != line[:MAX_REQUOTED_LINE]:
        text = f"In double quotes, a backslash begins an escape. Write the line as: {fixed}"
        return Problem(f"line {number}", f"this is not valid TOML. {text}")
    if re.search("[\u201c\u201d\u2018\u2019]", line):
        hint = " Use straight quotes."
    elif re.search("[\u00a0\u2212\u2013]", line):
        hint = " It holds a typographic space or minus: type that again."
    elif not line.partition("=")[0].isascii():
        hint = ' A name with other than English letters needs quotes: [nodes."tête"].'
    elif "\\" in line:
        hint = " Put text with backslashes in 'single quotes'."
    elif re.search(r"=\s*[A-Za-z]", line) and "Invalid value" in message:
        hint = " Text needs quotes, and true and false are lower case."
    return Problem(f"line {number}", f"this is not valid TOML: {reason}, in {line[:80]!r}.{hint}")


def _apply(override: str, graph: Graph) -> None:
    key, equals, text = (part.strip() for part in override.partition("="))
    keys = [quoted or bare for quoted, bare in _KEY.findall(key)]
    if not equals or not keys or (len(keys) == 1 and keys != ["seed"]):
        graph.problems.append(Problem(f"--set {override}", "write this as node.key=value."))
        return
    nodes = graph.document.get("nodes")
    names = list(nodes) if isinstance(nodes, dict) else []
    if keys[0] in names or keys[0] not in ["nodes", "seed", *graph.document]:
        keys.insert(0, "nodes")
    if keys[0] == "nodes" and keys[1] not in names and keys[2:] != ["type"]:
        text = f'there is no node "{keys[1]}". {suggest(keys[1], names)}'
        graph.problems.append(Problem(f"--set {key}", text))
        return
    table = graph.document
    for depth, name in enumerate(keys[:-1]):
        if name == "fallback" and depth == 2 and isinstance(table.get(name), str):
            table[name] = {"type": table[name]}
        table = table.setdefault(name, {})
        if not isinstance(table, dict):
            text = f"{dotted_key(tuple(keys[: depth + 1]))} is not a table: set it whole."
            graph.problems.append(Problem(f"--set {key}", text))
            return
    table[keys[-1]] = _value(text)
    graph.origins.overrides.append(RawValue(tuple(keys), text))


def _value(text: str) -> Any:
    """TOML if it is that, so that strings need no quotes on a command line."""
    try:
        return tomllib.loads(f"value = {requoted(text)}")["value"]
    except (ValueError, RecursionError):
        return text
