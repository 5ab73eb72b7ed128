"""Simulated devices."""

import sensepipe


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {
        "sim.camera": "sensepipe_plugins.sim.camera:Camera",
        "sim.stylus": "sensepipe_plugins.sim.stylus:SimulatedStylus",
    }
