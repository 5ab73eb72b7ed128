"""The example plugin with a kind of thing, its readers, a rewrite and a flag."""

import csv
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from support.command import ROOT

WALK = """
zones = { follow = "walker", log = "visits.csv" }
nodes.walker.type = "mine:Walker"

[nodes.room]
type = "scene.objects"
objects.stand = { position = [2, 0, 0], rotation_deg = [90, 0, 0] }
objects.near = { parent = "stand", position = [0, 0, 1], extent = [0.5, 1, 2] }
objects.far = { position = [5, 0, 0], extent = [1, 1, 1] }
"""
WALKER = """
class Walker(Source):
    pose: Out[Pose]
    rate = 100

    def step(self):
        self.pose.send(Pose(position=vec(self.now + 0.005, 0, 0)))
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zones")
    source = shutil.copytree(ROOT / "examples/sensepipe-zones", folder / "source")
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps"]
    subprocess.run([*pip, "--target", folder / "site", source], check=True)
    return folder / "site"


@pytest.fixture
def pipe(pipe, site):
    pipe.environment["PYTHONPATH"] = str(site)
    return pipe


def test_visits_are_logged_where_a_parent_has_put_the_zone_and_again_in_a_replay(pipe):
    """The stand's z is the room's x, so `near` lies from x = 2 to 4. The walker does 1 m/s."""
    pipe.write(WALK, WALKER)
    pipe.run("--virtual-time", "--for=5", "--record=a.mcap")
    pipe("replay", "a.mcap", "--virtual-time")
    for name in ("visits.csv", "visits-2.csv"):
        _, near, far = csv.reader(pipe.lines(name))
        assert (near[0], far[0], far[2]) == ("near", "far", "")
        assert [float(time) for time in (*near[1:], far[1])] == pytest.approx([2, 4, 4.5])


def test_the_flag_draws_outlines_that_are_otherwise_unseen(pipe):
    def lime_pixels(*flags):
        options = ["--virtual-time", "--headless", "--for=0.1", "--set=window.size=[320,180]"]
        pipe.run(*options, "--snapshot=.", *flags, file="gallery.toml")
        red, green, _ = np.moveaxis(np.asarray(Image.open(pipe.folder / "window.png"), int), 2, 0)
        return ((green > 200) & (red < 60)).sum()

    assert lime_pixels() == 0
    assert lime_pixels("--show-zones") > 300


def test_faults_in_the_table_and_the_flag_are_named(pipe):
    pipe.write(WALK.replace("follow", "folow"), WALKER)
    said = pipe("run", "p.toml", "--show-zones", status=2).stderr
    assert "zones: The table contains unknown field `folow`" in said
    assert "--show-zones: no renderer here draws a scene" in said
