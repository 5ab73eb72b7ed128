"""Experiments: trials, their order, their results, and pilots."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import sensepipe

if TYPE_CHECKING:
    from sensepipe_plugins.study.asked import Asked
    from sensepipe_plugins.study.design import Block
    from sensepipe_plugins.study.messages import TrialSpan
    from sensepipe_plugins.study.node import Study
    from sensepipe_plugins.study.schedule import Trial
    from sensepipe_plugins.study.staircases import Staircase

__all__ = ["Asked", "Block", "Staircase", "Study", "Trial", "TrialSpan"]
_MODULES = {
    "Asked": "asked",
    "Block": "design",
    "Staircase": "staircases",
    "Study": "node",
    "Trial": "schedule",
    "TrialSpan": "messages",
}


def __getattr__(name: str) -> Any:
    """Every command imports this module, and few need the rest."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


@sensepipe.hookimpl
def sensepipe_classes() -> dict[str, str]:
    return {"Study": "sensepipe_plugins.study.node:Study"}


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {"study.silence": "sensepipe_plugins.study.wiring:Silence"}


@sensepipe.hookimpl
def sensepipe_rewrites() -> dict[str, sensepipe.Rewrite]:
    function = "sensepipe_plugins.study.rewrite:arrange_sitting"
    return {"sitting": sensepipe.Rewrite(function, order=150)}


@sensepipe.hookimpl
def sensepipe_flags() -> list[sensepipe.Flag]:
    text = "Run a study by itself, in virtual time, with a scripted participant."
    function = "sensepipe_plugins.study.wiring:set_pilot"
    return [sensepipe.Flag("pilot", function, help=text, virtual=True)]
