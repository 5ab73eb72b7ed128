"""Notices that a pipeline, or a file that it uses, has been saved, and works out what changed."""

import gc
import importlib
import importlib.util
import re
import sys
import sysconfig
import typing
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from sensepipe.channels.schema import schema_of
from sensepipe.graph.plan import Edge, NodePlan, NodeSpec, Plan
from sensepipe.messages.raw import Raw


class Revision(NamedTuple):
    plan: Plan
    changed: set[str]
    """The nodes that are new, or must start again."""
    modules: list[str]
    """That must be imported afresh."""
    retyped: set[str]
    """The `Raw` outputs that may now carry another type, and so need rings with no past."""


class Watcher:
    def __init__(self, file: Path | None, plan: Plan, replan: Callable[[], Plan]) -> None:
        self._file, self._plan, self._replan = file, plan, replan
        self._modules = _own_modules(plan)
        self._running = self._tried = self._seen = self._stamps()

    def revision(self) -> Revision | None:
        """Raises SensepipeError for a faulty edit, once."""
        stamps, seen = self._stamps(), self._seen
        self._seen = stamps
        if stamps == self._tried or stamps != seen:  # an editor may be in the middle of saving
            return None
        self._tried = stamps
        saved = {path for path, stamp in stamps.items() if stamp != self._running.get(path)}
        edited = [name for name, path in self._modules.items() if path in saved]
        forgotten = list(self._modules) if edited else []
        forget(forgotten)
        old, new = self._plan, _keeping_readers(self._plan, self._replan())
        before = {node.name: node for node in old.nodes}
        changed = {
            node.name
            for node in new.nodes
            if node != before.get(node.name)
            or new.seed != old.seed
            or self._uses(node, edited)
            or not saved.isdisjoint(map(Path, node.files))
        }
        retyped = _retyped(before, new)
        changed |= {node.name for node in new.nodes if retyped & {k.output for k in node.links}}
        self._plan, self._modules = new, _own_modules(new)
        self._running = self._tried = self._seen = self._stamps() | stamps
        return Revision(new, changed, forgotten, retyped)

    def _stamps(self) -> dict[Path, object]:
        """Every module beside the pipeline counts, as one that failed to import is not known."""
        beside = Path(self._plan.origins.file_folder).glob("*.py")
        named = (Path(file) for node in self._plan.nodes for file in node.files)
        stamps: dict[Path, object] = {}
        for path in filter(None, [self._file, *self._modules.values(), *beside, *named]):
            stamps[path] = None
            with suppress(OSError):
                stamps[path] = (path.stat().st_mtime_ns, path.stat().st_size)
        return stamps

    def _uses(self, node: NodePlan, edited: Collection[str]) -> bool:
        """Whether its module is one of those, or leads to one through others that it names."""
        reached = [name for name in _modules_of(node) if name in self._modules]
        for name in reached:
            with suppress(OSError):
                words = set(re.findall(r"\w+", self._modules[name].read_text(errors="replace")))
                named = [other for other in self._modules if other.rpartition(".")[2] in words]
                reached += [other for other in named if other not in reached]
        return any(name in edited for name in reached)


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


def forget(modules: Collection[str]) -> None:
    for name in modules:
        if source := getattr(sys.modules.pop(name, None), "__file__", None):
            # The cache goes by whole seconds, and so would miss a quick second edit.
            with suppress(OSError):
                Path(importlib.util.cache_from_source(source)).unlink()
    importlib.invalidate_caches()


def collect_forgotten_modules() -> None:
    """Free what they hold, once no node uses them. `In[Mine]` is cached, and would keep one."""
    for clear_cache in typing._cleanups:  # type: ignore[attr-defined]
        clear_cache()
    gc.collect()


def _modules_of(node: NodePlan) -> list[str]:
    return [spec.target.partition(":")[0] for spec in node.specs]


@contextmanager
def leaving_no_imports() -> Iterator[None]:
    """So that a notebook's next run sees its nodes as they then are, or another folder's."""
    path, modules = list(sys.path), set(sys.modules)
    try:
        yield
    finally:
        folders = [*(folder for folder in sys.path if folder not in path), str(Path.cwd())]
        forget(_modules_in(folders, ()).keys() - modules)
        sys.path[:] = path


def _own_modules(plan: Plan) -> dict[str, Path]:
    """Those that lie beside the pipeline, or in a plugin that is installed from its source."""
    packages = {name.partition(".")[0] for node in plan.nodes for name in _modules_of(node)}
    return _modules_in([plan.origins.file_folder], packages)


def _modules_in(folders: list[str], packages: Collection[str]) -> dict[str, Path]:
    installed = tuple(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib"))
    own = {}
    for name, module in list(sys.modules.items()):
        file, package = getattr(module, "__file__", None) or "", name.partition(".")[0]
        is_near = package in packages or any(file.startswith(f"{top}/") for top in folders)
        is_ours = package in ("sensepipe", "sensepipe_plugins", "__main__")
        if is_near and file.endswith(".py") and not (is_ours or file.startswith(installed)):
            own[name] = Path(file)
    return own


def _keeping_readers(old: Plan, new: Plan) -> Plan:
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
