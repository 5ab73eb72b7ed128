"""The pipelines that ship with sensepipe."""

from pathlib import Path

import sensepipe


@sensepipe.hookimpl
def sensepipe_pipelines() -> list[Path]:
    return sorted(Path(__file__).parent.glob("*.toml"))
