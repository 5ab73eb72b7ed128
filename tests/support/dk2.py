"""An Oculus DK2 below the real OpenHMD: it sends a gyro's and an accelerometer's samples."""

import struct

import numpy as np
from scipy.spatial.transform import Rotation


class DK2:
    def __init__(self, file):
        self.file = file
        self.orientation = Rotation.identity()
        self._samples = 0

    def plug_in(self):
        self.file.write_bytes(b"")

    def unplug(self):
        self.file.unlink()

    def turn(self, gyro, milliseconds=1, bias=(0, 0, 0)):
        """About its own axes: x to the wearer's right, y up, z backward."""
        step, reports = Rotation.from_rotvec(np.divide(gyro, 1000)), []
        for _ in range(milliseconds):
            self.orientation *= step
            self._samples += 1
            gravity = self.orientation.apply([0, 9.81, 0], inverse=True)
            head = struct.pack("<BHBHHI", 11, 0, 1, 0, 0, 1000 * self._samples)
            reports.append((head + _packed(gravity) + _packed(np.add(gyro, bias))).ljust(64, b"\0"))
        with self.file.open("ab") as file:
            file.write(b"".join(reports))


def _packed(values):
    x, y, z = (round(value * 1e4) & 0x1FFFFF for value in values)
    return (x << 43 | y << 22 | z << 1).to_bytes(8, "big")
