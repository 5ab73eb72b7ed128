"""`openxr.headset` on a real runtime with a simulated headset. `make monado` runs this."""

import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

from support.command import as_a_user, eventually
from support.desktop import Desktop
from support.pose_age import check_pose_age

PIPELINE = """
[nodes.headset]
type = "openxr.headset"
background = "#408020"
detail = 0.25
size = [200, 100]
in.scene = "carried"

[nodes.marks]
type = "scene.objects"
objects.above = { mesh = "sphere", size = 0.1, position = [0, 0.3, -1], color = "red" }
objects.right = { mesh = "sphere", size = 0.1, position = [0.3, 0, -1], color = "blue" }
objects.near = { mesh = "sphere", size = 0.02, position = [0, -0.05, -0.2], color = "magenta" }

[nodes.carried]
type = "scene.hud"
in.eye = "headset.head"
in.content = "marks"

[nodes.watch]
type = "mine:Watch"
in.head = "headset.head"
in.hand = "headset.right_hand"
"""
WATCH = """
class Watch(Sink):
    head: Queue[Pose]
    hand: In[Controller]

    def step(self):
        for head in self.head:
            hand = self.hand.latest()
            log("notes", int(head.tracked), *head.position, int(bool(hand and hand.tracked)))
"""


class Monado:
    def __init__(self, environment):
        self._environment = environment

    def start(self):
        socket = Path(self._environment["XDG_RUNTIME_DIR"], "monado_comp_ipc")
        for stale in socket.parent.iterdir():
            stale.unlink()
        self._service = subprocess.Popen(
            "monado-service", env=self._environment, preexec_fn=as_a_user
        )
        eventually(socket.exists)

    def kill(self):
        self._service.kill()
        self._service.wait()


@pytest.fixture
def headset_screen():
    with Desktop((1280, 720)) as screen:
        yield screen


@pytest.fixture
def monado(pipe, headset_screen, tmp_path_factory):
    pipe.environment |= {
        "XDG_RUNTIME_DIR": str(tmp_path_factory.mktemp("run")),
        "XR_RUNTIME_JSON": "/usr/share/openxr/1/openxr_monado.json",
    }
    switches = ["SIMULATED_ENABLE", "XRT_NO_STDIN", "XRT_COMPOSITOR_FORCE_XCB"]
    options = {
        "SIMULATED_LEFT": "simple",
        "SIMULATED_RIGHT": "simple",
        "DISPLAY": headset_screen.name,
    }
    monado = Monado({**pipe.environment, **dict.fromkeys(switches, "1"), **options})
    monado.start()
    pipe.write(PIPELINE, WATCH)
    yield monado
    monado.kill()


def middle(picture, color):
    lit = picture > 0.5 * picture.max(axis=-1, keepdims=True)
    rows, columns = np.nonzero((lit == color).all(axis=-1) & (picture.max(axis=-1) > 50))
    return np.array([columns.mean(), rows.mean()]) if len(rows) else None


def end(run):
    run.send_signal(signal.SIGINT)
    said = run.communicate()[1]
    assert run.returncode == 130, said
    assert "Traceback" not in said
    return said


@pytest.mark.parametrize("mirrored", [False, True])
def test_the_wearer_sees_it_the_right_way_round(pipe, monado, headset_screen, request, mirrored):
    if mirrored:
        request.getfixturevalue("desktop")
    run = pipe.start("run", "p.toml")
    eventually(lambda: run.poll() or len(pipe.lines()) > 20)
    screen = headset_screen.screenshot().astype(int)
    end(run)
    rows, columns = np.nonzero(screen.any(axis=-1))
    both = screen[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    assert both.any(axis=-1).mean() > 0.95, "part of each eye is black"
    nears = []
    for eye in np.array_split(both, 2, axis=1):
        centre = np.array(eye.shape[1::-1]) / 2
        assert np.median(eye, axis=(0, 1)) == pytest.approx([64, 128, 32], abs=2)
        above, right = middle(eye, (1, 0, 0)) - centre, middle(eye, (0, 0, 1)) - centre
        assert -above[1] > 4 * abs(above[0])
        assert right[0] > 4 * abs(right[1])
        nears.append(middle(eye, (1, 0, 1))[0])
    assert nears[0] > nears[1] + 10
    tracked, _, height, _, hand = map(float, pipe.lines()[15].split())
    assert (tracked, hand) == (1, 1)
    assert 1 < height < 2


def test_unlit_grey_is_128(pipe, monado, headset_screen):
    room = '{ mesh = "box", size = 20, color = "#808080", lit = false }'
    pipe.write(PIPELINE.replace("objects.above", f"objects.room = {room}\nobjects.above"), WATCH)
    run = pipe.start("run", "p.toml")
    eventually(lambda: run.poll() or len(pipe.lines()) > 20)
    screen = headset_screen.screenshot()
    end(run)
    assert np.median(screen[screen.any(axis=-1)], axis=0).tolist() == [128] * 3


def test_the_poses_age_is_the_time_from_reading_it_to_handing_over(pipe, monado):
    check_pose_age(pipe, "sensepipe_plugins.openxr.headset:OpenXRHeadset")


def test_a_runtime_that_is_killed_is_waited_for(pipe, monado):
    run = pipe.start("run", "p.toml")
    eventually(lambda: len(pipe.lines()) > 5)
    monado.kill()
    eventually(lambda: pipe.lines()[-1].startswith("0"))
    seen, held = (line.split()[1:4] for line in pipe.lines()[-2:])
    assert np.array(held, float) == pytest.approx(np.array(seen, float), abs=0.05)
    monado.start()
    eventually(lambda: pipe.lines()[-1].startswith("1"))
    said = end(run)
    assert said.count("disconnected") == said.count("connected again") == 1


def test_with_no_service_the_simulator_stands_in(pipe, monado):
    monado.kill()
    result = pipe.run("--for=0.1", file="openxr.toml")
    assert "no OpenXR runtime is running" in result.nodes["headset"]["fallback"]


def test_the_shipped_pipeline(pipe, monado):
    flags = ["--for=3", "--no-fallback", "--set=headset.detail=0.25", "--set=headset.seated=true"]
    assert pipe.run(*flags, file="openxr.toml").nodes["headset"]["steps"] > 3
