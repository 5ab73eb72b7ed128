"""A live webcam, with a stand-in for the kernel's driver below FFmpeg."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.standins import build
from support.system import linux_only
from support.webcams import Camera

pytestmark = linux_only("the stand-in is for Video4Linux")


@pytest.fixture(scope="module")
def standin(tmp_path_factory):
    return str(build("v4l2_standin.c", tmp_path_factory.mktemp("v4l2") / "v4l2.so"))


def test_the_live_cases(standin, tmp_path):
    cases = Path(__file__).with_name("live_cases.py")
    command = [sys.executable, "-m", "pytest", "-q", "--tb=short", "-pno:cacheprovider", cases]
    environment = os.environ | {"LD_PRELOAD": standin, "V4L2_STANDIN": str(tmp_path)}
    result = subprocess.run(
        [*command, f"--basetemp={tmp_path / 'cases'}"], env=environment, capture_output=True
    )
    assert result.returncode == 0, result.stdout.decode() + result.stderr.decode()


def test_only_a_run_that_names_a_webcam_starts_one(standin, pipe):
    camera = Camera(pipe.folder, 0)
    pipe.environment |= {"LD_PRELOAD": standin, "V4L2_STANDIN": str(pipe.folder)}
    pipe.write('nodes.camera = { type = "webcam.camera", fallback = "sim.camera" }')
    pipe("check", "p.toml")
    assert pipe.run("--virtual-time", "--for", "0.1").nodes["camera"]["type"] == "sim.camera"
    assert not camera.streams_begun
    assert pipe.run("--for", "1").nodes["camera"]["outputs"]["frame"]["sent"]
    assert camera.streams_begun == 1
