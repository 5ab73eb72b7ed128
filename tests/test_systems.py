"""Each shipped system draws, and the table does so in a window and in real time."""

import subprocess
import sys

import numpy as np
import pytest

from support.command import Command, eventually
from support.pictures import is_red, middle_of
from support.system import windows_only
from support.systems import RENDERERS, SHIPPED, assert_drawn, busy, small_pictures

pytestmark = windows_only("each system's own tests do this and more on Linux")


def case(file):
    """CI has time for the main systems. `make release-check` runs the rest under Wine too."""
    mark = pytest.mark.wine if file.stem in RENDERERS else pytest.mark.soak
    return pytest.param(file, marks=mark, id=file.stem)


@pytest.mark.parametrize("file", [case(file) for file in SHIPPED])
def test_it_draws(pipe, file):
    flags = ["--virtual-time", "--for=0.2", f"--snapshot={file.stem}", *small_pictures(file)]
    pipe.run(*flags, *busy(file.stem, pipe.folder, 1), file=file.name)
    assert_drawn(file, pipe.folder / file.stem)


@pytest.mark.wine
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
