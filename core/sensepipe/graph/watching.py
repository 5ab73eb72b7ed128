"""Notices that a pipeline, or a file that it uses, has been saved, and works out what changed."""

import math
import re
import time
import tomllib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from sensepipe import platform
from sensepipe.channels.schema import schema_of
from sensepipe.graph import paths
from sensepipe.graph.file_events import FileEvents
from sensepipe.graph.instantiate import source_file_in
from sensepipe.graph.plan import Edge, NodePlan, NodeSpec, Plan
from sensepipe.graph.user_modules import modules_of, unload_modules, user_modules
from sensepipe.messages.raw import Raw

Stamps = dict[Path, tuple[int, ...]]
LOCK_TIMEOUT = 10.0
"""Seconds for which a saved file may stay locked, before that is told as a fault."""


class Revision(NamedTuple):
    """What an edit has changed."""

    plan: Plan
    changed: set[str]
    """The nodes that are new, or must start again."""
    modules: list[str]
    """That must be imported afresh."""
    retyped: set[str]
    """The `Raw` outputs that may now carry another type, and so need rings with no past."""


class Watcher:
    """`replan` reads and checks the pipeline again."""

    def __init__(self, file: Path | None, plan: Plan, replan: Callable[[], Plan]) -> None:
        self._file, self._plan, self._replan = file, plan, replan
        self._modules = user_modules(plan)
        self._folder = platform.long_path(plan.origins.file_folder)
        self._locked_since = math.inf
        self._awaited: set[Path] = set()
        self._events = FileEvents(self._folder)
        self._running = self._tried = self._watch()

    def has_edits(self) -> bool:
        """Whether a file may have been saved, so that `revision` is worth calling."""
        return self._events.has_changed()

    def revision(self) -> Revision | None:
        """None if no file has changed. Raises SensepipeError for a faulty edit, once."""
        if (stamps := self._watch()) == self._tried:
            return None
        if self._is_still_being_saved(stamps):
            self._events.postpone()
            return None
        try:
            revision = self._revise(stamps)
        except BaseException:
            self._awaited = _files_that_may_fix(self._file, self._folder) if self._file else set()
            self._tried = self._watch(stamps)
            raise
        self._awaited = set()
        self._running = self._tried = self._watch(stamps)
        return revision

    def close(self) -> None:
        self._events.close()

    def _is_still_being_saved(self, stamps: Stamps) -> bool:
        """On Windows, an editor or a virus scanner may keep others from reading a file."""
        if any(_is_locked(file) for file in stamps if stamps[file] != self._tried.get(file)):
            self._locked_since = min(self._locked_since, time.monotonic())
            if time.monotonic() - self._locked_since < LOCK_TIMEOUT:
                return True
        self._locked_since = math.inf
        return False

    def _revise(self, stamps: Stamps) -> Revision:
        saved = {path for path, stamp in stamps.items() if stamp != self._running.get(path)}
        edited = [name for name, path in self._modules.items() if path in saved]
        unloaded = list(self._modules) if edited else []
        unload_modules(unloaded)
        old, new = self._plan, _with_old_reader_numbers(self._plan, self._replan())
        before = {node.name: node for node in old.nodes}
        changed = {
            node.name
            for node in new.nodes
            if node != before.get(node.name)
            or new.seed != old.seed
            or self._uses(node, edited)
            or not saved.isdisjoint(map(Path, set(node.files) - set(node.reloaded_files)))
        }
        retyped = _retyped(before, new)
        changed |= {node.name for node in new.nodes if retyped & {k.output for k in node.links}}
        self._plan, self._modules = new, user_modules(new)
        return Revision(new, changed, unloaded, retyped)

    def _watch(self, earlier: Stamps | None = None) -> Stamps:
        """Watch the files that matter now, and stamp them.

        A file keeps its `earlier` stamp, so that a save during the check still counts as new.
        """
        named = (platform.long_path(file) for node in self._plan.nodes for file in node.files)
        files = [*filter(None, [self._file]), *self._modules.values(), *named, *self._awaited]
        self._events.watch(files)
        files += self._folder.glob("[!.]*.py")
        return {file: (earlier or {}).get(file, _stamp(file)) for file in files}

    def _uses(self, node: NodePlan, edited: Collection[str]) -> bool:
        """Whether its module is one of those, or leads to one through others that it names."""
        reached = [name for name in modules_of(node) if name in self._modules]
        for name in reached:
            with suppress(OSError):
                words = set(re.findall(r"\w+", self._modules[name].read_text("utf-8", "replace")))
                named = [other for other in self._modules if other.rpartition(".")[2] in words]
                reached += [other for other in named if other not in reached]
        return any(name in edited for name in reached)


def _stamp(file: Path) -> tuple[int, ...]:
    """It differs after any save. Empty if there is no such file."""
    try:
        status = file.stat()
    except OSError:
        return ()
    return status.st_mtime_ns, status.st_size, status.st_ino


def _is_locked(file: Path) -> bool:
    try:
        if file.is_file():
            file.open("rb").close()
    except OSError as error:
        return platform.is_file_in_use(error)
    return False


def _files_that_may_fix(pipeline: Path, folder: Path) -> set[Path]:
    """The files to watch for a faulty pipeline, which has no plan that lists them.

    Each string in it may name a file that is still missing, or a module.
    """
    try:
        texts = set(_strings_in(tomllib.loads(pipeline.read_text("utf-8-sig"))))
    except (OSError, ValueError):
        return set()
    texts = {text for text in texts if text.isprintable()}
    files = _paths_in(folder, texts)
    modules = {match[1] for text in texts if (match := re.fullmatch(r"(\w[\w.]*):\w+", text))}
    sources = {folder / f"{module.replace('.', '/')}.py" for module in modules}
    sources |= _paths_in(folder, filter(None, map(source_file_in, texts)))
    return {file for file in files if not _stamp(file)} | sources


def _paths_in(folder: Path, texts: Iterable[str]) -> set[Path]:
    found = set()
    for text in texts:
        with suppress(RuntimeError):  # as for "~ 3 seconds"
            if not platform.path_problem(text):
                found.add(paths.joined(folder, text))
    return found


def _strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings_in(each)


def _retyped(before: Mapping[str, NodePlan], plan: Plan) -> set[str]:
    """What a `Raw` output carries is known only from what its node is, and what that reads."""

    def sources(node: NodePlan) -> object:
        return node.spec.target, {(link.output, link.schema) for link in node.links}

    retyped: set[str] = set()
    for node in (node for node in plan.nodes if node.name in before):
        if sources(node) != sources(before[node.name]) or retyped & {k.output for k in node.links}:
            outputs = node.spec.outputs.items()
            retyped |= {
                f"{node.name}.{port}" for port, schema in outputs if schema == schema_of(Raw)
            }
    return retyped


def _with_old_reader_numbers(old: Plan, new: Plan) -> Plan:
    """Give each link that stays its old number, so that its node need not start again."""
    numbers = {
        (link.output, node.name, port): link.reader
        for node in old.nodes
        for spec in node.specs
        for port, links in spec.inputs.items()
        for link in links
    }

    def renumbered(link: Edge, node: str, port: str) -> Edge:
        if (key := (link.output, node, port)) not in numbers:
            taken = {number for (output, *_), number in numbers.items() if output == link.output}
            numbers[key] = next(number for number in count() if number not in taken)
        return replace(link, reader=numbers[key])

    def revised(spec: NodeSpec, node: str) -> NodeSpec:
        inputs = {
            port: tuple(renumbered(link, node, port) for link in links)
            for port, links in spec.inputs.items()
        }
        return replace(spec, inputs=inputs)

    nodes = [
        replace(
            n, spec=revised(n.spec, n.name), fallback=n.fallback and revised(n.fallback, n.name)
        )
        for n in new.nodes
    ]
    return replace(new, nodes=tuple(nodes))
