"""Chooses how workers are started."""

import os
from contextlib import suppress

from sensepipe.errors import SensepipeError
from sensepipe.platform.backend import LAUNCHERS
from sensepipe.platform.interfaces import Launcher

_prepared: dict[str, Launcher] = {}


def launcher_kinds() -> list[str]:
    """The ways in which this system can start workers, the default first. All have "spawn"."""
    return list(LAUNCHERS)


def prepare_launcher(module: str) -> None:
    """Make the next launcher now, so that it can import on another core meanwhile."""
    with suppress(SensepipeError):  # it is raised again when the launcher is needed
        _prepared[module] = open_launcher(module)


def open_launcher(module: str) -> Launcher:
    """A launcher of the kind that SENSEPIPE_LAUNCHER names, or of this system's default kind."""
    kind = os.environ.get("SENSEPIPE_LAUNCHER") or launcher_kinds()[0]
    if kind not in LAUNCHERS:
        raise SensepipeError(f'SENSEPIPE_LAUNCHER must be {" or ".join(LAUNCHERS)}, not "{kind}".')
    return _prepared.pop(module, None) or LAUNCHERS[kind](module)
