"""Each shipped pipeline runs in real time and draws, with no extra and no setting changed."""

import re
import subprocess

import pytest

from support.systems import NEED_PHYSICS, SHIPPED, assert_drawn

pytestmark = pytest.mark.timeout(900)

HEAVY_MEGABYTES = 10
MAY_BE_HEAVY = {"cryptography", "numpy", "pillow", "scipy", "zstandard"}
SIZES = """
from importlib.metadata import distributions
for package in distributions():
    files = [file.locate() for file in package.files if file.suffix != ".pyc"]
    print(package.name, sum(file.stat().st_size for file in files) / 1e6)
"""


def draws(user, file):
    user.run(file.name, "--for=2", f"--snapshot={file.stem}")
    assert_drawn(file, user.folder / file.stem)


@pytest.fixture(params=["git", "wheel"])
def base(request, from_git, from_wheel):
    return from_git if request.param == "git" else from_wheel


@pytest.mark.parametrize("file", SHIPPED, ids=lambda file: file.stem)
def test_it_draws(base, user_of, file):
    user = user_of(base)
    if file.stem not in NEED_PHYSICS:
        return draws(user, file)
    said = user.call("pipe", "run", file.name, "--headless", check=False).stderr
    user.follow_advice(*re.findall("needs MuJoCo.*", said))  # a headset's fallback has advice too
    try:
        return draws(user, file)
    finally:
        subprocess.run(["uv", "pip", "uninstall", "mujoco-core", "-p", base.python], check=True)


def test_the_base_install_has_no_new_heavy_package(from_wheel, user_of):
    sizes = map(str.split, user_of(from_wheel).call("python", "-c", SIZES).stdout.splitlines())
    assert {name for name, size in sizes if float(size) > HEAVY_MEGABYTES} <= MAY_BE_HEAVY
