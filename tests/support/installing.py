"""Installs the project afresh, and runs it away from the checkout."""

import os
import subprocess
import sys

import numpy as np
from PIL import Image

from support.command import ROOT
from support.pictures import is_red
from support.systems import NEED_PHYSICS, RENDERERS, busy


def install(requirement, folder, python=sys.executable):
    """Returns the new environment's folder of programs."""
    programs = folder / "environment/bin"
    subprocess.run([python, "-m", "venv", "--without-pip", programs.parent], check=True)
    pip = [sys.executable, "-m", "pip", "--python", programs / "python", "install", "--quiet"]
    pinned = ["--constraint", ROOT / "constraints.txt"] * (python == sys.executable)
    subprocess.run([*pip, "--no-compile", *pinned, requirement], check=True)
    return programs


def run_every_system(programs, folder):
    """With no extras installed. Only the table has real time, and so looks for its camera."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    for system, renderer in RENDERERS.items():
        command = [programs / "pipe", "run", f"{system}.toml", "--headless", "--for=0.5"]
        command += ["--snapshot=.", f"--set={renderer}.rate=10", *busy(system, folder, 1)]
        command += ["--virtual-time"] * (system != "kinect-table")
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        if system in NEED_PHYSICS:
            assert done.returncode and "sensepipe[physics]" in done.stderr, done.stderr
            continue
        assert done.returncode == 0, done.stderr
        picture = np.asarray(Image.open(folder / f"{renderer}.png"))
        assert len(np.unique(picture[::4, ::4].reshape(-1, 3), axis=0)) > 50, f"{system} is blank"
        if system == "kinect-table":
            assert "pip install openni" in done.stderr
            assert is_red(picture).sum() > 5000
