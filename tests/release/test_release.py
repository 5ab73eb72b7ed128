"""`make release-check`: each Python that PYTHONS names, and each extra alone."""

import os
import shutil
import subprocess
import sys

import pytest

from support.command import ROOT
from support.installing import install, run_every_system

PYTHONS = os.environ.get("PYTHONS", "").split() or ["python3.11", "python3.12", "python3.13"]
EXTRAS = {
    "face": "cv2",
    "kinect": "sensepipe_plugins.kinect.bindings as own; own.import_openni()",
    "lsl": "pylsl",
    "network": "sensepipe_plugins.network.session",
    "openvr": "openvr",
    "openxr": "xr",
    "parquet": "pyarrow.parquet",
    "physics": "mujoco",
    "realsense": "pyrealsense2",
    "video": "av",
}
EXTRAS["all"] = "; import ".join(EXTRAS.values())
pytestmark = pytest.mark.timeout(1800)


@pytest.mark.parametrize("python", PYTHONS)
def test_every_way_to_install(python, own_folders, tmp_path):
    assert shutil.which(python), f"there is no {python}. Name each in PYTHONS"
    subprocess.run([sys.executable, "-m", "build", "--sdist", "-o", tmp_path, ROOT], check=True)
    programs = install(f"git+{ROOT.as_uri()}", tmp_path / "git", python)
    run_every_system(programs, tmp_path)
    pip = [sys.executable, "-m", "pip", "--python", programs / "python"]
    sdist = next(tmp_path.glob("*.tar.gz"))
    subprocess.run([*pip, "wheel", "-q", "--no-deps", "-w", tmp_path, sdist], check=True)
    wheel = next(tmp_path.glob("*.whl"))
    run_every_system(install(wheel, tmp_path / "wheel", python), tmp_path)
    for extra, module in EXTRAS.items():
        programs = install(f"{wheel}[{extra}]", tmp_path / extra, python)
        subprocess.run([programs / "python", "-c", f"import {module}"], check=True)
        shutil.rmtree(tmp_path / extra)
