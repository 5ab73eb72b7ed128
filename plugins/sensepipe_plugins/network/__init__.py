"""One pipeline on several machines, joined by Zenoh."""

import sensepipe


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {"network.link": "sensepipe_plugins.network.link:Link"}


@sensepipe.hookimpl
def sensepipe_rewrites() -> dict[str, str]:
    return {"machines": "sensepipe_plugins.network.rewrite:keep_own_share"}


@sensepipe.hookimpl
def sensepipe_commands() -> dict[str, str]:
    return {"keys": "sensepipe_plugins.network.keys:keys"}
