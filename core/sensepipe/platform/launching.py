"""Chooses how workers are started."""

import os

from sensepipe.errors import SensepipeError
from sensepipe.platform.backend import EARLY_LAUNCHERS, LAUNCHERS
from sensepipe.platform.interfaces import Launcher

_prepared: dict[str, Launcher] = {}


def launcher_kinds() -> list[str]:
    """The ways in which this system can start workers, the default first. All have "spawn"."""
    return list(LAUNCHERS)


def prepare_launcher(module: str) -> None:
    """Make the next launcher now, as a copy of this process where the system can fork.

    So call it first in a program: before any thread is started, or any plugin or node imported.
    """
    if make := EARLY_LAUNCHERS.get(_chosen_kind()):
        _prepared[module] = make(module)


def open_launcher(module: str) -> Launcher:
    """A launcher of the kind that SENSEPIPE_LAUNCHER names, or of this system's default kind."""
    if (kind := _chosen_kind()) not in LAUNCHERS:
        raise SensepipeError(f'SENSEPIPE_LAUNCHER must be {" or ".join(LAUNCHERS)}, not "{kind}".')
    return _prepared.pop(module, None) or LAUNCHERS[kind](module)


def _chosen_kind() -> str:
    return os.environ.get("SENSEPIPE_LAUNCHER") or launcher_kinds()[0]
