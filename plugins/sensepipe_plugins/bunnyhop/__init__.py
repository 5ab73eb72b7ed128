"""Bunnyhop: jump to hop, tilt a phone to turn, and gather the carrots."""

import sensepipe


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {
        "bunnyhop.chart": "sensepipe_plugins.bunnyhop.minimap:Minimap",
        "bunnyhop.game": "sensepipe_plugins.bunnyhop.game:Bunnyhop",
        "bunnyhop.sounds": "sensepipe_plugins.bunnyhop.sounds:GameSounds",
        "bunnyhop.stage": "sensepipe_plugins.bunnyhop.game_view:GameView",
    }
