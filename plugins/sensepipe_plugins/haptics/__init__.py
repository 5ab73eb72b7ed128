"""Force feedback: what a stylus's driver, and a node that asks for forces, import."""

from pathlib import Path

import sensepipe
from sensepipe_plugins.haptics._bvh import Tree
from sensepipe_plugins.haptics.device import Device, Workspace
from sensepipe_plugins.haptics.effects import Custom, Forces, Push, Spring, Vibration, Viscosity
from sensepipe_plugins.haptics.loop import StylusLoop

__all__ = [
    "INCLUDE",
    "Custom",
    "Device",
    "Forces",
    "Push",
    "Spring",
    "StylusLoop",
    "Tree",
    "Vibration",
    "Viscosity",
    "Workspace",
]

INCLUDE = Path(__file__).parent
"""The folder of `sensepipe_haptics.h`."""


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {
        "haptics.effects": "sensepipe_plugins.haptics.steady:SteadyEffects",
        "haptics.pen": "sensepipe_plugins.haptics.pen:Pen",
    }
