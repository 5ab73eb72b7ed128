"""An augmented reality sandbox: water that flows over real sand, and a map to project on it."""

import sensepipe


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {
        "sandbox.water": "sensepipe_plugins.sandbox.water:SandboxWater",
        "sandbox.map": "sensepipe_plugins.sandbox.relief_map:ReliefMap",
    }
