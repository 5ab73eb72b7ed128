"""Writes the scene of openni_standin.cpp in each format that a camera node plays."""

import json
import math
import struct
import time

import numpy as np
from PIL import Image

from support.system import linux_only

NEEDS_OPENNI = linux_only("no package registry has OpenNI2 for Windows")
FRAMES = 40  # more than librealsense lets anyone hold


def scene(units_a_metre):
    depth, color = np.full((48, 64), 2), np.full((48, 64, 3), (0, 0, 255), np.uint8)
    depth[8:24, 8:24], color[8:24, 8:24] = 1, (255, 0, 0)
    return (depth * units_a_metre).astype(np.uint16), color


def write_clip(folder):
    lens = {"fx": 64, "fy": 64, "cx": 31.5, "cy": 23.5, "scale": 0.00025, "rate": 30}
    (folder / "camera.json").write_text(json.dumps(lens))
    (folder / "color").mkdir()
    depth, color = scene(4000)
    for number in range(FRAMES):
        Image.fromarray(depth).save(folder / f"{number}.png")
        Image.fromarray(color).save(folder / f"color/{number}.png")


def write_oni(path, crop=None):
    """Uncompressed and mirrored, in tenths of a millimetre. `crop` is left, top, width, height."""

    def record(kind, fields=b"", payload=b""):
        return (
            struct.pack("<4sIIIIQ", b"NIR", kind, 1, 28 + len(fields), len(payload), 0)
            + fields
            + payload
        )

    def sized(data):
        return struct.pack("<I", len(data)) + data

    def setting(name, layout, *values):
        return record(
            3 if layout == "Q" else 6,
            sized(name + b"\0") + sized(struct.pack(f"<{layout}", *values)),
        )

    left, top, width, height = crop or (0, 0, 64, 48)
    pixels = scene(10_000)[0][:, ::-1][top : top + height, left : left + width].tobytes()
    last = FRAMES * 33_333
    records = [
        struct.pack("<4s8sQI", b"NI10", bytes([1, 0, 1, 0, 0, 0, 0, 0]), last, 1),
        record(13, sized(b"Depth\0") + struct.pack("<I4sIQQQ", 2, b"NONE", FRAMES, 0, last, 0)),
        setting(b"oniRequiredFrameSize", "Q", len(pixels)),
        setting(b"xnIsGenerating", "Q", 1),
        setting(b"xnMapOutputMode", "3I", 64, 48, 30),
        setting(b"oniPixelFormat", "Q", 101),
        setting(b"xnMirror", "Q", 1),
        setting(b"xnCropping", "I4H", bool(crop), left, top, width, height),
        setting(b"xnFOV", "2d", 2 * math.atan(1 / 2), 2 * math.atan(3 / 8)),
        record(9),
        record(8, struct.pack("<IQ", FRAMES, last)),
        *(record(10, struct.pack("<QI", n * 33_333, n), pixels) for n in range(1, FRAMES + 1)),
        record(11),
    ]
    path.write_bytes(b"".join(records))


def write_db3(path, color_format="rgb8", frames=FRAMES):
    """By librealsense's own recorder."""
    import pyrealsense2 as rs

    from support.realsense_standin import SoftwareCamera

    software = SoftwareCamera(color_format=color_format)
    recorder = rs.recorder(str(path), software.device)
    sensors = recorder.query_sensors()
    for sensor in sensors:
        sensor.open(next(mode for mode in sensor.get_stream_profiles() if mode.fps() == 30))
        sensor.start(queue=rs.frame_queue(1))
    for number in range(1, frames + 1):
        software.send(number, 5000 + number * 1000 / 30)
        time.sleep(0.02)  # the recorder drops what comes faster than it writes
    for sensor in sensors:
        sensor.stop()
        sensor.close()
