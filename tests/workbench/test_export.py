"""`pipe export`."""

import csv
import json

import av
import numpy as np
import pandas
import pytest
from PIL import Image

from sensepipe.testing import Rig
from support.mcaps import fields

TEXTS = ["=1+1", "+x", "-x", "@x", " =x", "\tx", 'plain, "quoted"\nand é']
TALK = f"""
class Words(Message):
    text: str
    level: float = -1

class Talk(Source):
    words: Out[Words] = external()
    bodies: Out[Bodies] = external()

    def step(self):
        for text in {TEXTS!r}:
            self.words.send(Words(text=text))
        self.bodies.send(Bodies())
        two = Body(id=1, head=vec(1, 2, 3)), Body(id=2, hip=vec(4, 5, 6))
        self.bodies.send(Bodies(time=-0.5, bodies=two))
        self.finish()
"""


@pytest.fixture
def talked(pipe):
    pipe.write('nodes.talk.type = "mine:Talk"', TALK)
    pipe.run("--virtual-time", "--record=a.mcap")
    return pipe.folder / "a"


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_table_has_a_row_for_each_body(pipe, talked, kind):
    pipe("export", "a.mcap", f"--format={kind}")
    table = getattr(pandas, f"read_{kind}")(talked / f"talk.bodies.{kind}")
    expected = [(0, 0, np.nan, np.nan, np.nan), (-0.5, 0, 1, 2, np.nan), (-0.5, 0, 2, np.nan, 6)]
    np.testing.assert_equal(table[["time", "sent", "id", "head_y", "hip_z"]].to_numpy(), expected)


def test_text_stays_text_in_a_spreadsheet_and_nothing_is_overwritten(pipe, talked):
    for kind in ("csv", "csv", "parquet"):
        pipe("export", "a.mcap", f"--format={kind}")
    with (talked / "talk.words-2.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert [row["text"] for row in rows] == [f"'{text}" for text in TEXTS[:-1]] + TEXTS[-1:]
    assert rows[0]["level"] == "-1"
    assert pandas.read_parquet(talked / "talk.words.parquet")["text"].tolist() == TEXTS


def test_depth_is_a_clip_that_plays_and_a_renderer_is_a_video(pipe):
    flags = ["--virtual-time", "--for=0.5", "--set=window.size=[321, 240]", "--set=window.rate=20"]
    pipe("run", "kinect-table.toml", *flags, "--record=a.mcap", "--snapshot=.")
    pipe("export", "a.mcap", "--to=out")
    with Rig("files.depth", folder=str(pipe.folder / "out/camera.frame")) as clip:
        clip.run()
        played = [frame.depth for frame in clip.sent("frame")]
    assert np.array_equal(
        played, [f["depth"] for f in fields(pipe.folder / "a.mcap", "camera.frame")]
    )
    camera = json.loads((pipe.folder / "out/camera.frame/camera.json").read_text())
    assert camera["rate"] == pytest.approx(30)

    pipe("export", "a.mcap", "--to=out/films", "--video=window")
    with av.open(pipe.folder / "out/films/window.mp4") as movie:
        frames = [(frame.time, frame.to_ndarray(format="rgb24")) for frame in movie.decode(video=0)]
    assert [time for time, _ in frames] == pytest.approx(np.arange(11) / 20)
    last = np.asarray(Image.open(pipe.folder / "window.png"), float)[:, :320]
    assert abs(frames[-1][1] - last).mean() < last.mean() / 4
    assert "Did you mean window?" in pipe("export", "a.mcap", "--video=windo", status=2).stderr
