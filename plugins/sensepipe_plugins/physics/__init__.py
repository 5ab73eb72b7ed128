"""Rigid bodies, on MuJoCo."""

import sensepipe


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {
        "physics.world": "sensepipe_plugins.physics.node:World",
        "physics.knocks": "sensepipe_plugins.physics.knock_sounds:KnockSounds",
    }
