"""A software device in the real librealsense, seeing the scene of openni_standin.cpp.

`Plugged` is `realsense.camera` with it attached while the file $STANDIN_PLUG exists. If that file
is not empty, the SDK fails as it does without permission.
"""

import io
import os
import threading
import time
from pathlib import Path

import numpy as np
import pyrealsense2 as rs
from PIL import Image

from sensepipe_plugins.realsense.camera import RealSenseCamera

DEPTH_UNIT = 0.0001
COLOR_SHIFT = 0.05
"""How far to the right of the depth camera, as it sees things, the colour camera is."""
MODES = [(64, 48, 30), (32, 24, 60)]
BYTES_A_PIXEL = {"z16": 2, "rgb8": 3, "bgr8": 3, "rgba8": 4, "bgra8": 4, "yuyv": 2, "uyvy": 2}
BYTES_A_PIXEL |= {"y8": 1, "y16": 2, "raw16": 2, "mjpeg": 1, "nv12": 1, "m420": 1}


def encoded(rgb, name):
    """A picture's bytes in one of the SDK's formats. YUV is BT.601, in its limited range."""
    weights = [[65.481, 128.553, 24.966], [-37.797, -74.203, 112], [112, -93.786, -18.214]]
    yuv = (rgb / 255 @ np.transpose(weights) + (16, 128, 128)).round().astype(np.uint8)
    y, uv = yuv[..., 0], yuv[:, ::2, 1:].reshape(len(rgb), -1)
    Image.fromarray(rgb).save(jpeg := io.BytesIO(), "JPEG", quality=95, subsampling=0)
    pixels = {
        "rgb8": rgb,
        "bgr8": rgb[..., ::-1],
        "rgba8": np.dstack([rgb, y]),
        "bgra8": np.dstack([rgb[..., ::-1], y]),
        "yuyv": np.dstack([y, uv]),
        "uyvy": np.dstack([uv, y]),
        "nv12": np.vstack([y, uv[::2]]),
        "m420": np.hstack([y[::2], y[1::2], uv[::2]]),
        "mjpeg": np.frombuffer(jpeg.getvalue().ljust(y.size, b"\0"), np.uint8),
        "y8": y,
        "y16": y.astype("<u2") << 8,
        "raw16": y.astype("<u2"),
    }[name]
    return np.frombuffer(pixels.tobytes(), np.uint8)


def add_stream(sensor, name, uid, width, height, rate):
    kind = rs.stream.depth if name == "z16" else rs.stream.color
    stream, lens = rs.video_stream(), rs.intrinsics()
    lens.width, lens.height, lens.fx, lens.fy = width, height, width, width
    lens.ppx, lens.ppy = (width - 1) / 2, (height - 1) / 2
    stream.type, stream.uid, stream.intrinsics = kind, uid, lens
    stream.width, stream.height, stream.fps = width, height, rate
    stream.fmt, stream.bpp = getattr(rs.format, name), BYTES_A_PIXEL[name]
    return sensor.add_video_stream(stream)


class SoftwareCamera:
    """With `one_sensor`, it is built as a D405 is."""

    def __init__(self, one_sensor=False, color_format="rgb8", fastest_color=60):
        self.device = rs.software_device()
        self.device.register_info(rs.camera_info.serial_number, "001234")
        self._sensors = [
            self.device.add_sensor(name) for name in ["Depth", "Color"][: 2 - one_sensor]
        ]
        self._sensors[0].add_read_only_option(rs.option.depth_units, DEPTH_UNIT)
        shift = rs.extrinsics()
        shift.rotation, shift.translation = [1, 0, 0, 0, 1, 0, 0, 0, 1], [-COLOR_SHIFT, 0, 0]
        self._profiles = []
        for number, mode in enumerate(MODES):
            depth = add_stream(self._sensors[0], "z16", 2 * number, *mode)
            if mode[2] <= fastest_color:
                color = add_stream(self._sensors[-1], color_format, 2 * number + 1, *mode)
            depth.register_extrinsics_to(color, shift)
            self._profiles += [depth, color]

    def send(self, number, milliseconds):
        for sensor in self._sensors[::-1]:
            for active in sensor.get_active_streams():
                profile = active.as_video_stream_profile()
                shift = COLOR_SHIFT if profile.stream_type() == rs.stream.color else 0
                width, height = profile.width(), profile.height()
                down, right = (np.indices((height, width)) + 0.5) / width
                x, y = 0.5 - right - shift, 0.375 - down
                patch = (x > 0.125) & (x < 0.375) & (y > 0) & (y < 0.25)
                frame = rs.software_video_frame()
                if shift:
                    rgb = np.where(patch[..., None], (255, 0, 0), (0, 0, 255)).astype(np.uint8)
                    pixels = encoded(rgb, profile.format().name)
                else:
                    frame.depth_units = DEPTH_UNIT
                    pixels = np.where(patch, 10_000, 20_000).astype(np.uint16)
                frame.bpp = BYTES_A_PIXEL[profile.format().name]
                frame.stride, frame.profile = pixels.nbytes // height, profile
                frame.pixels = pixels
                frame.frame_number, frame.timestamp = number, milliseconds
                frame.domain = rs.timestamp_domain.hardware_clock
                sensor.on_video_frame(frame)


class Plugged(RealSenseCamera):
    one_sensor: bool = False
    color_format: str = "rgb8"
    fastest_color: int = 60

    def open_camera(self):
        if not hasattr(self, "_software"):
            self._software = SoftwareCamera(self.one_sensor, self.color_format, self.fastest_color)
            rs.context = lambda: self  # a real one does not list software devices
            threading.Thread(target=self._stream_for_ever, daemon=True).start()
        return super().open_camera()

    def query_devices(self):
        plug = Path(os.environ["STANDIN_PLUG"])
        if plug.exists() and plug.read_text():
            raise RuntimeError("failed to set power state")
        return [self._software.device] if plug.exists() else []

    def _stream_for_ever(self):
        number = 0
        while True:
            time.sleep(1 / 30)
            number += 1
            if Path(os.environ["STANDIN_PLUG"]).exists():
                for _ in range(2):  # the same frame may come twice
                    self._software.send(
                        number, time.monotonic() * 1000 % 700
                    )  # and its clock wraps
