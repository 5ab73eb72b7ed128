"""Measures where a rig's devices and screens are, and writes that into its pipeline."""

import sensepipe


@sensepipe.hookimpl
def sensepipe_commands() -> dict[str, str]:
    return {"calibrate": "sensepipe_plugins.calibrate.commands:calibrate"}
