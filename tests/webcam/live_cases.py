"""`webcam.camera` through FFmpeg's V4L2 input. test_live.py runs these with the stand-in loaded."""

import fcntl
import io
import time

import numpy as np
import pytest
from PIL import Image

from sensepipe import DeviceError, NoDevice, platform
from sensepipe.testing import Rig
from sensepipe_plugins.webcam.choosing import check
from support.webcams import Camera, yuyv

QUICK = {"size": (320, 240), "rate": 120}
GREY = bytes([128]) * 320 * 240 * 2


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("V4L2_STANDIN", str(tmp_path))
    return tmp_path


def red_left_blue_below(width, height):
    picture = np.full((height, width, 3), 60, np.uint8)
    picture[:, : width // 2, 0] = picture[height // 2 :, :, 2] = 220
    return picture


def next_frame(rig, timeout=0.05):
    for _ in range(500):
        rig.wait(timeout)
        if frames := rig.sent("frame"):
            return frames[-1]
    raise AssertionError(f"no frame came: {rig.said}")


def wait_until_said(rig, words, timeout=0.05):
    for _ in range(500):
        if any(words in text for text in rig.said):
            return
        rig.wait(timeout)
    raise AssertionError(f"it said only {rig.said}")


@pytest.mark.parametrize("size", [None, (1280, 720)])
def test_a_picture_comes_in_its_own_colours_and_unmirrored(root, size):
    camera, picture = Camera(root, 0), red_left_blue_below(*size or (640, 480))
    Image.fromarray(picture).save(jpeg := io.BytesIO(), "JPEG", quality=95)
    camera.show(jpeg.getvalue() if size else yuyv(picture))
    with Rig("webcam.camera", position=[0, 1, 0], **({"size": size} if size else {})) as rig:
        frame = next_frame(rig)
    assert np.percentile(abs(frame.pixels.astype(int) - picture), 97) <= 3
    assert frame.pose.position.tolist() == [0, 1, 0]
    assert camera.chosen.tolist() == ((b"MJPG", *size, 30) if size else (b"YUYV", 640, 480, 30))


@pytest.mark.parametrize("pause", [0.05, 0.4])
def test_a_late_reader_gets_the_newest_frame_dated_by_its_exposure(root, pause):
    """Six frames wait after the short pause. After the long one, the driver's queue has filled."""
    Camera(root, 0, delay_us=40_000).show(GREY)
    with Rig("webcam.camera", **QUICK) as rig:
        next_frame(rig)
        time.sleep(pause)
        began = platform.monotonic()
        frame = next_frame(rig, 1)
        age = rig.now - 1 - frame.time
        assert 0.04 <= age <= 0.04 + 1 / 120 + platform.monotonic() - began + 1e-4


def test_cameras_are_chosen_by_number_name_or_file_and_only_that_one_is_started(root):
    infrared = Camera(root, 0, "Integrated Camera: Integrated I", [("GREY", 640, 360, 30)])
    own, other = Camera(root, 2), Camera(root, 10, "HD Pro Webcam C920")
    assert check().startswith("0 (Integrated Camera); 1 (HD Pro Webcam C920); Integrated")
    for device in (1, "c920", "/dev/video10", "integrated"):
        with Rig("webcam.camera", device=device):
            pass
    assert [camera.streams_begun for camera in (infrared, own, other)] == [0, 1, 3]
    with pytest.raises(NoDevice, match=r'"Brio" was found. There is: 0 \(Integrated Camera\); 1'):
        Rig("webcam.camera", device="Brio").__enter__()


def test_a_mode_that_is_lacking_lists_those_there_are(root):
    camera = Camera(root, 0)
    listed = "size 1280 by 720 and rate 60. .* 640 by 480 at 15, 30; 1280 by 720 at 10, 30"
    with pytest.raises(DeviceError, match=listed):
        Rig("webcam.camera", size=(1280, 720), rate=60).__enter__()
    assert not camera.streams_begun


def test_a_busy_or_forbidden_camera_says_so_and_is_not_absent(root):
    camera = Camera(root, 0)
    with camera.file.open("rb") as another_program:
        fcntl.flock(another_program, fcntl.LOCK_EX)
        with pytest.raises(DeviceError, match="Integrated Camera is in use") as busy:
            Rig("webcam.camera").__enter__()
    camera.unplug()
    Camera(root, 0, is_forbidden=1)
    with pytest.raises(DeviceError, match=r"Camera is forbidden.*-aG video") as forbidden:
        Rig("webcam.camera").__enter__()
    assert busy.type is forbidden.type is DeviceError


def test_an_unplugged_camera_is_waited_for_and_no_other_is_opened(root):
    camera, twin = Camera(root, 0), Camera(root, 2)
    with Rig("webcam.camera") as rig:
        next_frame(rig)
        camera.unplug()
        wait_until_said(rig, "Integrated Camera was unplugged")
        for _ in range(4):
            rig.wait(0.5)
        Camera(root, 4)
        wait_until_said(rig, "connected again")
        assert next_frame(rig).pixels.shape == (480, 640, 3)
    assert not twin.streams_begun


def test_damaged_frames_are_passed_over_and_silence_is_a_disconnection(root, monkeypatch):
    monkeypatch.setattr("sensepipe_plugins.webcam.camera.SILENCE", 0.5)
    (camera := Camera(root, 0, damages_every=2)).show(GREY)
    with Rig("webcam.camera", **QUICK) as rig:
        assert all(np.ptp(next_frame(rig).pixels) == 0 for _ in range(5))
        camera.set(is_stalled=1)
        wait_until_said(rig, "sends no frames")


def test_a_camera_that_never_sends_is_given_up(root, monkeypatch):
    for module in ("stream", "camera"):
        monkeypatch.setattr(f"sensepipe_plugins.webcam.{module}.WARM_UP", 0.2)
    Camera(root, 0, is_stalled=1)
    with Rig("webcam.camera", size=(1280, 720)) as rig:
        wait_until_said(rig, "sends no frames")


def test_a_covered_lens_and_a_halved_rate_are_each_told_once(root):
    (camera := Camera(root, 0)).show(GREY)
    with Rig("webcam.camera", **QUICK) as rig:
        for _ in range(40):
            next_frame(rig)
        (opened,) = rig.said
        assert opened.startswith("Integrated Camera, 320 by 240 at 120 Hz. Distances assume")
        assert "58 degrees across" in opened
        camera.set(slowed_by=1)
        camera.show(yuyv(np.random.default_rng(0).integers(0, 12, (240, 320, 3))))
        for _ in range(45):
            next_frame(rig)
    slow, black = sorted(rig.said[1:])
    assert "covered" in black
    assert "60 frames a second, not 120" in slow
