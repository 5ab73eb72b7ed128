"""Touching what a depth camera sees."""

import numpy as np
import pytest
from PIL import Image

from sensepipe import DepthFrame, Intrinsics
from sensepipe.testing import Rig
from support.touch import run_out, stylus_on, write_path

PLATE, DEPTH = -0.04, 0.035
WATCH = """
class Watch(Sink):
    state: Queue[Stylus]

    def step(self):
        for state in self.state:
            log("notes", state.time, *state.position, *state.proxy, *state.force)
"""


@pytest.fixture
def relief():
    with Rig("scene.relief", near=1.0) as rig:
        yield rig


def scene_of(relief, metres, time):
    lens = Intrinsics(fx=140, fy=140, cx=79.5, cy=59.5)
    depth = np.uint16(metres * 1000)
    relief.send("frame", DepthFrame(depth=depth, scale=0.001, intrinsics=lens, time=time))
    return relief.sent("scene")[-1]


def test_near_things_rise_and_the_unseen_lies_flat(relief):
    metres = np.full((120, 160), 3.0)
    metres[:60, :80], metres[:60, 80:], metres[60:, :80] = 1.0, 1.3, 0
    for frame in range(30):
        scene = scene_of(relief, metres, frame / 30)
    heights = []
    for x, y in [(-0.04, 0.03), (0.04, 0.03), (-0.04, -0.03), (0.04, -0.03)]:
        with stylus_on([(0, x, y, 0.01), (0.2, x, y, -0.045)], scene.objects) as stylus:
            heights.append(run_out(stylus).proxy[-1, 2] - PLATE)
    assert heights == pytest.approx([DEPTH, DEPTH / 2, 0, 0], abs=1e-4)


@pytest.mark.parametrize("hand", ["rigid", "soft"])
def test_something_that_leaps_into_view_pushes_steadily_and_never_passes_the_tip(relief, hand):
    rng = np.random.default_rng(0)

    def next_frame(time):
        metres = rng.normal(1.0 if 1 < time < 2 else 1.55, 0.005, (120, 160))
        stylus.send("scene", scene_of(relief, metres, time))

    rows = [(0, 0, 0, -0.02), (0.7, 0, 0, -0.039), (3, 0.03, 0, -0.039)]
    with stylus_on(rows, hand=hand, stiffness=250) as stylus:
        touch = run_out(stylus, next_frame)
    assert touch.touching[touch.time > 0.7][:1300].all()
    assert touch.proxy[touch.time < 2][-1, 2] == pytest.approx(PLATE + DEPTH, abs=0.001)
    assert touch.steps.max() < 0.05


def test_the_shipped_pipeline_on_a_real_clip(pipe, data):
    times = np.arange(1, 6, 0.05)
    sweep = np.column_stack([times, 0.05 * np.sin(times), 0.03 * np.sin(1.7 * times), times * 0])
    sweep[:, 3] = PLATE - 0.002
    write_path(pipe.folder / "path.csv", [(0, *sweep[0, 1:3], 0.02), *sweep])
    pipe.write("", WATCH)
    pipe.environment["PYTHONPATH"] = str(pipe.folder)
    settings = ["camera.type=files.depth", f"camera.folder={data}/depth/desk", "window.rate=2"]
    settings += ["stylus.type=sim.stylus", "stylus.path=path.csv"]
    settings += ["watch.type=mine:Watch", "watch.in.state=stylus"]
    flags = ["--virtual-time", "--for=6", "--snapshot=.", *(f"--set={s}" for s in settings)]
    nodes = pipe.run(*flags, file="touch-depth.toml").nodes

    felt = np.loadtxt(pipe.folder / "notes")
    proxy, force = felt[:, 4:7], felt[:, 7:]
    assert nodes["stylus"]["inputs"]["scene"]["received"] > 50
    assert proxy[:, 2].min() >= PLATE
    assert np.ptp(proxy[1200:, 2]) > 0.005
    assert np.linalg.norm(force, axis=1).max() <= 3.3
    assert np.linalg.norm(np.diff(force, axis=0), axis=1).max() < 0.15
    assert np.asarray(Image.open(pipe.folder / "window.png"))[200:500, 200:700].std() > 15
