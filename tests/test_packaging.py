"""Installs the project afresh, with no device extras, and runs it away from the checkout."""

import subprocess
import sys

import pytest
from PIL import Image

from support.command import ROOT
from support.pictures import is_red

pytestmark = pytest.mark.timeout(600)


def install_and_run_the_table(requirement, folder):
    environment = folder / "environment"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    pip = [sys.executable, "-m", "pip", "--python", environment / "bin/python"]
    subprocess.run([*pip, "install", "-q", "-c", ROOT / "constraints.txt", requirement], check=True)
    command = [environment / "bin/pipe", "run", "kinect-table.toml", "--headless", "--for", "0.5"]
    result = subprocess.run(
        [*command, "--snapshot", "."], cwd=folder, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert "pip install openni" in result.stderr
    assert is_red(Image.open(folder / "window.png")).sum() > 5000


def test_a_wheel_built_from_the_sdist(tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, ROOT], check=True)
    install_and_run_the_table(next(tmp_path.glob("*.whl")), tmp_path)


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
def test_a_git_url(tmp_path, monkeypatch):
    monkeypatch.setenv("SKBUILD_CMAKE_BUILD_TYPE", "Debug")  # which compiles in half the time
    install_and_run_the_table(f"git+{ROOT.as_uri()}", tmp_path)
