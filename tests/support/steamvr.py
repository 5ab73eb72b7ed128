"""Works the stand-in for SteamVR."""

import numpy as np

from support.standins import Panel, build

SIZE = (240, 200)
TANGENTS = [(-1.4, 1.0, -0.7, 1.2), (-0.9, 1.5, -1.1, 0.8)]
_POSE = [("matrix", "f4", (3, 4)), ("velocity", "3f4"), ("spin", "3f4"), ("result", "i4")]
_POSE += [("valid", "?"), ("there", "?"), ("padding", "u2")]
_STATE = [("packet", "u4"), ("down", "u8"), ("touched", "u8"), ("axes", "10f4")]
_COUNTS = "init_error wait_error quit acknowledged running space frames misuses"
_FIELDS = [
    *((name, "i4") for name in _COUNTS.split()),
    ("tangents", "f4", (2, 4)),
    ("eyes", "f4", (2, 3, 4)),
    ("poses", _POSE, 5),
    ("hands", "2u4"),
    ("states", _STATE, 5),
    ("format", "i4"),
    ("color_space", "i4"),
    ("pictures", "u1", (2, SIZE[1], SIZE[0], 4)),
]


def build_runtime(folder):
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

    def press(self, device, buttons, stick, trigger):
        down = sum(1 << button for button in buttons)
        self._struct["states"][0, device] = (1, down, 0, [*stick, trigger, *[0] * 7])

    def seen(self):
        """Each eye's picture, from the top."""
        return self.pictures[:, ::-1, :, :3].astype(int)
