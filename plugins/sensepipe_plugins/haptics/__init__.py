"""Force feedback: what a stylus's driver, and a node that asks for forces, import."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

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
from sensepipe_plugins.haptics.matrices import curl_matrix

if TYPE_CHECKING:
    from sensepipe_plugins.haptics.loop import StylusLoop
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

_MODULES = {"StylusLoop": "loop", "unrenderable_fields": "rendering"}


def __getattr__(name: str) -> Any:
    """Every command imports this module, and only a driver needs the loop."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {
        "haptics.effects": "sensepipe_plugins.haptics.steady:SteadyEffects",
        "haptics.pen": "sensepipe_plugins.haptics.pen:Pen",
    }
