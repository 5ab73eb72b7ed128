import json

import numpy as np
import pytest
from PIL import Image

from sensepipe import BadFile, BadPipeline
from sensepipe.testing import Rig

CAMERA = {"fx": 50, "fy": 51, "cx": 3.5, "cy": 2.5, "scale": 0.0001, "rate": 10}


@pytest.fixture
def clip(tmp_path):
    (tmp_path / "camera.json").write_text(json.dumps(CAMERA), "utf-8-sig")
    for number in (1, 2, 10):
        Image.fromarray(np.full((6, 8), 1000 * number, np.uint16)).save(tmp_path / f"{number}.png")
    (tmp_path / "._1.png").write_text("left by macOS")
    (tmp_path / "color").mkdir()
    Image.new("RGB", (8, 6), "red").save(tmp_path / "color/2.png")
    return tmp_path


def play(seconds=99, **settings):
    with Rig("files.depth", **settings) as rig:
        rig.run(seconds)
        return rig.sent("frame"), rig.finished


def test_a_clip_plays_in_order_at_its_rate_and_finishes(clip):
    frames, finished = play(folder=clip, position=[0, 1, 0])
    assert finished and [(f.time, f.depth[0, 0]) for f in frames] == [
        (0, 1000),
        (0.1, 2000),
        (0.2, 10000),
    ]
    assert [frame.color is None for frame in frames] == [True, False, True]
    assert (frames[0].scale, frames[0].intrinsics.fy, frames[0].pose.position[1]) == (0.0001, 51, 1)


def test_a_loop_goes_on_and_a_rate_replaces_the_clips(clip):
    frames, finished = play(1, folder=clip, loop=True, rate=5)
    assert not finished and [frame.depth[0, 0] // 1000 for frame in frames] == [1, 2, 10, 1, 2]


@pytest.mark.parametrize(
    "spoil, complaint",
    [
        (lambda clip: (clip / "camera.json").unlink(), "camera.json: No such file"),
        (lambda clip: (clip / "camera.json").write_text('{"fx": 1}'), "missing required field"),
        (lambda clip: (clip / "camera.json").write_text(json.dumps(CAMERA | {"rate": 0})), "rate"),
        (lambda clip: Image.new("L", (8, 6)).save(clip / "1.png"), "1.png: is an 8-bit"),
        (lambda clip: [path.unlink() for path in clip.glob("*.png")], "no PNG frames"),
    ],
)
def test_a_faulty_clip_is_refused_with_the_cause(clip, spoil, complaint):
    spoil(clip)
    with pytest.raises(BadPipeline, match=complaint):
        play(folder=clip)


def test_a_truncated_frame_is_named(clip):
    (clip / "10.png").write_bytes((clip / "10.png").read_bytes()[:50])
    with pytest.raises(BadFile, match=r"10\.png"):
        play(folder=clip)


SKELETON = """\
time,head_x,head_y,head_z,hip_x,hip_y,hip_z
10.0,0.1,0.7,3.0,0.1,0.1,3.0
10.05,0.2,0.7,3.0,,,
10.25,-0.3,0.7,3.0,0.1,0.1,3.0
"""


def play_skeleton(folder, text, seconds=9, **settings):
    (folder / "a.csv").write_bytes(text.encode())
    with Rig("files.bodies", file=folder / "a.csv", **settings) as rig:
        rig.run(seconds)
        return rig.sent("bodies")


def test_a_skeleton_plays_at_its_times_with_none_for_what_is_missing(tmp_path):
    played = play_skeleton(tmp_path, SKELETON, position=[0, 1, 0])
    assert [seen.time for seen in played] == pytest.approx([0, 0.05, 0.25])
    (first,), (second,), _ = (seen.bodies for seen in played)
    assert list(first.head) == [0.1, 1.7, 3] and first.left_hand is None and second.hip is None
    assert len(play_skeleton(tmp_path, SKELETON, 0.7, loop=True)) == 6


def test_every_shared_skeleton_plays_whole(data):
    for file in sorted((data / "skeletons/kinect").glob("*.csv")):
        with Rig("files.bodies", file=file) as rig:
            rig.run()
            bodies = [seen.bodies[0] for seen in rig.sent("bodies")]
        rows = [
            np.hstack([body.head, body.left_hand, body.right_hand, body.hip]) for body in bodies
        ]
        np.testing.assert_array_equal(rows, np.loadtxt(file, delimiter=",", skiprows=1)[:, 1:])


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + SKELETON.replace("\n", "\r\n"),
        SKELETON.replace(",", ";").replace(".", ","),
        SKELETON.replace(",", "\t"),
        "Participant 4\n\n" + SKELETON.replace("head_", "Head ").replace("\n", ",\n") + ",,,,,,,\n",
    ],
    ids=range(4),
)
def test_a_skeleton_as_a_spreadsheet_saves_it(tmp_path, text):
    assert play_skeleton(tmp_path, text) == play_skeleton(tmp_path, SKELETON)


@pytest.mark.parametrize(
    "old, new, complaint",
    [
        ("10.25", "#N/A", "line 4 has no time"),
        ("10.25", "9", "line 4 goes back in time"),
        ("-0.3", "left", 'line 4, head_x is "left"'),
        ("-0.3", "300", "Units are metres"),
        ("hip_z", "z", "no column hip_z"),
        ("time", "frame", 'column called "time"'),
        (",,,", "", "line 3 has 4 cells"),
    ],
)
def test_a_faulty_skeleton_is_refused_with_the_cause(tmp_path, old, new, complaint):
    with pytest.raises(BadPipeline, match=complaint):
        play_skeleton(tmp_path, SKELETON.replace(old, new))
