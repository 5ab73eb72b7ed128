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
