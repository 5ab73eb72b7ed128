"""The monitors, and the choice of one. Places are in true pixels, and may be negative."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sensepipe import DeviceError, platform
from sensepipe_plugins.displays.event_thread import glfw


class Monitor(NamedTuple):
    """A monitor, as it was when it was listed."""

    names: list[str]
    """Its output's, and then any that it gives itself."""
    position: tuple[int, int]
    size: tuple[int, int]
    rate: float
    """0 if it is not known."""
    handle: Any = None
    """glfw's, which is freed when the monitor is unplugged."""
    size_mm: tuple[int, int] = (0, 0)


def list_monitors() -> list[Monitor]:
    """The main one is first. Call this on the event thread."""
    monitors = []
    for handle in glfw.get_monitors():
        if mode := glfw.get_video_mode(handle):
            position = glfw.get_monitor_pos(handle)
            names, rate = platform.monitor_details(*position)
            names = names or [glfw.get_monitor_name(handle).decode()]
            rate = rate or mode.refresh_rate
            known_rate = rate if rate > 1 else 0  # Windows says 1 for "the hardware's default"
            size_mm = glfw.get_monitor_physical_size(handle)
            monitors.append(Monitor(names, position, tuple(mode.size), known_rate, handle, size_mm))
    return monitors


def choose_monitor(monitors: Sequence[Monitor], wanted: int | str | None) -> Monitor:
    """By its number or any of its names. Raises DeviceError."""
    if isinstance(wanted, str):
        found = [each for each in monitors if wanted.casefold() in map(str.casefold, each.names)]
    else:
        found = [each for number, each in enumerate(monitors) if number == (wanted or 0)]
    if len({each.position for each in found}) == 1:
        return found[0]
    fault = (
        f"several monitors are called {wanted}" if found else f"there is no monitor {wanted or 0}"
    )
    raise DeviceError(f"{fault}. The monitors are: {describe_monitors(monitors)}.")


def describe_monitors(monitors: Sequence[Monitor]) -> str:
    described = (
        "{} ({}, {} by {} at {}, {})".format(number, " or ".join(names), *size, *position)
        for number, (names, position, size, *_) in enumerate(monitors)
    )
    return "; ".join(described) or "none"
