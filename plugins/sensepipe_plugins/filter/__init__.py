"""Filters of any stream."""

import sensepipe


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {"filter.impair": "sensepipe_plugins.filter.impair:Impair"}
