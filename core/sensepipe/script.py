"""Running a pipeline from a script or a notebook."""

import json
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any

from sensepipe.errors import SensepipeError, suggest
from sensepipe.hookspecs import Flag
from sensepipe.options import CORE_FLAGS, RunOptions
from sensepipe.platform import CTRL_C_STATUS
from sensepipe.plugins import Plugins

_ACCEPTED: dict[type, Any] = {int: Integral, float: Real, str: str, Path: str | PathLike}


def run(file: str | PathLike[str], **options: Any) -> dict[str, Any]:
    """What `pipe run` does. Returns the report; raises SensepipeError if the run fails.

    The options are `seconds`, `headless`, `virtual`, `no_fallback`, `snapshot`, `report`, `watch`,
    `kiosk`, `set`, as in `set={"eye.noise": 0.01}`, and the keyword of each plugin's flag.
    """
    from sensepipe.launcher.launch import run_file  # which a worker never needs

    return require_success(run_file(Path(file), options_from(options)))


def options_from(keywords: Mapping[str, Any]) -> RunOptions:
    """From the keywords of `sensepipe.run`. Raises TypeError for one that is unknown or unfit."""
    given, plugins = dict(keywords), Plugins.installed()
    overrides = tuple(f"{key}={_as_toml(value)}" for key, value in given.pop("set", {}).items())
    known = CORE_FLAGS.keys() - {"overrides"}
    core = {keyword: given.pop(keyword) for keyword in known & given.keys()}
    for keyword in ("snapshot", "report"):
        core[keyword] = Path(core[keyword]) if core.get(keyword) else None
    flags, added = {flag.keyword: flag for flag in plugins.flags.usable()}, {}
    for keyword, value in given.items():
        if conflict := plugins.flags.conflicts().get(keyword):
            raise conflict
        if keyword not in flags:
            hint = suggest(keyword, [*known, "set", *flags]) + plugins.broken_note()
            raise TypeError(f'a run has no option "{keyword}". {hint}')
        if (value := _flag_value(flags[keyword], value)) is not None:
            added[keyword] = value
    return RunOptions(**core, overrides=overrides, plugin_flags=added)


def require_success(report: dict[str, Any]) -> dict[str, Any]:
    """Return a run's report, or raise if the run failed or was interrupted."""
    if report["status"] == CTRL_C_STATUS:
        raise KeyboardInterrupt
    if report["status"]:
        raise SensepipeError(f"the run ended with status {report['status']}, for the reason above.")
    return report


def _flag_value(flag: Flag, value: Any) -> Any:
    """As the command line would give it; None for a flag that counts as not given."""
    if flag.type is bool or value is None or value is False:
        return True if value else None
    is_several = flag.repeatable and isinstance(value, Iterable) and not isinstance(value, str)
    values = list(value) if is_several else [value]
    for each in values:
        if not isinstance(each, _ACCEPTED[flag.type]):
            raise TypeError(
                f"{flag.keyword} takes a value of type {flag.type.__name__}, not {each!r}."
            )
    converted = tuple(map(flag.type, values))
    return (converted or None) if flag.repeatable else converted[0]


def _as_toml(value: Any) -> str:
    if value is None:
        raise TypeError("set cannot hold None, as TOML has none. Leave that setting out.")
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_as_toml(k)} = {_as_toml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_as_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=str)
