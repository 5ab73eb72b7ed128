"""What the owner of a camera is told, when it is plugged in and cannot be used."""

import subprocess

import pytest

from sensepipe import DeviceError, NoDevice
from sensepipe.testing import Rig
from sensepipe_plugins.workbench import checks
from support.system import IS_WINDOWS, linux_only
from support.usb import plug_in

CURE = "Device Manager" if IS_WINDOWS else "udev"


@pytest.mark.parametrize(
    ("usb_id", "kind"),
    [
        ("045e:02bf", "Kinect"),
        ("045e:02d8", "Kinect 2"),
        ("8086:0b07", "RealSense"),
        ("8086:1155", "RealSense"),
        ("38e5:0c01", "RealSense"),
    ],
)
def test_the_doctor_knows_each_camera(tmp_path, monkeypatch, usb_id, kind):
    controller_receiver = "045e:02a1"
    plug_in(monkeypatch, tmp_path, usb_id, controller_receiver, permitted=False)
    with pytest.raises(DeviceError, match=rf"you may not open the {kind}\. .*{CURE}"):
        checks.usb()
    plug_in(monkeypatch, tmp_path, usb_id)
    assert checks.usb() == f"you may open: {kind}"


@linux_only("Windows has no udev")
def test_the_doctors_one_command_writes_a_rule_for_every_camera(tmp_path, monkeypatch):
    plug_in(monkeypatch, tmp_path, "045e:02c4", "38e5:0c01", permitted=False)
    with pytest.raises(DeviceError) as raised:
        checks.usb()
    command, _, saving = str(raised.value).partition("again: ")[2].partition(" | ")
    assert saving.startswith("sudo tee -a /etc/udev/rules.d/")
    assert subprocess.getoutput(command).splitlines() == [
        'SUBSYSTEMS=="usb", ATTRS{idVendor}=="045e", ATTRS{idProduct}=="02c4", MODE="0666"',
        'SUBSYSTEMS=="usb", ATTRS{idVendor}=="38e5", ATTRS{idProduct}=="0c01", MODE="0666"',
    ]


@pytest.mark.parametrize(
    ("node", "usb_id", "kind", "words"),
    [
        ("realsense", "8086:0b64", DeviceError, "an L515 is attached.*pyrealsense2==2.54.2"),
        ("realsense", "8086:0aa5", DeviceError, "an SR300 is attached.*pyrealsense2==2.54.2"),
        ("realsense", "38e5:0c01", DeviceError, f"38e5:0c01.*install -U pyrealsense2.*{CURE}"),
        ("realsense", "8086:0a66", NoDevice, "too old"),
        ("realsense", "8087:0aaa", NoDevice, "no RealSense is attached"),
        ("kinect", "045e:02d8", DeviceError, "a Kinect 2 is attached.*libfreenect2"),
    ],
)
def test_a_camera_that_the_sdk_misses_is_named(tmp_path, monkeypatch, node, usb_id, kind, words):
    plug_in(monkeypatch, tmp_path, usb_id)
    with pytest.raises(DeviceError, match=words) as raised, Rig(f"{node}.camera"):
        pass
    assert raised.type is kind
