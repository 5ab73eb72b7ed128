"""One pipeline on several machines, joined by Zenoh."""

import sensepipe


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {"network.link": "sensepipe_plugins.network.link:NetworkLink"}


@sensepipe.hookimpl
def sensepipe_rewrites() -> dict[str, sensepipe.Rewrite]:
    keys = {"machine": "The computer that it runs on, from the machines table."}
    function = "sensepipe_plugins.network.rewrite:partition"
    return {"machines": sensepipe.Rewrite(function, order=100, node_keys=keys)}


@sensepipe.hookimpl
def sensepipe_flags() -> list[sensepipe.Flag]:
    text = "Run only this computer's nodes, by its name in the machines table."
    function = "sensepipe_plugins.network.rewrite:check_machine"
    return [sensepipe.Flag("machine", function, type=str, live_only=True, help=text)]


@sensepipe.hookimpl
def sensepipe_commands() -> dict[str, str]:
    return {"keys": "sensepipe_plugins.network.keys:keys"}
