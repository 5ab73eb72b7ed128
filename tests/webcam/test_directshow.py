"""FFmpeg's lists of DirectShow devices and modes, as libavdevice/dshow.c prints them."""

import pytest

from sensepipe import platform
from sensepipe_plugins.webcam.choosing import choose_mode
from support.system import IS_WINDOWS, windows_only

if IS_WINDOWS:
    from sensepipe.platform.windows.webcams import devices_in, modes_in

pytestmark = [pytest.mark.wine, windows_only("DirectShow is Windows' own")]

DEVICES = r"""
"Lab Camera (left)" (video)
  Alternative name "@device_pnp_\\?\usb#vid_0001&pid_0002&mi_00#7&1&0&0000#{65e8773d}\global"
"Lab IR Camera" (video)
  Alternative name "@device_pnp_\\?\usb#vid_0001&pid_0002&mi_02#7&1&0&0002#{65e8773d}\global"
"Shut Off" (none)
  Alternative name "@device_pnp_\\?\usb#vid_0003&pid_0004&mi_00#7&2&0&0000#{65e8773d}\global"
"Idle Virtual Camera" (none)
  Alternative name "@device_sw_{860BB310}\{A3FCE0F5}"
"Microphone (Lab Camera)" (audio)
  Alternative name "@device_cm_{33D9A762}\wave_{4030643A}"
"""
MODES = """
 Pin "Capture" (alternative pin name "0")
  pixel_format=yuyv422  min s=640x480 fps=5 max s=640x480 fps=30
  pixel_format=yuyv422  min s=640x480 fps=5 max s=640x480 fps=30 (tv, bt470bg/bt709/unknown, left)
  pixel_format=yuyv422  min s=1280x720 fps=7.5 max s=1280x720 fps=7.5
  vcodec=mjpeg  min s=1280x720 fps=5 max s=1280x720 fps=60.0002
  unknown compression type 0x20363159  min s=320x240 fps=30 max s=320x240 fps=30
"""


def test_cameras_are_told_from_microphones_and_infrared_sensors():
    found = [(device.name, device.is_color) for device in devices_in(DEVICES)]
    assert found == [("Lab Camera (left)", True), ("Lab IR Camera", False), ("Shut Off", True)]
    assert all(device.address.startswith("@device") for device in platform.webcams())


def test_a_mode_is_found_within_a_range_of_rates():
    modes = modes_in(MODES)
    assert choose_mode("it", modes, None, None) == (640, 480, 30, "yuyv422")
    assert choose_mode("it", modes, (1280, 720), None) == (1280, 720, 30, "mjpeg")
    assert choose_mode("it", modes, None, 60) == (1280, 720, 60.0002, "mjpeg")
