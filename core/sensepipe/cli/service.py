"""`pipe service`."""

import dataclasses
import re
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

from sensepipe import platform
from sensepipe.graph.read import read
from sensepipe.launcher.launch import checked_plan
from sensepipe.options import CORE_FLAGS, File, RunOptions, flag_name
from sensepipe.plugins import Plugins


def service(file: File, /, *, options: RunOptions) -> None:
    """Print a systemd unit, or a Windows task, that runs a pipeline as a kiosk at each login."""
    options = dataclasses.replace(options, kiosk=True)
    checked_plan(graph := read(file, options.overrides), options)
    arguments = ["-P", "-m", "sensepipe", "run", str(graph.file), *_flags(options)]
    name = _service_name(file.stem)
    print(platform.service_definition(name, Path(sys.executable), arguments, Path.cwd()), end="")


def _flags(options: RunOptions) -> Iterator[str]:
    """As they would be typed."""
    given = {
        get_args(annotation)[1].name or flag_name(keyword): getattr(options, keyword)
        for keyword, annotation in CORE_FLAGS.items()
    }
    for flag in Plugins.installed().flags.usable():
        given[flag.name] = options.plugin_flags.get(flag.keyword)
    for name, value in given.items():
        if value is True:
            yield name
        elif value is not None and value is not False:
            yield from (f"{name}={each}" for each in (value if type(value) is tuple else [value]))


def _service_name(pipeline: str) -> str:
    """One that needs no quotes in any shell, and differs for each pipeline's name."""
    plain = "-".join(re.findall(r"[A-Za-z0-9_]+", pipeline))[:60].rstrip("-")
    mark = "" if plain == pipeline else f"{zlib.crc32(pipeline.encode(errors='replace')):08x}"
    return "-".join(filter(None, ["sensepipe", plain, mark]))
