"""Works out what kind of device a node is, from its ports, and wires a guide to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sensepipe import (
    BadPipeline,
    Controller,
    DepthFrame,
    Pose,
    Problem,
    SensepipeError,
    Stylus,
    suggest,
)
from sensepipe.tools import Graph, Origins, check, survey
from sensepipe_plugins.haptics import StylusLoop
from sensepipe_plugins.render import SceneRenderer
from sensepipe_plugins.workbench.hardware_check.profiles import (
    CAMERA,
    HEADSET,
    STYLUS,
    TRACKER,
    Profile,
)

DEVICE, GUIDE = "device", "guide"
_NOT_SETTINGS = ("type", "fallback", "restart", "group", "in")
_CHECKED = (Stylus, DepthFrame, Pose)


@dataclass(frozen=True)
class DeviceUnderTest:
    """A node type with its settings, and the output that is checked."""

    node_type: str
    settings: Sequence[str]
    cls: type
    profile: Profile
    output: str
    controllers: list[str]

    @property
    def is_simulated(self) -> bool:
        return self.cls.__module__.startswith("sensepipe_plugins.sim.")

    @property
    def takes_forces(self) -> bool:
        return issubclass(self.cls, StylusLoop)

    def graph(self, results: Path, *, buttons: bool, with_force: bool) -> Graph:
        """Without force, nothing at all is wired to a stylus."""
        graph = _alone(self.node_type, self.settings)
        inputs: dict[str, Any] = {"readings": self.output}
        table = {"file": str(results), "buttons": buttons, "is_simulated": self.is_simulated}
        if with_force:
            guide = "ForceGuide"
            graph.nodes[DEVICE]["in"] = {"forces": f"{GUIDE}.forces"}
        elif self.profile in (STYLUS, CAMERA):
            guide = "StylusGuide" if self.profile is STYLUS else "CameraGuide"
        else:
            guide = "TrackerGuide"
            table["is_headset"] = self.profile is HEADSET
            if self.controllers:
                inputs["controllers"] = self.controllers
            if issubclass(self.cls, SceneRenderer):
                graph.nodes[DEVICE]["in"] = {"scene": f"{GUIDE}.scene"}
        graph.nodes[GUIDE] = {"type": f"{__package__}.guides:{guide}", "in": inputs, **table}
        return graph


def identify(node_type: str, settings: Sequence[str], output: str | None) -> DeviceUnderTest:
    """Raises SensepipeError for a type, a setting or an output that will not do."""
    check(_alone(node_type, settings))
    node = survey(_alone(node_type, settings))[DEVICE]
    messages = {name: o.message for name, o in node.outputs.items()}
    fitting = [name for kind in _CHECKED for name in messages if issubclass(messages[name], kind)]
    if not fitting:
        raise SensepipeError(
            f"{node_type} gives no DepthFrame, Stylus or Pose, so there is no check for it."
        )
    controllers = [name for name in fitting if issubclass(messages[name], Controller)]
    chosen = f"{DEVICE}.{output}" if output else min(fitting, key=controllers.__contains__)
    if chosen not in fitting:
        hint = suggest(output or "", [name.partition(".")[2] for name in fitting])
        raise SensepipeError(f'{node_type} has no output "{output}" to check. {hint}')
    if issubclass(messages[chosen], Stylus | DepthFrame):
        profile = STYLUS if issubclass(messages[chosen], Stylus) else CAMERA
    elif chosen in controllers:
        profile, controllers = TRACKER, [chosen]
    else:
        profile = HEADSET if node.kind == "Renderer" else TRACKER
    return DeviceUnderTest(node_type, settings, node.cls, profile, chosen, controllers)


def _alone(node_type: str, settings: Sequence[str]) -> Graph:
    """A pipeline of the device, with no fallback."""
    here = str(Path.cwd())
    graph = Graph(node_type, {"nodes": {DEVICE: {"type": node_type}}}, Origins(here, here))
    for setting in settings:
        if "=" not in setting:
            raise BadPipeline(node_type, [Problem(f"--set {setting}", "write this as key=value.")])
        graph.set([f"{DEVICE}.{setting.removeprefix(DEVICE + '.')}"])
        table = graph.nodes[DEVICE]
        if {key: table[key] for key in _NOT_SETTINGS if key in table} != {"type": node_type}:
            text = "a check runs the device alone, so give only its own settings."
            raise BadPipeline(node_type, [Problem(f"--set {setting}", text)])
    return graph
