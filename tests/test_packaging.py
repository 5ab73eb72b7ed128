"""The base install, with no device extras. `make release-check` tries more."""

import subprocess
import sys
import tarfile

import pytest
from PIL import Image

from support.command import ROOT
from support.installing import Installation
from support.pictures import is_red
from support.system import linux_only
from support.systems import NEED_PHYSICS, SHIPPED, assert_drawn, busy, small_pictures

pytestmark = [pytest.mark.timeout(900), linux_only("it builds the project, with Linux's compiler")]

USERS_CODE = """
from sensepipe import Filter, In, Out, Pose
from sensepipe_plugins.haptics import Tree

class Own(Filter):
    pose: In[Pose]
    out: Out[Pose]

    def step(self) -> None:
        self.out.send(self.pose.latest())
        Tree()
"""
BUILD = [sys.executable, "-m", "build", "--no-isolation", "--skip-dependency-check"]


def test_the_sdist_has_all_the_source_and_nothing_that_was_built(tmp_path):
    subprocess.run([*BUILD, "--sdist", "--outdir", tmp_path, ROOT], check=True)
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as sdist:
        names = {name.partition("/")[2] for name in sdist.getnames()}
    tracked = subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines()
    assert names >= set(tracked)
    assert not any(name.startswith(("build/", ".venv/", "dist/")) for name in names)


def test_a_wheel_runs_and_is_typed(own_folders, tmp_path):
    """From what `make setup` compiled. `make release-check` compiles it afresh."""
    subprocess.run([*BUILD, "--wheel", "-Cbuild-dir=build", "--outdir", tmp_path, ROOT], check=True)
    base = Installation(tmp_path / "environment").add(next(tmp_path.glob("*.whl")))
    for file in SHIPPED:
        flags = ["--headless", "--virtual-time", "--for=0.2", f"--snapshot={file.stem}"]
        flags += [*small_pictures(file), *busy(file.stem, tmp_path, 1)]
        done = base.run("pipe", "run", file.name, *flags, cwd=tmp_path, check=False)
        if file.stem in NEED_PHYSICS:
            assert done.returncode == 1 and "needs MuJoCo" in done.stderr, done.stderr
        else:
            assert done.returncode == 0, done.stderr
            assert_drawn(file, tmp_path / file.stem)

    flags = ["--headless", "--for=0.5", "--snapshot=.", "--set=window.rate=10"]
    in_real_time = base.run("pipe", "run", "kinect-table.toml", *flags, cwd=tmp_path)
    assert "pip install openni" in in_real_time.stderr
    assert is_red(Image.open(tmp_path / "window.png")).sum() > 5000

    (tmp_path / "own.py").write_text(USERS_CODE)
    mypy = [sys.executable, "-m", "mypy", "--strict", f"--python-executable={base.python}"]
    found = subprocess.run([*mypy, "own.py"], cwd=tmp_path, capture_output=True, text=True).stdout
    assert 'incompatible type "Pose | None"' in found
    assert 'in call to "Tree"' in found
    assert "Found 2 errors" in found
