"""The Oculus Rift DK2, in extended mode."""

import sensepipe


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {
        "oculus.display": "sensepipe_plugins.oculus.display:OculusDisplay",
        "oculus.tracker": "sensepipe_plugins.oculus.tracker:OculusTracker",
    }


@sensepipe.hookimpl
def sensepipe_checks() -> dict[str, str]:
    return {"Oculus DK2": "oculus.tracker"}
