"""What every stylus must do. Each is run once, in real time, along the same path."""

import pickle
from types import SimpleNamespace

import numpy as np
import pytest

from sensepipe.geometry import rotation_matrix
from support.command import Pipe
from support.openhaptics import Omni
from support.touch import felt, write_path

# Out of a ball that it starts in; onto the floor; a roll and a button; then far into the floor.
PATH = [
    (0.0, -0.04, 0.02, 0.0, 0, 0),
    (0.4, -0.04, 0.02, 0.0, 0, 0),
    (0.8, 0.0, 0.02, 0.0, 0, 0),
    (1.1, 0.0, -0.002, 0.0, 0, 2),
    (2.0, 0.02, -0.002, 0.01, 2.5, 1),
    (2.4, 0.02, -0.03, 0.01, 2.5, 1),
    (900, 0.02, -0.03, 0.01, 2.5, 1),
]
PIPELINE = """
[nodes.stylus]
{stylus}
position = [1, 2, 3]
rotation_deg = [0, 0, 90]
stiffness = 300
in.scene = "things"

[nodes.things]
type = "scene.objects"
objects.floor = {{ mesh = "box", size = [0.1, 0.3, 0.3], position = [1.05, 2, 3] }}
objects.ball = {{ mesh = "sphere", size = 0.02, position = [0.98, 1.96, 3] }}

[nodes.watch]
type = "mine:Watch"
in = {{ state = "stylus", workspace = "stylus" }}
"""
WATCH = """
import pickle
from sensepipe_plugins.haptics import Workspace

class Watch(Sink):
    state: Queue[Stylus]
    workspace: In[Workspace]

    def start(self):
        self._states = []

    def step(self):
        self._states += self.state
        last = self._states[-1] if self._states else None
        if last and last.position[0] > 1.0299 and last.force[0] < -2:
            self.end_run()

    def stop(self):
        Path("felt").write_bytes(pickle.dumps((self._states, self.workspace.latest())))
"""
STYLUSES = {
    "simulator": 'type = "sim.stylus"\npath = "path.csv"\nhand = "rigid"',
    "phantom": 'type = "phantom.stylus"',
}


@pytest.fixture(scope="module", params=STYLUSES)
def run(request, tmp_path_factory, openhaptics):
    pipe = Pipe(tmp_path_factory.mktemp(request.param))
    omni = Omni(pipe, openhaptics, PATH)
    write_path(pipe.folder / "path.csv", PATH, "time,x,y,z,roll,button")
    pipe.write(PIPELINE.format(stylus=STYLUSES[request.param]), WATCH)
    report = pipe.run().nodes
    assert omni.misuses == omni.is_open == 0
    states, workspace = pickle.loads((pipe.folder / "felt").read_bytes())
    return SimpleNamespace(**vars(felt(states)), report=report, workspace=workspace)


def test_it_reports_its_place_in_the_room(run):
    assert run.position[0] == pytest.approx((0.98, 1.96, 3), abs=1e-6)
    assert run.position[-1] == pytest.approx((1.03, 2.02, 3.01), abs=2e-4)
    angle = np.pi / 2 + 2.5
    assert rotation_matrix(run.orientation[-1])[:, 0] == pytest.approx(
        (np.cos(angle), np.sin(angle), 0)
    )


def test_it_reports_its_buttons(run):
    assert list(dict.fromkeys(run.buttons)) == [0, 2, 1]


def test_it_reports_its_workspace(run):
    assert run.workspace.size == pytest.approx((0.16, 0.12, 0.07))
    assert run.workspace.pose.position == pytest.approx((1, 2, 3))
    assert run.workspace.peak == 3.3


def test_it_sends_each_tick_in_order(run):
    assert (np.diff(run.time) > 0).all()
    assert run.report["stylus"]["steps"] == run.report["stylus"]["outputs"]["state"]["sent"]
    assert run.report["watch"]["inputs"]["state"]["dropped"] == 0


def test_there_is_no_force_in_what_it_starts_in_or_in_free_space(run):
    free = run.position[:, 0] < 0.9999
    assert free[0]
    assert not run.newtons[free].any()
    assert not run.touching[free].any()


def test_a_wall_is_a_spring_that_the_proxy_stays_out_of(run):
    sliding = (abs(run.position[:, 0] - 1.002) < 1e-9) & (run.position[:, 1] > 2.002) & ~run.limited
    assert np.median(run.force[sliding], axis=0) == pytest.approx((-0.6, 0, 0), abs=0.003)
    assert run.touching[sliding].all()
    assert run.proxy[:, 0].max() <= 1


def test_it_says_when_the_force_is_limited(run):
    assert run.limited[run.position[:, 0] > 1.012].all()
