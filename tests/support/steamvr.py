"""Works the stand-in for SteamVR."""

import json
from pathlib import Path

import numpy as np

from support.standins import Panel, build
from support.system import IS_WINDOWS

SIZE = (240, 200)
TANGENTS = [(-1.4, 1.0, -0.7, 1.2), (-0.9, 1.5, -1.1, 0.8)]
_POSE = [("matrix", "f4", (3, 4)), ("velocity", "3f4"), ("spin", "3f4"), ("result", "i4")]
_POSE += [("valid", "?"), ("there", "?"), ("padding", "u2")]
_STATE = [("packet", "u4"), ("down", "u8"), ("touched", "u8"), ("axes", "10f4")]
_STATE = np.dtype(_STATE, align=IS_WINDOWS)  # as openvr.h packs it
_PULSE = [("action", "u4"), ("source", "u4"), ("seconds", "f4"), ("hz", "f4"), ("amplitude", "f4")]
_COUNTS = "init_error wait_error quit acknowledged running space frames misuses"
_FIELDS = [
    *((name, "i4") for name in _COUNTS.split()),
    ("tangents", "f4", (2, 4)),
    ("eyes", "f4", (2, 3, 4)),
    ("poses", _POSE, 5),
    ("hands", "2u4"),
    ("states", _STATE, 5),
    ("manifest_error", "i4"),
    ("manifest", "S1024"),
    ("names", "S64", 16),
    ("actions", "f4", (2, 16, 2)),
    ("format", "i4"),
    ("color_space", "i4"),
    ("since_vsync", "f4"),
    ("pulse_count", "i4"),
    ("pulses", _PULSE, 256),
    ("pictures", "u1", (2, SIZE[1], SIZE[0], 4)),
]
# As SteamVR's own legacy bindings have them, on an Index and a Vive.
_LEGACY_BITS = {"trigger": 33, "grip": 2, "a": 2, "b": 1, "application_menu": 1}
_LEGACY_BITS |= {"thumbstick": 32, "trackpad": 32}
_KINDS = {"click": "boolean", "pull": "vector1", "position": "vector2"}


def build_runtime(folder):
    if IS_WINDOWS:
        build("openvr_standin.c", folder / "bin/vrclient_x64.dll", "-lopengl32")
    else:
        build("openvr_standin.c", folder / "bin/linux64/vrclient.so", "-l:libGL.so.1")
    return folder


class SteamVR(Panel):
    def __init__(self, runtime, folder):
        super().__init__(folder / "panel", _FIELDS)
        self.environment = {
            "VR_OVERRIDE": str(runtime),
            "VR_STANDIN": str(folder / "panel"),
            **dict.fromkeys(["VR_CONFIG_PATH", "VR_LOG_PATH"], str(folder)),
        }
        eyes = [np.c_[np.eye(3), (x, 0, 0)] for x in (-0.032, 0.032)]
        self.set(tangents=TANGENTS, eyes=eyes, hands=2**32 - 1)
        self.place(0, (0, 1.6, 0))

    def place(self, device, position, turn=None, velocity=0, spin=0, valid=True, there=True):
        matrix = np.c_[np.eye(3) if turn is None else turn.as_matrix(), position]
        self._struct["poses"][0, device] = (matrix, velocity, spin, 200, valid, there, 0)

    def hold(self, side, controller_type, clicks=(), pull=0, **positions):
        """Work a controller's own inputs, which reach the program through its bindings."""
        hand = ("left", "right").index(side)
        down = sum({1 << _LEGACY_BITS.get(click, 63) for click in clicks})
        axes = [*next(iter(positions.values()), (0, 0)), pull, *[0] * 7]
        self._struct["states"][0, self.hands[hand]] = (1, down, 0, axes)
        values = {(click, "click"): (1, 0) for click in clicks} | {("trigger", "pull"): (pull, 0)}
        values |= {(name, "position"): position for name, position in positions.items()}
        self._struct["actions"][0, hand] = 0
        for path, part, action in self._bindings(controller_type):
            name = path.removeprefix(f"/user/hand/{side}/input/")
            if (name, part) in values:
                handle = list(self.names).index(action.encode())
                self._struct["actions"][0, hand, handle] = values[name, part]

    def felt(self, side, controller_type):
        """The seconds, frequency and amplitude of each pulse that is bound to that hand's motor."""
        hand, pulses = f"/user/hand/{side}", self.pulses[: self.pulse_count].tolist()
        if not self._struct["manifest"][0]:
            device = self.hands[("left", "right").index(side)]
            return [pulse for _, source, *pulse in pulses if source == device]
        kinds, groups = self._read_manifest(controller_type)
        outputs = {
            binding["output"]
            for group in groups
            for binding in group["haptics"]
            if binding["path"] == f"{hand}/output/haptic"
            if kinds[binding["output"]] == "vibration"
        }
        names = [name.decode() for name in self.names]
        return [p for a, s, *p in pulses if names[a] in outputs and names[s] in ("", hand)]

    def _read_manifest(self, controller_type):
        manifest = self._struct["manifest"][0].decode()
        declared = json.loads(Path(manifest).read_bytes())
        kinds = {action["name"]: action["type"] for action in declared["actions"]}
        files = {one["controller_type"]: one["binding_url"] for one in declared["default_bindings"]}
        bound = json.loads(Path(manifest).with_name(files[controller_type]).read_bytes())
        assert bound["controller_type"] == controller_type
        return kinds, [bound["bindings"][group["name"]] for group in declared["action_sets"]]

    def _bindings(self, controller_type):
        if not self._struct["manifest"][0]:
            return
        kinds, groups = self._read_manifest(controller_type)
        for group in groups:
            for source in group["sources"]:
                for part, binding in source["inputs"].items():
                    assert kinds[binding["output"]] == _KINDS[part]
                    yield source["path"], part, binding["output"]

    def seen(self):
        """Each eye's picture, from the top."""
        return self.pictures[:, ::-1, :, :3].astype(int)
