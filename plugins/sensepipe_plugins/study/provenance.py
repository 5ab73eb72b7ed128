"""Keeps what a part of a sitting was run with: the pipeline, the source and the versions."""

import datetime
import inspect
import json
import os
import platform
import sys
import sysconfig
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path

_INSTALLED = tuple({sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")})


def keep_provenance(folder: Path, study: type, pipeline: str, files: Iterable[Path]) -> None:
    """`files` are others that the design was read from. Raises OSError."""
    if (about := folder / "versions.json").exists():  # the node has restarted within its run
        return
    (source := folder / "source").mkdir(parents=True, exist_ok=True)
    if pipeline:
        (folder / "pipeline.toml").write_text(pipeline, "utf-8", newline="\n")
    modules = _modules_of(study)
    home = modules[0].parent if modules else Path()
    for file in dict.fromkeys([*modules, *files]):
        copy = source / (file.relative_to(home) if file.is_relative_to(home) else file.name)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(file.read_bytes())
    began = datetime.datetime.now().astimezone().isoformat(timespec="seconds")
    about.write_text(json.dumps({"began": began, **_versions()}, indent=2), "utf-8", newline="\n")


def _modules_of(study: type) -> list[Path]:
    """Those of the user's classes, and all that have been imported from beside the first."""
    own = [base for base in study.__mro__[:-1] if not _is_ours(base.__module__)]
    files = [Path(file) for base in own if (file := _file_of(inspect.getmodule(base)))]
    home = f"{files[0].parent}{os.sep}" if files else _INSTALLED
    for name, module in list(sys.modules.items()):
        file = _file_of(module)
        if file.startswith(home) and not (_is_ours(name) or file.startswith(_INSTALLED)):
            files.append(Path(file))
    return [file for file in files if file.is_file()]


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] in ("sensepipe", "sensepipe_command", "sensepipe_plugins")


def _file_of(module: object) -> str:
    """Empty, unless it is Python source."""
    file = getattr(module, "__dict__", {}).get("__file__")
    return file if isinstance(file, str) and file.endswith(".py") else ""


@cache
def _versions() -> dict[str, str]:
    plugins = [point.dist for point in metadata.entry_points(group="sensepipe") if point.dist]
    versions = {"system": platform.platform(), "python": platform.python_version()}
    versions["numpy"] = metadata.version("numpy")
    return versions | {plugin.name: plugin.version for plugin in set(plugins)}
