"""A web page that shows a run."""

import sensepipe


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {"inspector.page": "sensepipe_plugins.inspector.node:Inspector"}


@sensepipe.hookimpl
def sensepipe_rewrites() -> dict[str, str]:
    return {"inspect": "sensepipe_plugins.inspector.rewrite:add_inspector"}
