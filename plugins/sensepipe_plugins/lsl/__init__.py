"""The Lab Streaming Layer, which EEG systems and their recorders speak."""

import sensepipe


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {
        "lsl.in": "sensepipe_plugins.lsl.lsl_in:LslIn",
        "lsl.out": "sensepipe_plugins.lsl.lsl_out:LslOut",
        "sim.eeg": "sensepipe_plugins.lsl.simulated:SimulatedEeg",
    }
