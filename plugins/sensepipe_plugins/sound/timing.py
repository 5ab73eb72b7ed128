"""Lists the sound devices, and measures one by playing silence."""

import time
from typing import NamedTuple

DEFAULT_BUFFER = 0.04


class DeviceTiming(NamedTuple):
    """How a sound device keeps time. Times are in seconds."""

    device: str
    """Its name."""
    backend: str
    """One of "WASAPI", "PulseAudio" and "ALSA"."""
    rate: int
    """Frames a second."""
    period: float
    """The mean time between its callbacks."""
    latency: float
    """Its buffer, as asked for. What its converter or a radio adds needs a microphone."""
    mean_jitter: float
    """How late its callbacks were, on average."""
    worst_jitter: float
    """How late the latest was."""
    underruns: int
    """How often it ran dry."""


def measure_device(
    device: str | None = None, seconds: float = 1.0, buffer: float = DEFAULT_BUFFER
) -> DeviceTiming:
    """Play silence on a device, or the default one, as `sound.out` would. Raises DeviceError."""
    from sensepipe_plugins.sound.device import DeviceOutput

    output = DeviceOutput(device, buffer, limit=1)
    try:
        time.sleep(seconds)
        output.check()
        counters = output.mixer.counters()
    finally:
        output.close()
    since = {key: value - output.at_start[key] for key, value in counters.items()}
    calls = max(since["calls"], 1)
    return DeviceTiming(
        output.name,
        output.backend,
        output.mixer.rate,
        since["delivered"] / calls,
        output.latency,
        since["total_delay"] / calls,
        counters["worst_delay"],
        int(since["underruns"]),
    )


def describe_devices() -> str:
    """For `pipe doctor`."""
    from sensepipe_plugins.sound.device import DeviceOutput, SoundSystem

    DeviceOutput(None, DEFAULT_BUFFER, limit=1).close()  # ALSA lists plugins, even with no card
    system = SoundSystem()
    names = [f'"{name}"{" (default)" * (name == system.default())}' for name in system.devices]
    system.close()
    return f"{system.backend} has {', '.join(names)}"
