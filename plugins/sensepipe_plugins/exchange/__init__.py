"""Other programs, over UDP: OSC, TUIO and opentrack."""

import sensepipe


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {
        "opentrack.in": "sensepipe_plugins.exchange.opentrack:OpentrackIn",
        "opentrack.out": "sensepipe_plugins.exchange.opentrack:OpentrackOut",
        "osc.in": "sensepipe_plugins.exchange.osc_in:OscIn",
        "osc.out": "sensepipe_plugins.exchange.osc_out:OscOut",
        "tuio.out": "sensepipe_plugins.exchange.tuio:TuioOut",
    }
