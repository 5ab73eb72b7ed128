"""A motion lab's trackers, buttons and analog channels, from a VRPN server."""

import sensepipe
from sensepipe_plugins.vrpn.messages import Analogs

__all__ = ["Analogs"]


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {"vrpn.tracker": "sensepipe_plugins.vrpn.tracker:VrpnTracker"}
