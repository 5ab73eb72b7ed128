"""Simulated devices."""

import sensepipe


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {
        "sim.camera": "sensepipe_plugins.sim.camera:SimulatedCamera",
        "sim.hands": "sensepipe_plugins.sim.hands:SimulatedHands",
        "sim.head": "sensepipe_plugins.sim.head:SimulatedHead",
        "sim.headset": "sensepipe_plugins.sim.headset:SimulatedHeadset",
        "sim.projector": "sensepipe_plugins.sim.projector:SimulatedProjector",
        "sim.stylus": "sensepipe_plugins.sim.stylus:SimulatedStylus",
    }
