"""Each shipped system draws, and the table does so in a window and in real time."""

import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from support.command import Command, eventually
from support.pictures import is_red, middle_of
from support.system import windows_only
from support.systems import RENDERERS, busy

pytestmark = [pytest.mark.wine, windows_only("each system's own tests do this and more on Linux")]


@pytest.mark.parametrize(("system", "renderer"), RENDERERS.items())
def test_it_draws(pipe, system, renderer):
    flags = ["--virtual-time", "--for=0.2", "--snapshot=.", *busy(system, pipe.folder, 1)]
    small = [f"--set={renderer}.size=[320, 180]", f"--set={renderer}.rate=10"]
    pipe.run(*flags, *small, file=f"{system}.toml")
    picture = np.asarray(Image.open(pipe.folder / f"{renderer}.png"))
    assert len(np.unique(picture.reshape(-1, 3), axis=0)) > 50


def test_the_table_opens_its_window_and_tracks_in_real_time(pipe, desktop):
    def rabbit_across():
        red = is_red(desktop.screenshot()[:260, :320])
        return middle_of(red)[0] / 320 if red.any() else np.nan

    flags = ["--set=window.size=[320, 260]", "--set=window.rate=15", "--report=report.json"]
    command = [sys.executable, "-m", "sensepipe", "run", "kinect-table.toml", *flags]
    run = Command(command, cwd=pipe.folder, env=pipe.environment, stderr=subprocess.PIPE, text=True)
    window = eventually(lambda: desktop.xdotool("search", "--name", "sim.camera stands in"))
    # The mouse moves the person in front of the camera. The rabbit's picture leans away from them.
    desktop.xdotool("windowmove", window, 0, 0, "mousemove", 2, 125)
    eventually(lambda: rabbit_across() > 0.3)
    desktop.xdotool("mousemove", 318, 125)
    eventually(lambda: rabbit_across() < 0.255)
    desktop.xdotool("windowfocus", "--sync", window, "key", "Escape")
    said = run.communicate()[1]
    assert run.returncode == 0, said
    assert pipe.report()["nodes"]["people"]["outputs"]["bodies"]["sent"]
