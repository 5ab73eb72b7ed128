"""Phones as controllers: through a web page, or through Bunnyhop's original relay."""

import sensepipe
from sensepipe_plugins.phone.messages import Chart, Mark, Motion, Place, Relayed, Touch, Touches

__all__ = ["Chart", "Mark", "Motion", "Place", "Relayed", "Touch", "Touches"]


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {
        "phone.link": "sensepipe_plugins.phone.link:PhoneLink",
        "phone.relay": "sensepipe_plugins.phone.relay:Relay",
        "phone.relay_client": "sensepipe_plugins.phone.relay:RelayClient",
    }
