"""Controllers, through OpenXR's actions."""

from contextlib import suppress
from typing import Any

import xr

from sensepipe import Controller, Rumble
from sensepipe_plugins.openxr.spaces import locate

SIDES = ("left", "right")
BUTTONS = ("fire", "grip", "menu", "click", "primary")
"""In the order of `Controller.buttons`."""
_KINDS = {
    "aim": xr.ActionType.POSE_INPUT,
    "trigger": xr.ActionType.FLOAT_INPUT,
    "stick": xr.ActionType.VECTOR2F_INPUT,
    **dict.fromkeys(BUTTONS, xr.ActionType.BOOLEAN_INPUT),
    "rumble": xr.ActionType.VIBRATION_OUTPUT,
}
_COMMON = {"aim": "aim/pose", "fire": "trigger/value", "trigger": "trigger/value"}
_STICK = {"stick": "thumbstick", "click": "thumbstick/click"}
_WAND = {
    "stick": "trackpad",
    "click": "trackpad/click",
    "grip": "squeeze/click",
    "menu": "menu/click",
}
# For each kind of controller, each action's input: one for both hands, or the left's and right's.
_PROFILES: dict[str, dict[str, str | tuple[str, str]]] = {
    "khr/simple_controller": {
        "aim": "aim/pose",
        "fire": "select/click",
        "trigger": "select/click",
        "menu": "menu/click",
    },
    "htc/vive_controller": {**_COMMON, **_WAND},
    "microsoft/motion_controller": {**_COMMON, **_WAND, **_STICK},
    "oculus/touch_controller": {
        **_COMMON,
        **_STICK,
        "grip": "squeeze/value",
        "menu": ("y/click", "b/click"),
        "primary": ("x/click", "a/click"),
    },
    "valve/index_controller": {
        **_COMMON,
        **_STICK,
        "grip": "squeeze/value",
        "menu": "b/click",
        "primary": "a/click",
    },
}


class Controllers:
    """The left and right controllers, bound for each interaction profile above."""

    def __init__(self, instance: Any, session: Any, action_set: Any) -> None:
        """`action_set` is an empty action set."""
        self._session = session
        paths = [xr.string_to_path(instance, f"/user/hand/{side}") for side in SIDES]
        actions = {
            name: xr.create_action(
                action_set,
                xr.ActionCreateInfo(name, kind, subaction_paths=paths, localized_action_name=name),
            )
            for name, kind in _KINDS.items()
        }
        for profile, inputs in _PROFILES.items():
            bound = [(actions[name], "input", way) for name, way in inputs.items()]
            _suggest_bindings(instance, profile, [*bound, (actions["rumble"], "output", "haptic")])
        xr.attach_session_action_sets(
            session, xr.SessionActionSetsAttachInfo(action_sets=[action_set])
        )
        self._active = xr.ActionsSyncInfo(active_action_sets=[xr.ActiveActionSet(action_set)])
        self._spaces = [
            xr.create_action_space(session, xr.ActionSpaceCreateInfo(actions["aim"], path))
            for path in paths
        ]
        self._state_queries = [
            {name: xr.ActionStateGetInfo(action, path) for name, action in actions.items()}
            for path in paths
        ]
        self._motors = {
            side: xr.HapticActionInfo(actions["rumble"], path)
            for side, path in zip(SIDES, paths, strict=True)
        }

    def vibrate(self, rumble: Rumble) -> None:
        motor = self._motors[rumble.side]
        with suppress(xr.SessionNotFocused):
            if rumble.amplitude:
                nanoseconds = round(1e9 * rumble.seconds)
                vibration = xr.HapticVibration(nanoseconds, rumble.frequency, rumble.amplitude)
                xr.apply_haptic_feedback(self._session, motor, vibration)
            else:
                xr.stop_haptic_feedback(self._session, motor)

    def read(
        self, base: Any, when: int, time: float
    ) -> tuple[Controller | None, Controller | None]:
        """`when` and `time` are one moment, on the runtime's clock and on ours."""
        with suppress(xr.SessionNotFocused):
            xr.sync_actions(self._session, self._active)
            return self._hand(0, base, when, time), self._hand(1, base, when, time)
        return None, None

    def _hand(self, side: int, base: Any, when: int, time: float) -> Controller | None:
        if not (pose := locate(self._spaces[side], base, when)):
            return None
        session, queries = self._session, self._state_queries[side]
        down = [
            xr.get_action_state_boolean(session, queries[name]).current_state for name in BUTTONS
        ]
        stick = xr.get_action_state_vector2f(session, queries["stick"]).current_state
        return Controller(
            time=time,
            **pose,
            buttons=sum(bool(is_down) << bit for bit, is_down in enumerate(down)),
            trigger=xr.get_action_state_float(session, queries["trigger"]).current_state,
            stick=(stick.x, stick.y),
        )


def _suggest_bindings(
    instance: Any, profile: str, bound: list[tuple[Any, str, str | tuple[str, str]]]
) -> None:
    bindings = [
        xr.ActionSuggestedBinding(
            action, xr.string_to_path(instance, f"/user/hand/{side}/{direction}/{way}")
        )
        for action, direction, ways in bound
        for side, way in zip(SIDES, (ways, ways) if isinstance(ways, str) else ways, strict=True)
    ]
    path = xr.string_to_path(instance, f"/interaction_profiles/{profile}")
    xr.suggest_interaction_profile_bindings(
        instance, xr.InteractionProfileSuggestedBinding(path, suggested_bindings=bindings)
    )
