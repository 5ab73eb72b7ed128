"""Plugs in the cameras of v4l2_standin.c."""

import shutil

import numpy as np

from support.standins import Panel

MODE = np.dtype([("format", "S4"), ("width", "u4"), ("height", "u4"), ("rate", "u4")])
SWITCHES = "is_metadata is_forbidden is_stalled damages_every slowed_by streams_begun delay_us"
FIELDS = np.dtype(
    [("card", "S32"), ("modes", MODE, 8), ("chosen", MODE)]
    + [(name, "u4") for name in [*SWITCHES.split(), "picture_bytes"]]
    + [("picture", "u1", (1 << 20) - 4096)]
)
LAPTOP_MODES = [
    ("MJPG", 1280, 720, 30),
    ("MJPG", 640, 480, 30),
    ("YUYV", 1280, 720, 10),
    ("YUYV", 640, 480, 30),
    ("YUYV", 640, 480, 15),
    ("YUYV", 320, 240, 120),
]


def yuyv(rgb):
    """As BT.601 has it, in its limited range."""
    weights = [(65.481, 128.553, 24.966), (-37.797, -74.203, 112), (112, -93.786, -18.214)]
    y, u, v = np.moveaxis(rgb / 255 @ np.transpose(weights) + (16, 128, 128), -1, 0)
    packed = np.dstack([y[:, ::2], u[:, ::2], y[:, 1::2], v[:, ::2]])
    return packed.round().astype(np.uint8).tobytes()


class Camera(Panel):
    """/dev/videoN, and the metadata device that follows it."""

    def __init__(self, root, number, name="Integrated Camera", modes=LAPTOP_MODES, **switches):
        self.file = root / f"dev/video{number}"
        self.file.parent.mkdir(exist_ok=True)
        self._root, self._numbers = root, (number, number + 1)
        for index, own in enumerate(self._numbers):
            panel = Panel(root / f"dev/video{own}", FIELDS)
            padded = np.array([*modes, *[("", 0, 0, 0)] * (8 - len(modes))], MODE)
            panel.set(card=name.encode(), modes=padded, is_metadata=index, **switches)
            (folder := root / f"sys/class/video4linux/video{own}").mkdir(parents=True)
            (folder / "name").write_text(f"{name}\n", "utf-8")
            (folder / "index").write_text(f"{index}\n", "utf-8")
        super().__init__(self.file, FIELDS)
        self.show(bytes([128]) * 640 * 480 * 2)

    def show(self, data):
        self._struct["picture"][0, : len(data)] = np.frombuffer(data, np.uint8)
        self.set(picture_bytes=len(data))

    def unplug(self):
        for number in self._numbers:
            (self._root / f"dev/video{number}").unlink()
            shutil.rmtree(self._root / f"sys/class/video4linux/video{number}")
