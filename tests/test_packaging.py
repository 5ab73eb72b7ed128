"""The base install, with no device extras. `make release-check` tries more."""

import subprocess
import sys
import tarfile

import pytest

from support.command import ROOT
from support.installing import install, run_every_system
from support.system import linux_only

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
    """From what `make setup` compiled. `make release-check` compiles it afresh, from the sdist."""
    subprocess.run([*BUILD, "--wheel", "-Cbuild-dir=build", "--outdir", tmp_path, ROOT], check=True)
    programs = install(next(tmp_path.glob("*.whl")), tmp_path)
    run_every_system(programs, tmp_path)
    (tmp_path / "own.py").write_text(USERS_CODE)
    mypy = [sys.executable, "-m", "mypy", "--strict", f"--python-executable={programs}/python"]
    found = subprocess.run([*mypy, "own.py"], cwd=tmp_path, capture_output=True, text=True).stdout
    assert 'incompatible type "Pose | None"' in found
    assert 'in call to "Tree"' in found
    assert "Found 2 errors" in found
