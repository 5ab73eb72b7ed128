"""Real cameras' recordings, through the real SDKs."""

import itertools
import shutil
import subprocess
import threading

import numpy as np
import pytest
from PIL import Image

from sensepipe import BadPipeline
from sensepipe.testing import Rig
from sensepipe_plugins.realsense import recorded
from support.command import PIPE
from support.recordings import NEEDS_OPENNI, write_db3, write_oni
from support.system import linux_only


def play(node, file, **settings):
    with Rig(node, file=file, **settings) as rig:
        rig.run()
        assert rig.finished
        return rig.sent("frame")


@NEEDS_OPENNI
def test_an_oni_gives_the_frames_of_the_clip_that_it_was_made_from(data, tmp_path):
    frames = play(
        "kinect.camera", shutil.copy(data / "recordings/wave.oni", tmp_path / "une vidéo.oni")
    )
    pictures = sorted((data / "depth/utd/wave-1").glob("*.png"))
    assert len(frames) == 72
    for frame, picture in zip(frames, pictures, strict=True):
        np.testing.assert_array_equal(frame.depth, Image.open(picture))  # so, not mirrored
    assert [frame.time for frame in frames] == pytest.approx(np.arange(72) / 30, abs=1e-4)
    lens = frames[0].intrinsics
    assert (lens.fx, lens.fy, frames[0].scale) == pytest.approx((285.63, 285.63, 0.001), rel=0.002)


@NEEDS_OPENNI
def test_an_oni_whose_depth_was_registered_has_the_colour_lens(tmp_path):
    write_oni(tmp_path / "made.oni")
    lens = play("kinect.camera", tmp_path / "made.oni", registered=True)[0].intrinsics
    assert (lens.fx, lens.fy) == pytest.approx((52.5, 52.5))  # a tenth of 640 wide
    with pytest.raises(BadPipeline, match="registered: describes a `file`"):
        Rig("kinect.camera", registered=True)


@NEEDS_OPENNI
@pytest.mark.parametrize(
    ("name", "settings", "words"),
    [
        ("room", {}, "set registered = true"),
        ("room", {"registered": False}, None),
        ("wave", {}, None),  # it has no colour
        ("wave", {"library": "freenect"}, "library is not used"),
    ],
)
def test_what_is_assumed_or_ignored_in_playing_an_oni_is_said(data, name, settings, words):
    with Rig("kinect.camera", file=data / f"recordings/{name}.oni", **settings) as rig:
        assert [words in text for text in rig.said] == ([True] if words else [])


@NEEDS_OPENNI
def test_an_oni_from_a_real_device_plays_whole(data):
    frames = play("kinect.camera", data / "recordings/room.oni")
    assert len({frame.depth.tobytes() for frame in frames}) == len(frames) == 12


@pytest.mark.parametrize("length", [0, 10, 5000, 5_000_000, -1000, None])
def test_a_damaged_oni_is_named_by_the_check(data, tmp_path, length):
    whole = (data / "recordings/wave.oni").read_bytes()
    holed = whole[:2_000_000] + bytes(400_000) + whole[2_400_000:]
    (tmp_path / "cut.oni").write_bytes(holed if length is None else whole[:length])
    with pytest.raises(BadPipeline, match=r"cut\.oni: is (cut short|damaged|not an OpenNI)"):
        Rig("kinect.camera", file=tmp_path / "cut.oni")


@pytest.mark.wine
def test_a_bag_and_its_db3_give_the_same_two_frames_once_each(data, tmp_path):
    bag, db3 = (
        play(
            "realsense.camera",
            shutil.copy(data / f"recordings/d435.{kind}", tmp_path / f"é 深.{kind}"),
        )
        for kind in ("bag", "db3")
    )
    assert len(bag) == len(db3) == 2 and not np.array_equal(bag[0].depth, bag[1].depth)
    for one, other in zip(bag, db3, strict=True):
        np.testing.assert_array_equal(one.depth * one.scale, other.depth * other.scale)
        assert (one.color == other.color).mean() > 0.999
    assert bag[1].time == pytest.approx(1 / 6, abs=0.002) and bag[0].scale == 0.001


def test_points_and_aligned_colour_agree_with_the_sdks_own(data):
    import pyrealsense2 as rs

    frame = play("realsense.camera", data / "recordings/d435.db3")[0]
    pipeline, config = rs.pipeline(), rs.config()
    config.enable_device_from_file(str(data / "recordings/d435.db3"), False)
    config.resolve(pipeline).get_device().as_playback().set_real_time(False)
    pipeline.start(config)
    theirs = rs.align(rs.stream.depth).process(pipeline.wait_for_frames())
    color = np.array(theirs.get_color_frame().get_data()).astype(int)
    lens = theirs.get_depth_frame().profile.as_video_stream_profile().get_intrinsics()
    pipeline.stop()
    both = color.any(axis=2) & frame.color.any(axis=2)
    assert both.mean() > 0.2 and abs(color - frame.color)[both].mean() < 4
    right, down, forward = rs.rs2_deproject_pixel_to_point(lens, [100, 50], 2)
    assert frame.intrinsics.point(100, 50, 2.0) == pytest.approx([-right, -down, forward])


@pytest.mark.parametrize(
    ("name", "patch", "wall"),
    [
        *(
            (name, (255, 0, 0), (0, 0, 255))
            for name in ["bgr8", "rgba8", "bgra8", "yuyv", "uyvy", "nv12", "m420", "mjpeg"]
        ),
        ("y8", (81, 81, 81), (41, 41, 41)),
        ("y16", (81, 81, 81), (41, 41, 41)),
    ],
)
def test_a_realsenses_colour_in_each_format(tmp_path, name, patch, wall):
    write_db3(tmp_path / "made.db3", name, frames=3)
    color = play("realsense.camera", tmp_path / "made.db3")[-1].color.astype(int)
    assert abs(color[10:22, 11:21] - patch).max() < 8 and abs(color[32:, 32:] - wall).max() < 8


def test_a_player_that_is_slow_to_begin_has_not_ended(tmp_path, monkeypatch):
    import pyrealsense2 as rs

    write_db3(tmp_path / "made.db3", frames=3)
    start = rs.sensor.start
    monkeypatch.setattr(
        rs.sensor, "start", lambda *sensor, **to: threading.Timer(0.3, start, sensor, to).start()
    )
    assert play("realsense.camera", tmp_path / "made.db3")[0].color is not None


def test_colour_that_stalls_is_dropped_and_not_repeated(tmp_path, monkeypatch):
    write_db3(tmp_path / "made.db3", frames=5)
    take, colors = recorded._RecordedSensor.take, itertools.count()

    def stalling(sensor, timeout):
        has_stalled = timeout == recorded.COLOR_TIMEOUT and next(colors) == 2
        return None if has_stalled else take(sensor, timeout)

    monkeypatch.setattr(recorded._RecordedSensor, "take", stalling)
    with Rig("realsense.camera", file=tmp_path / "made.db3", serial="123") as rig:
        rig.run()
        first, *_, last = rig.sent("frame")
        unused, stalled = rig.said
    assert first.color is not None and last.color is None
    assert "serial is not used" in unused and "colour has stalled" in stalled


def test_colour_that_cannot_be_decoded_is_mentioned(tmp_path):
    write_db3(tmp_path / "made.db3", "raw16", frames=3)
    with Rig("realsense.camera", file=tmp_path / "made.db3") as rig:
        rig.run()
        assert {frame.color for frame in rig.sent("frame")} == {None}
        assert rig.said == ["it sends no colour, as this SDK cannot turn RAW16 into RGB."]


@pytest.mark.parametrize("kind", ["bag", "db3"])
@pytest.mark.parametrize("share", [0, 0.6])
def test_a_truncated_realsense_recording_is_named(pipe, data, kind, share):
    whole = (data / f"recordings/d435.{kind}").read_bytes()
    (pipe.folder / f"cut.{kind}").write_bytes(whole[: int(len(whole) * share)])
    pipe.write(f'nodes.camera = {{ type = "realsense.camera", file = "cut.{kind}" }}')
    stderr = pipe.run(status=2).stderr
    assert f"cut.{kind}: " in stderr and "Traceback" not in stderr


@linux_only("fakenect works by LD_PRELOAD")
def test_libfreenect_under_fakenect_gives_the_desk_clip(pipe, data):
    pipe.write(
        """
        nodes.camera = { type = "kinect.camera" }
        nodes.save = { type = "mine:Save", in.frame = "camera" }
        """,
        """
        class Save(Sink):
            frame: Queue[DepthFrame]
            _frames = []
            def step(self):
                self._frames += self.frame
                if len(self._frames) == 6:
                    np.save("metres", [frame.depth * frame.scale for frame in self._frames])
                    self.end_run()
        """,
    )
    command = ["fakenect", data / "recordings/fakenect", PIPE, "run", "p.toml"]
    subprocess.run(command, cwd=pipe.folder, env=pipe.environment, check=True)
    for index, metres in enumerate(np.load(pipe.folder / "metres.npy")):
        expected = np.asarray(Image.open(data / f"depth/desk/{index:04}.png")) / 1000
        assert abs(metres - expected).max() < 0.0011
