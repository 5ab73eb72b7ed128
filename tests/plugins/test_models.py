"""Getting MediaPipe's models, from a package index of the test's own."""

import os
import shutil
import sys
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from sensepipe import ColorFrame, DeviceError, platform
from sensepipe.testing import Rig
from sensepipe_plugins.track.landmarks import download, store

WHEEL = "mediapipe-0.10.21-cp312-cp312-manylinux_2_28_x86_64.whl"
PIPELINE = """
    nodes.camera = { type = "webcam.camera", file = "wall.png", fallback.type = "sim.camera" }
    nodes.eye = { type = "track.face", in.frame = "camera", restart = %s }
"""


class Index:
    """Serves wheels as PEP 503 has it, and counts their downloads."""

    def __init__(self, root, models):
        self.folder, self._models = root / "mediapipe", models
        self.folder.mkdir(parents=True)
        self.downloads, self.may_answer = 0, threading.Event()
        self.may_answer.set()
        index = self

        class Handler(SimpleHTTPRequestHandler):
            def do_GET(self):
                if self.path.endswith(".whl"):
                    index.downloads += 1
                    index.may_answer.wait(120)
                super().do_GET()

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=root))
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()

    def publish(self, altered=None):
        with zipfile.ZipFile(self.folder / WHEEL, "w") as wheel:
            for file in self._models.glob("*.tflite"):
                module = "_".join(file.stem.split("_")[:2])
                contents = file.read_bytes()[:: -1 if file.stem == altered else 1]
                wheel.writestr(f"mediapipe/modules/{module}/{file.name}", contents)
            wheel.writestr("mediapipe/__init__.py", "raise SystemExit('it was run')")
            about = "mediapipe-0.10.21.dist-info"
            metadata = (
                "Metadata-Version: 2.1\nName: mediapipe\nVersion: 0.10.21\nRequires-Dist: jax\n"
            )
            wheel.writestr(f"{about}/METADATA", metadata)
            wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: false\n")
            wheel.writestr(f"{about}/RECORD", "")


@pytest.fixture
def index(model_folder, own_folders, tmp_path, monkeypatch):
    """An empty one, which is all that pip and uv know of. The cache is empty too."""
    index = Index(tmp_path / "index", model_folder)
    for name in list(os.environ):
        if name.startswith(("PIP_", "UV_", "SENSEPIPE_MODELS")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    address = f"http://127.0.0.1:{index.server.server_port}"
    settings = {"PIP_CONFIG_FILE": os.devnull, "PIP_INDEX_URL": address, "PIP_NO_CACHE_DIR": "1"}
    settings |= {"UV_NO_CONFIG": "1", "UV_DEFAULT_INDEX": address, "UV_NO_CACHE": "1"}
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    Image.new("RGB", (64, 48), "gray").save(tmp_path / "wall.png")
    yield index
    index.may_answer.set()
    index.server.shutdown()
    index.server.server_close()


def contents_of(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def cache():
    return platform.state_folder() / "models"


def simulated_frame():
    with Rig("sim.camera", resolution=[320, 240]) as camera:
        camera.run(0.01)
        return camera.sent("frame")[0]


def gray_frame():
    frame = simulated_frame()
    return ColorFrame(pixels=np.full((240, 320, 3), 99, np.uint8), intrinsics=frame.intrinsics)


def test_a_slow_download_is_shared_and_waited_for(index, pipe, model_folder):
    index.publish()
    index.may_answer.clear()
    pipe.write(PIPELINE % "true")
    run = pipe.start("run", "p.toml", "--for", "0.2")
    notice = run.next_notice()
    assert all(word in notice for word in ("0.10.21", "36 MB", "Apache-2.0", str(cache())))
    other = pipe.start("models")
    assert "Waiting for another process" in other.stdout.readline()
    index.may_answer.set()
    assert "ended before" not in run.communicate()[1] and "10 models" in other.communicate()[0]
    assert (run.returncode, other.returncode, index.downloads) == (0, 0, 1)
    assert contents_of(cache()) == contents_of(model_folder)


@pytest.mark.wine
def test_a_damaged_cache_heals(index, model_folder):
    index.publish()
    shutil.copytree(model_folder, cache())
    (cache() / "face_landmark.tflite").write_bytes(b"cut short")
    (cache() / ".sensepipe-download").mkdir()
    (cache() / ".sensepipe-download" / WHEEL).write_bytes(b"from a run that was killed")
    for lines in (1, 0):
        with Rig("track.face") as rig:
            rig.send("frame", gray_frame())
        assert len(rig.said) == lines
    assert contents_of(cache()) == contents_of(model_folder) and index.downloads == 1


def test_with_no_index_one_line_says_how_to_get_them(index, pipe):
    pipe.write(PIPELINE % "false")
    errors = pipe("run", "p.toml", "--for", "0.2", status=1).stderr
    (line,) = [line for line in errors.splitlines() if "could not be fetched" in line]
    assert "pipe models FOLDER" in line and "SENSEPIPE_MODELS" in line and "Traceback" not in errors


def test_a_simulator_that_stands_in_for_a_webcam_fetches_nothing(index, pipe):
    pipe.write(PIPELINE.replace('file = "wall.png", ', "") % "false")
    assert "stands in" in pipe("run", "p.toml", "--virtual-time", "--for", "0.05").stderr
    assert not cache().exists()


def test_a_wheel_with_another_model_in_it_is_refused(index):
    index.publish(altered="iris_landmark")
    with pytest.raises(DeviceError, match=r"iris_landmark\.tflite .* SHA-256"):
        store.fill(cache(), print)
    assert contents_of(cache()) == {}


@pytest.mark.parametrize("tool", ["uv", "the pip that Python bundles"])
def test_an_environment_with_no_pip(index, model_folder, monkeypatch, tool):
    uv = shutil.which("uv", path=Path(sys.executable).parent) or shutil.which("uv")
    if tool == "uv" and not uv:
        pytest.skip("uv is not installed")
    if tool != "uv" and not any(Path(os.__file__).parent.glob("ensurepip/*/pip-*.whl")):
        pytest.skip("this Python bundles no pip")
    monkeypatch.setattr(download, "find_spec", lambda name: None)
    monkeypatch.setenv("UV", uv if tool == "uv" else "no-such-program")
    index.publish()
    store.fill(cache(), print)
    assert contents_of(cache()) == contents_of(model_folder)


def test_a_named_folder_is_only_read(index, model_folder, tmp_path):
    index.publish()
    folder = shutil.copytree(model_folder, tmp_path / "mod\u00e8les")
    with Rig("track.face", models=folder) as rig:
        rig.send("frame", gray_frame())
    (folder / "face_landmark.tflite").write_bytes(b"")
    with (
        pytest.raises(DeviceError, match=r"face_landmark\.tflite is damaged.*pipe models"),
        Rig("track.face", models=folder) as rig,
    ):
        rig.send("frame", gray_frame())
    assert index.downloads == 0 and not cache().exists()


def test_depth_needs_no_models_and_says_once_if_its_colour_goes_unused(index):
    frame = simulated_frame()
    with Rig("track.face") as rig:
        rig.send("frame", frame)
        assert rig.said == [] and not cache().exists()
        for time in (0.03, 0.06):
            rig.send("frame", frame.replace(time=time, color=gray_frame().pixels))
        assert [pose.tracked for pose in rig.sent("pose")[1:]] == [True] * 3
    fetching, failure = rig.said
    assert "fetching" in fetching and "depth alone" in failure and "pipe models" in failure
