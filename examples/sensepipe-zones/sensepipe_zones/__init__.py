"""An example plugin: a kind of thing, its readers, a rewrite and a flag."""

from pathlib import Path

import sensepipe


@sensepipe.hookimpl
def sensepipe_things() -> dict[str, str]:
    return {"zone": "sensepipe_zones.things:Zone"}


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {
        "zones.monitor": "sensepipe_zones.nodes:Monitor",
        "zones.outlines": "sensepipe_zones.nodes:Outlines",
    }


@sensepipe.hookimpl
def sensepipe_rewrites() -> dict[str, sensepipe.Rewrite]:
    # After the rewrites that keep the default order, so as to read the scenes that they add.
    return {"zones": sensepipe.Rewrite("sensepipe_zones.rewrites:add_monitor", order=10)}


@sensepipe.hookimpl
def sensepipe_flags() -> list[sensepipe.Flag]:
    function = "sensepipe_zones.rewrites:add_outlines"
    return [sensepipe.Flag("show_zones", function, help="Draw the outline of each zone.")]


@sensepipe.hookimpl
def sensepipe_pipelines() -> list[Path]:
    return [Path(__file__).with_name("gallery.toml")]
