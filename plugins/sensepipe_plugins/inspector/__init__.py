"""A web page that shows a run."""

import sensepipe


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {"inspector.page": "sensepipe_plugins.inspector.node:Inspector"}


@sensepipe.hookimpl
def sensepipe_rewrites() -> dict[str, sensepipe.Rewrite]:
    function = "sensepipe_plugins.inspector.rewrite:add_inspector"
    return {"inspect": sensepipe.Rewrite(function, order=300)}


@sensepipe.hookimpl
def sensepipe_flags() -> list[sensepipe.Flag]:
    text = "Serve a page that shows the run, on this computer alone."
    return [sensepipe.Flag("inspect", "sensepipe_plugins.inspector.rewrite:add_table", help=text)]
