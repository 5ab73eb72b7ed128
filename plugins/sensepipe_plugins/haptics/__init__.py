"""Force feedback: what a stylus's driver, and a node that asks for forces, import."""

from pathlib import Path

import sensepipe
from sensepipe_plugins.haptics._bvh import Tree
from sensepipe_plugins.haptics.boundaries import Plane, Sphere
from sensepipe_plugins.haptics.coupling import Coupling, Couplings, Motion, Motions
from sensepipe_plugins.haptics.device import Device, Workspace
from sensepipe_plugins.haptics.effects import (
    Channel,
    Custom,
    Field,
    Forces,
    Push,
    Spring,
    Vibration,
    Viscosity,
)
from sensepipe_plugins.haptics.loop import StylusLoop
from sensepipe_plugins.haptics.matrices import curl_matrix
from sensepipe_plugins.haptics.rendering import unrenderable_fields

__all__ = [
    "INCLUDE",
    "Channel",
    "Coupling",
    "Couplings",
    "Custom",
    "Device",
    "Field",
    "Forces",
    "Motion",
    "Motions",
    "Plane",
    "Push",
    "Sphere",
    "Spring",
    "StylusLoop",
    "Tree",
    "Vibration",
    "Viscosity",
    "Workspace",
    "curl_matrix",
    "unrenderable_fields",
]

INCLUDE = Path(__file__).parent
"""The folder of `sensepipe_haptics.h`."""


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {
        "haptics.effects": "sensepipe_plugins.haptics.steady:SteadyEffects",
        "haptics.pen": "sensepipe_plugins.haptics.pen:Pen",
    }
