import os
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from sensepipe import platform
from support.command import ROOT, Pipe
from support.desktop import Desktop, WineDesktop
from support.system import IS_WINDOWS, IS_WINE

settings.register_profile("steady", deadline=None, derandomize=True, database=None)
settings.load_profile("steady")

# So that no test plays through the speakers. Those of sound start a server of their own.
os.environ |= {"PULSE_SERVER": f"unix:{ROOT / 'build/no-server'}", "ALSA_CONFIG_PATH": os.devnull}

ALL_UNDER_WINE = [
    "platform",
    "channels/test_ring.py",
    *(
        f"runtime/test_{name}.py"
        for name in ("chaos", "memory", "supervisor", "timing", "withdrawal")
    ),
]
SLOW_FIXTURES = {"browser", "data", "model_folder"}
SLOW_FILES = {
    "haptics/test_proxy.py",
    "haptics/test_stability.py",
    "test_fuzz.py",
    "test_limits.py",
    "test_packaging.py",
}


def is_all_under_wine(path):
    return any(path.is_relative_to(ROOT / "tests" / name) for name in ALL_UNDER_WINE)


def is_slow(item):
    """Of the tests that run the command, the quick set has only each feature's main one."""
    fixtures = set(item.fixturenames)
    return bool(
        fixtures & SLOW_FIXTURES
        or ("pipe" in fixtures and not item.get_closest_marker("wine"))
        or item.path.relative_to(ROOT / "tests").as_posix() in SLOW_FILES
    )


def pytest_ignore_collect(collection_path, config):
    """Importing the files that have no marked test would take a minute under Wine."""
    if config.option.markexpr == "wine" and collection_path.match("test_*.py"):
        is_marked = "mark.wine" in collection_path.read_text("utf-8")
        return None if is_marked or is_all_under_wine(collection_path) else True
    return None


def pytest_itemcollected(item):
    if is_all_under_wine(item.path) and not item.get_closest_marker("soak"):
        item.add_marker(pytest.mark.wine)
    if is_slow(item):
        item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def _forget_own_modules(tmp_path_factory):
    """Many tests write a `mine.py`, and none may be given an earlier one's."""
    modules, path, own = set(sys.modules), list(sys.path), str(tmp_path_factory.getbasetemp())
    yield
    sys.path[:] = [entry for entry in sys.path if entry in path or own not in entry]
    for name in sys.modules.keys() - modules:
        if own in str(getattr(sys.modules[name], "__file__", None)):
            del sys.modules[name]


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings, which is not part of the project."""
    folder = os.environ.get("SENSEPIPE_DATA")
    if folder and Path(folder).is_dir():
        return Path(folder).resolve()
    give_up = pytest.fail if os.environ.get("CI") else pytest.skip
    return give_up("SENSEPIPE_DATA does not name the folder of test data")


@pytest.fixture(scope="session")
def model_folder():
    """MediaPipe's models, fetched as for a user. Every process and later run shares the folder."""
    from sensepipe_plugins.track.landmarks import store

    folder = ROOT / "build/models"
    store.fill(folder, print)
    return folder


@pytest.fixture
def models(model_folder, monkeypatch):
    """Has nodes and commands take the models from that folder. Ask for it before `pipe`."""
    monkeypatch.setenv("SENSEPIPE_MODELS", str(model_folder))
    return model_folder


@pytest.fixture
def own_folders(tmp_path_factory, monkeypatch):
    """So that tokens and unsaved paintings go nowhere but here."""
    for name in (platform.STATE_FOLDER_VARIABLE, "TMPDIR"):
        monkeypatch.setenv(name, str(tmp_path_factory.mktemp(name)))
    monkeypatch.setattr(tempfile, "tempdir", None)


@pytest.fixture
def pipe(own_folders, tmp_path):
    """The `pipe` command, in an empty folder and with no display."""
    command = Pipe(tmp_path)
    yield command
    command.kill_all()


@pytest.fixture
def desktop(pipe):
    """A display of 1400 by 1100 for the `pipe` command."""
    if IS_WINDOWS and not IS_WINE:
        pytest.skip("it needs an empty screen, and xdotool")
    with WineDesktop() if IS_WINE else Desktop() as desktop:
        pipe.environment["DISPLAY"] = desktop.name
        yield desktop
        pipe.kill_all()


@pytest.fixture(scope="module")
def browser():
    from support.browser import chromium

    with chromium() as browser:
        yield browser
