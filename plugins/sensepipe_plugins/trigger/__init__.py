"""Trigger pulses for an EEG or another recorder, through a serial port."""

import sensepipe
from sensepipe_plugins.trigger.messages import Pulse

__all__ = ["Pulse"]


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {
        "sim.trigger": "sensepipe_plugins.trigger.pulses:SimulatedTrigger",
        "trigger.serial": "sensepipe_plugins.trigger.serial_port:SerialTrigger",
    }


@sensepipe.hookimpl
def sensepipe_checks() -> dict[str, str]:
    return {"Serial ports": "sensepipe_plugins.trigger.serial_port:check"}
