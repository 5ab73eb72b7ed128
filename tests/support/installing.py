"""Installs the project afresh, and runs it away from the checkout."""

import subprocess
import sys

import numpy as np
from PIL import Image

from support.command import ROOT
from support.pictures import is_red
from support.systems import RENDERERS, busy


def install(requirement, folder, python=sys.executable):
    """Returns the new environment's folder of programs."""
    programs = folder / "environment/bin"
    subprocess.run([python, "-m", "venv", "--without-pip", programs.parent], check=True)
    pip = [sys.executable, "-m", "pip", "--python", programs / "python", "install", "--quiet"]
    pinned = ["--constraint", ROOT / "constraints.txt"] * (python == sys.executable)
    subprocess.run([*pip, "--no-compile", *pinned, requirement], check=True)
    return programs


def run_every_system(programs, folder):
    for system, renderer in RENDERERS.items():
        command = [programs / "pipe", "run", f"{system}.toml", "--headless", "--for=0.5"]
        command += ["--snapshot=.", f"--set={renderer}.rate=10", *busy(system, folder, 1)]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        picture = np.asarray(Image.open(folder / f"{renderer}.png"))
        assert len(np.unique(picture[::4, ::4].reshape(-1, 3), axis=0)) > 50, f"{system} is blank"
        if system == "kinect-table":
            assert "pip install openni" in done.stderr
            assert is_red(picture).sum() > 5000
