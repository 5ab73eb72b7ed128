"""The runtime that docs/headsets.md shows."""

import re

import numpy as np
from PIL import Image

from support.command import ROOT
from support.pictures import is_red

STOP = """
class Brief(StillHeadset):
    frames = 0

    def step(self):
        self.frames += bool(self.scene[0].latest())
        if self.frames == 3:
            self.end_run()
"""
PIPELINE = """
[nodes.things]
type = "scene.objects"
objects.ball = { mesh = "sphere", size = 0.5, color = "red", position = [0, 1.6, -1] }

[nodes.headset]
type = "still:Brief"
in.scene = "things"
size = [128, 64]
"""


def test_it_shows_each_eye_what_is_ahead(pipe):
    *_, example = re.findall(r"```python\n(.*?)```", (ROOT / "docs/headsets.md").read_text(), re.S)
    (pipe.folder / "still.py").write_text(example + STOP)
    (pipe.folder / "still.toml").write_text(PIPELINE)
    pipe("run", "still.toml", "--headless", "--snapshot=.")
    red = is_red(np.asarray(Image.open(pipe.folder / "headset.png")).astype(int))
    assert red[32, [32, 96]].all()
    assert not red[32, [0, 64, 127]].any()
