"""`make release-check` tries what is committed, as pip builds it from the git URL."""

import os
import shutil
import subprocess
import sys

import pytest

from release.user import User, git_url, wheel_of
from support.installing import Installation

PYTHONS = os.environ.get("PYTHONS", "").split() or ["python3.11", "python3.12", "python3.13"]


@pytest.fixture(scope="session", params=PYTHONS)
def python(request):
    assert shutil.which(request.param), f"there is no {request.param}. Name each in PYTHONS"
    return request.param


@pytest.fixture(scope="session")
def from_git(python, tmp_path_factory):
    """By pip, which keeps the wheel that it builds of a commit."""
    installation = Installation(tmp_path_factory.mktemp("git"), python)
    pip = [sys.executable, "-m", "pip", "--python", installation.python]
    subprocess.run([*pip, "install", "--quiet", f"sensepipe @ {git_url('HEAD')}"], check=True)
    return installation


@pytest.fixture(scope="session")
def wheel(from_git, tmp_path_factory):
    return wheel_of("HEAD", from_git.python, tmp_path_factory.mktemp("dist"))


@pytest.fixture(scope="session")
def from_wheel(wheel, python, tmp_path_factory):
    return Installation(tmp_path_factory.mktemp("wheel"), python).add(wheel)


@pytest.fixture
def user_of(own_folders, tmp_path):
    return lambda installation: User(installation, tmp_path)


@pytest.fixture
def new_installation(python, tmp_path_factory):
    """Empty, and deleted afterwards, as all the extras together take a gigabyte."""
    folder = tmp_path_factory.mktemp("environment")
    yield Installation(folder, python)
    shutil.rmtree(folder)
