"""A controller's buttons, trigger and stick, and its motor."""

from pathlib import Path
from typing import Any

import openvr

from sensepipe import Rumble

MANIFEST = Path(__file__).with_name("bindings") / "actions.json"
_SET = "/actions/hands"
_BUTTONS = {
    "fire": openvr.k_EButton_SteamVR_Trigger,
    "grip": openvr.k_EButton_Grip,
    "menu": openvr.k_EButton_ApplicationMenu,
    "click": openvr.k_EButton_SteamVR_Touchpad,
    "primary": openvr.k_EButton_A,
}
"""In the order of `Controller.buttons`: each one's action, and its bit in the legacy state."""


class ActionInput:
    """Through SteamVR Input. The legacy state has one bit for both an Index's A and its grip."""

    LONGEST_PULSE = 0.1

    def __init__(self) -> None:
        self._input = api = openvr.VRInput()
        api.setActionManifestPath(str(MANIFEST))
        self._active = (openvr.VRActiveActionSet_t * 1)()
        self._active[0].ulActionSet = api.getActionSetHandle(_SET)
        self._hands = [api.getInputSourceHandle(f"/user/hand/{side}") for side in ("left", "right")]
        *self._buttons, self._trigger, self._stick = (
            api.getActionHandle(f"{_SET}/in/{name}") for name in (*_BUTTONS, "trigger", "stick")
        )
        self._rumble = api.getActionHandle(f"{_SET}/out/rumble")

    def update(self) -> None:
        self._input.updateActionState(self._active)

    def read(self, side: int, device: int) -> dict[str, Any]:
        """Those fields of a `Controller`. An action that is not bound reads as zero."""
        api, hand = self._input, self._hands[side]
        down = [api.getDigitalActionData(action, hand).bState for action in self._buttons]
        stick = api.getAnalogActionData(self._stick, hand)
        return {
            "buttons": sum(bool(is_down) << bit for bit, is_down in enumerate(down)),
            "trigger": api.getAnalogActionData(self._trigger, hand).x,
            "stick": (stick.x, stick.y),
        }

    def pulse(self, side: int, device: int, rumble: Rumble, seconds: float) -> None:
        self._input.triggerHapticVibrationAction(
            self._rumble, 0, seconds, rumble.frequency, rumble.amplitude, self._hands[side]
        )


class LegacyInput:
    """For a runtime that refuses the actions, as when it has other ones for this program."""

    LONGEST_PULSE = 0.004

    def __init__(self, system: Any) -> None:
        self._system = system

    def update(self) -> None:
        pass

    def read(self, side: int, device: int) -> dict[str, Any]:
        _, state = self._system.getControllerState(device)
        pressed, (stick, trigger, *_) = state.ulButtonPressed, state.rAxis
        down = [pressed >> theirs & 1 for theirs in _BUTTONS.values()]
        return {
            "buttons": sum(is_down << bit for bit, is_down in enumerate(down)),
            "trigger": trigger.x,
            "stick": (stick.x, stick.y),
        }

    def pulse(self, side: int, device: int, rumble: Rumble, seconds: float) -> None:
        """With one in each frame, its length is felt as its strength."""
        self._system.triggerHapticPulse(device, 0, round(3999 * rumble.amplitude))
