"""Running a pipeline from a script or a notebook."""

import json
import signal
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sensepipe.errors import SensepipeError

if TYPE_CHECKING:
    from sensepipe.cli.run import Flags


def run(file: str | PathLike[str], **options: Any) -> dict[str, Any]:
    """What `pipe run` does. Returns the report; raises SensepipeError if the run fails.

    The options are `seconds`, `headless`, `virtual`, `no_fallback`, `snapshot`, `report`, `record`,
    `channels`, `inspect`, `watch`, `machine`, and `set`, as in `set={"eye.noise": 0.01}`.
    """
    from sensepipe.cli.run import launch
    from sensepipe.graph.read import read

    flags = flags_from(options)
    return succeeded(launch(lambda: read(Path(file), flags.overrides), flags))


def flags_from(options: Mapping[str, Any]) -> "Flags":
    from sensepipe.cli.run import Flags

    given = {**options}
    for key in ("snapshot", "report", "record"):
        given[key] = given.get(key) and Path(given[key])
    if isinstance(given.get("channels"), str):
        given["channels"] = (given["channels"],)
    overrides = tuple(f"{key}={_as_toml(value)}" for key, value in given.pop("set", {}).items())
    return Flags(**given, overrides=overrides)


def succeeded(report: dict[str, Any]) -> dict[str, Any]:
    if report["status"] == 128 + signal.SIGINT:
        raise KeyboardInterrupt
    if report["status"]:
        raise SensepipeError(f"the run ended with status {report['status']}, for the reason above.")
    return report


def _as_toml(value: Any) -> str:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_as_toml(k)} = {_as_toml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_as_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=str)
