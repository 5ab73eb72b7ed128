"""Keeps a warp that is being edited in step with the pipeline's file."""

import json
import tomllib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from sensepipe import BadFile, Blend, Warp, WarpShape
from sensepipe.assets import file_stamp
from sensepipe.tools import write_settings

_EDITED = ("corners", "grid", "mirror", "masks", "gamma")
_RETRY_EVERY = 5.0


class Autosave:
    """Writes only the settings that have changed. The first save keeps a backup."""

    def __init__(self, file: Path, warp: Warp, say: Callable[[str], None]) -> None:
        self._file, self._say = file, say
        self._saved = self._tried = warp
        self._has_backup = False
        self._retry_at = 0.0
        self.status = f"Each change is saved in {file.name}."
        self.trouble = ""

    def save(self, warp: Warp, now: float) -> None:
        """What cannot be saved is told to the user as TOML, and is tried again now and then."""
        is_new, self._tried = warp != self._tried, warp
        if is_new or (self.trouble and now >= self._retry_at):
            self._retry_at = now + _RETRY_EVERY
            self._write(warp, is_last=False, tells=is_new)

    def finish(self, warp: Warp) -> None:
        self._write(warp, is_last=True, tells=True)

    def _write(self, warp: Warp, is_last: bool, tells: bool) -> None:
        settings = _differences(warp, self._saved)
        try:
            if settings:
                node, backup = str(warp.renderer), not self._has_backup
                where = write_settings(self._file, node, settings, backup=backup, beside=is_last)
                if backup or self.trouble:
                    self._say(where)
                self._has_backup, self.status = True, f"Saved in {self._file.name}."
            self._saved, self.trouble = warp, ""
        except BadFile as error:
            self.status, self.trouble = "NOT SAVED.", f"{error} The terminal has the values."
            if tells:
                self._say(f"{error} To keep the warp, make these changes:\n{_as_toml(settings)}")


class NeighborWatch:
    """Takes up what is saved for the other renderers of a blend, as they are edited in turn."""

    def __init__(self, file: Path, blend: Blend) -> None:
        self._file, self._blend, self._stamp = file, blend, file_stamp(str(file))

    def latest(self) -> Blend:
        if (stamp := file_stamp(str(self._file))) != self._stamp:
            self._stamp = stamp
            # It may be half edited by hand. Its faults are for `pipe check` to tell.
            with suppress(OSError, ValueError, LookupError, AttributeError, TypeError):
                nodes = tomllib.loads(self._file.read_text("utf-8-sig"))["nodes"]
                others = {name: _shape(nodes[name].get("warp", {})) for name in self._blend.others}
                self._blend = Blend(places=self._blend.places, others=others)
        return self._blend


def _shape(table: dict[str, Any]) -> WarpShape:
    return WarpShape().changed(**msgspec.structs.asdict(msgspec.convert(table, WarpShape)))


def _differences(warp: Warp, saved: Warp) -> dict[str, Any]:
    """By their keys, as TOML has them. One that is back at its default is None."""
    changed = {
        key: value for key in _EDITED if (value := getattr(warp, key)) != getattr(saved, key)
    }
    return {
        f"warp.{key}": None if value == getattr(Warp(), key) else json.loads(json.dumps(value))
        for key, value in changed.items()
    }


def _as_toml(settings: dict[str, Any]) -> str:
    return "\n".join(
        f"# remove {key}" if value is None else f"{key} = {json.dumps(value)}"
        for key, value in settings.items()
    )
