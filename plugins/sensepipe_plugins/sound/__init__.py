"""Plays the sounds and tones that scenes hold."""

import sensepipe
from sensepipe_plugins.sound.timing import DeviceTiming, measure_device

__all__ = ["DeviceTiming", "measure_device"]


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {
        "sound.out": "sensepipe_plugins.sound.nodes:SoundOut",
        "sim.sound": "sensepipe_plugins.sound.nodes:SimulatedSound",
    }


@sensepipe.hookimpl
def sensepipe_checks() -> dict[str, str]:
    return {"Sound": "sensepipe_plugins.sound.timing:describe_devices"}
