"""An example plugin: one node type, and one pipeline that uses it."""

from pathlib import Path

import sensepipe


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {"wobble.head": "sensepipe_wobble.head:Head"}


@sensepipe.hookimpl
def sensepipe_pipelines() -> list[Path]:
    return [Path(__file__).with_name("wobble.toml")]
