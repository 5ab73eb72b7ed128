"""Finds the user's own modules, and unloads them, so that an edit to one takes effect."""

import gc
import importlib
import importlib.util
import os
import sys
import sysconfig
import typing
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sensepipe.graph.instantiate import module_in
from sensepipe.graph.plan import NodePlan, Plan
from sensepipe.platform import long_path


def unload_modules(modules: Collection[str]) -> None:
    """Have the next import of each read its source again."""
    for name in modules:
        if source := getattr(sys.modules.pop(name, None), "__file__", None):
            # The cache goes by whole seconds, and so would miss a quick second edit.
            with suppress(OSError):
                long_path(importlib.util.cache_from_source(source)).unlink()
    importlib.invalidate_caches()


def collect_unloaded_modules() -> None:
    """Free what they hold, once no node uses them. `In[Mine]` is cached, and would keep one."""
    for clear_cache in typing._cleanups:  # type: ignore[attr-defined]
        clear_cache()
    gc.collect()


def modules_of(node: NodePlan) -> list[str]:
    """Those that define its class, and its fallback's."""
    return [module_in(spec.target) for spec in node.specs]


@contextmanager
def isolated_imports() -> Iterator[None]:
    """So that a notebook's next run sees its nodes as they then are, or another folder's."""
    path, modules = list(sys.path), set(sys.modules)
    try:
        yield
    finally:
        folders = [*(folder for folder in sys.path if folder not in path), str(Path.cwd())]
        unload_modules(_modules_in(folders, ()).keys() - modules)
        sys.path[:] = path


def user_modules(plan: Plan) -> dict[str, Path]:
    """Those that lie beside the pipeline, or in a plugin that is installed from its source."""
    packages = {name.partition(".")[0] for node in plan.nodes for name in modules_of(node)}
    return _modules_in([plan.origins.file_folder], packages)


def _modules_in(folders: list[str], packages: Collection[str]) -> dict[str, Path]:
    installed = _prefixes(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib"))
    prefixes = _prefixes(folders)
    own = {}
    for name, module in list(sys.modules.items()):
        file, package = getattr(module, "__file__", None) or "", name.partition(".")[0]
        folded = os.path.normcase(file)
        is_near = package in packages or folded.startswith(prefixes)
        is_ours = package in ("sensepipe", "sensepipe_plugins", "__main__")
        if is_near and file.endswith(".py") and not (is_ours or folded.startswith(installed)):
            own[name] = long_path(file)
    return own


def _prefixes(folders: Iterable[str]) -> tuple[str, ...]:
    return tuple(os.path.normcase(long_path(folder)).rstrip(os.sep) + os.sep for folder in folders)
