"""Clips that are named by time, and public data sets' folders as they come."""

import json

import numpy as np
import pytest
from PIL import Image

from sensepipe import BadPipeline
from sensepipe.testing import Rig

LENS = {"fx": 50, "fy": 50, "cx": 3.5, "cy": 2.5, "scale": 0.001}
VGA = (480, 640)


def save(folder, depths, colors=(), shape=(6, 8)):
    """The nth depth picture is all 1000 n, and the nth colour picture all 40 n."""
    pictures = [(name, np.full(shape, 1000 * n, np.uint16)) for n, name in enumerate(depths, 1)]
    pictures += [(name, np.full((*shape, 3), 40 * n, np.uint8)) for n, name in enumerate(colors, 1)]
    for name, pixels in pictures:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / name)


def play(folder):
    with Rig("files.depth", folder=folder) as rig:
        rig.run()
        return rig.sent("frame"), " ".join(rig.said)


def numbers(frames):
    """Which depth picture, and which colour picture, each frame has."""
    return [
        (f.depth[0, 0] // 1000, None if f.color is None else round(f.color[0, 0, 0] / 40))
        for f in frames
    ]


def lens(frame):
    return frame.intrinsics.fx, frame.intrinsics.fy, frame.intrinsics.cx, frame.intrinsics.cy


@pytest.mark.parametrize(
    ("depths", "colors", "rate"),
    [
        ("17.0667 17.1 17.1333 17.2", "17.07 17.1041 17.204", 30),
        ("d_9.9667 d_10 d_10.0333 d_10.1", "c_9.96 c_9.995 c_10.09", None),
        ("66.7 100.0 133.3 200.0", "70.1 103.4 203.2", 30),
        (
            "1700000000067 1700000000100 1700000000133 1700000000200",
            "1700000000070 1700000000104 1700000000203",
            30,
        ),
    ],
    ids=["seconds", "no rate", "milliseconds", "whole milliseconds"],
)
def test_frames_named_by_time_play_at_it_with_the_nearest_colour(tmp_path, depths, colors, rate):
    save(tmp_path, [f"{n}.png" for n in depths.split()], [f"color/{n}.png" for n in colors.split()])
    (tmp_path / "camera.json").write_text(json.dumps(LENS | ({"rate": rate} if rate else {})))
    frames, said = play(tmp_path)
    assert numbers(frames) == [(1, 1), (2, 2), (3, None), (4, 3)]
    assert [frame.time for frame in frames] == pytest.approx(np.array([0, 1, 2, 4]) / 30, abs=1e-3)
    assert "1 of 4 frames have no colour" in said


@pytest.mark.parametrize("names", ["0 25 75", "take1_8 take1_9 take2_1", "1.1 1.2 1.10"])
def test_numbers_that_are_no_times_play_at_the_rate(tmp_path, names):
    save(tmp_path, [f"d{n}.png" for n in names.split()], [f"rgb/c{n}.png" for n in names.split()])
    (tmp_path / "camera.json").write_text(json.dumps(LENS | {"rate": 10, "fps": 5}))
    frames, said = play(tmp_path)
    assert numbers(frames) == [(1, 1), (2, 2), (3, 3)]
    assert [frame.time for frame in frames] == [0, 0.1, 0.2]
    assert "not used: fps" in said


@pytest.fixture
def tum(tmp_path):
    times = {
        "depth": ["1305031102.160407", "1305031102.194330", "1305031102.262886"],
        "rgb": ["1305031102.175304", "1305031102.211214", "1305031102.243211", "1305031102.275326"],
    }
    save(tmp_path, *([f"{kind}/{time}.png" for time in times[kind]] for kind in times), VGA)
    for kind in times:
        lines = [f"{time} {kind}/{time}.png\n" for time in times[kind]]
        (tmp_path / f"{kind}.txt").write_text("".join(["# timestamp filename\n", *lines]))
    return tmp_path


@pytest.mark.parametrize("part", [".", "depth"])
def test_tum(tum, part):
    frames, said = play(tum / part)
    assert numbers(frames) == [(1, 1), (2, 2), (3, 4)]
    assert [frame.time for frame in frames] == pytest.approx([0, 0.033923, 0.102479], abs=1e-6)
    assert frames[0].depth[0, 0] * frames[0].scale == pytest.approx(0.2)
    assert lens(frames[0]) == (525, 525, 319.5, 239.5)
    assert "TUM" in said


def test_a_camera_file_amends_a_data_sets_camera(tum):
    (tum / "camera.json").write_text('{"fx": 517.3, "fy": 516.5, "cx": 318.6, "cy": 255.3}')
    frame = play(tum)[0][0]
    assert (lens(frame), frame.scale) == ((517.3, 516.5, 318.6, 255.3), 0.0002)


def test_a_listed_frame_that_is_missing_is_named(tum):
    (tum / "depth/1305031102.194330.png").unlink()
    with pytest.raises(BadPipeline, match=r"line 3 lists depth/1305031102\.194330\.png"):
        play(tum)


SCANS = ["0000001-000000000000", "0000002-000000033369", "0000003-000000100107"]


def test_a_redwood_object_scan(tmp_path):
    colors = [*SCANS[:1], "0000002-000000033516", "0000003-000000067032", "0000004-000000100548"]
    save(tmp_path, [f"depth/{n}.png" for n in SCANS], [f"rgb/{n}.jpg" for n in colors], VGA)
    frames, _ = play(tmp_path)
    assert numbers(frames) == [(1, 1), (2, 2), (3, 4)]
    assert [frame.time for frame in frames] == pytest.approx([0, 0.033369, 0.100107])
    assert (lens(frames[0]), frames[0].scale) == ((525, 525, 319.5, 239.5), 0.001)


@pytest.mark.parametrize(
    ("colors", "shape", "matrix", "expected"),
    [
        ("image", VGA, None, (525, 525, 319.5, 239.5)),
        ("color", (240, 320), None, (262.5, 262.5, 159.5, 119.5)),
        ("color", (9, 16), [61, 0, 0, 0, 62, 0, 8, 4, 1], (61, 62, 8, 4)),
    ],
    ids=["as it comes", "halved", "from Open3D's recorder"],
)
def test_a_redwood_room(tmp_path, colors, shape, matrix, expected):
    names = ["00000", "00001"]
    save(tmp_path, [f"depth/{n}.png" for n in names], [f"{colors}/{n}.jpg" for n in names], shape)
    if matrix:
        (tmp_path / "camera_intrinsic.json").write_text(json.dumps({"intrinsic_matrix": matrix}))
    frames, _ = play(tmp_path)
    assert numbers(frames) == [(1, 1), (2, 2)]
    assert (frames[1].time, lens(frames[1])) == (pytest.approx(1 / 30), expected)


def test_seven_scenes(tmp_path):
    # A ball 1 m away and 0.4 m to the right, as a Kinect's two cameras see it.
    depth, color = np.full(VGA, 65535, np.uint16), np.zeros((*VGA, 3), np.uint8)
    depth[238:243, 552:557], color[237:244, 514:521] = 1000, 255
    (folder := tmp_path / "seq-01").mkdir()
    for stem in ("frame-000000", "frame-000001"):
        Image.fromarray(depth).save(folder / f"{stem}.depth.png")
        Image.fromarray(color).save(folder / f"{stem}.color.png")
        np.savetxt(folder / f"{stem}.pose.txt", np.eye(4))
    (_, frame), _ = play(folder)
    assert (frame.time, lens(frame)) == (pytest.approx(1 / 30), (585, 585, 320, 240))
    assert np.unique(frame.depth * frame.scale).tolist() == [0, 1]
    assert (frame.color[frame.depth > 0] == 255).all()
    with pytest.raises(BadPipeline, match="name that: seq-01"):
        play(tmp_path)


@pytest.mark.parametrize(
    ("depth", "other", "shape", "words"),
    [
        ("0", "rgb/0.png", VGA, "camera.json: No such file"),
        ("00000", "color/00000.jpg", (9, 16), "16 by 9 are not Redwood's"),
        (SCANS[0], "intrinsics.txt", VGA, "SUN3D"),
    ],
)
def test_a_folder_that_only_resembles_a_data_set_is_refused(tmp_path, depth, other, shape, words):
    save(tmp_path, [f"depth/{depth}.png"], [other] * ("/" in other), shape)
    (tmp_path / other).touch()
    with pytest.raises(BadPipeline, match=words):
        play(tmp_path)
