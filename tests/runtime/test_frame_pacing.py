"""When frames begin, against a modelled monitor in virtual time, and what their poses wait for."""

import math
from types import SimpleNamespace

import numpy as np
import pytest

from sensepipe import In, Renderer, Scene
from sensepipe.graph.check import plan_file
from sensepipe.testing import Rig
from support.command import ROOT
from support.monitor import ModelledMonitor
from support.paper import Paper

PERIOD = 1 / 59.94


def renderer(cpu, gpu=0.0, **monitor):
    """`cpu` gives each frame's cost from the node. The GPU's follows it."""

    class Costly(Renderer):
        scene: In[Scene]
        shown: bool = False  # a rig reads the usual one, and so would time every frame

        def open_display(self):
            self.run.virtual = False
            sleep = self._sensepipe_host._context.clock.advance
            display = ModelledMonitor(Paper(self), lambda: self.now, sleep, **monitor)
            display.ctx = SimpleNamespace(
                finish=lambda: display.sleep_until(display.gpu_busy_until)
            )
            return display

        def step(self):
            self.scene.latest()
            display = self.display
            display.sleep_until(self.now + cpu(self))
            display.gpu_busy_until = max(display.gpu_busy_until, self.now) + gpu

    return Costly


def frames_of(node, seconds, since=0.0, scene=None):
    """Rows of when each began, was expected, and was shown."""
    with Rig(node) as rig:
        rig._task._read_plan()
        rig._task._is_alone = True  # a rig's plan has the test in the same process
        if scene:
            rig.send("scene", scene)
        rig.run(seconds)
        frames = np.array(rig.node.display.frames)
    return frames[frames[:, 0] >= since].T


def missed(shown, period=PERIOD):
    return int(np.rint(np.diff(shown) / period - 1).sum())


def uneven(node):
    return node.rng.uniform(0.001, 0.003)


@pytest.mark.wine
@pytest.mark.parametrize("true_rate", [59.94, 60.05])
def test_frames_begin_shortly_before_the_refresh_that_they_are_predicted_to(true_rate):
    began, expected, shown = frames_of(renderer(uneven, 0.001, true_rate=true_rate), 40, since=1)
    assert missed(shown, 1 / true_rate) == 0 and expected == pytest.approx(shown)
    assert (shown - began).max() < 0.01


def test_a_timer_in_its_place_fills_the_queue_and_predicts_too_little():
    began, expected, shown = frames_of(renderer(uneven, 0.001, tells=False), 40, since=35)
    assert (shown - began).min() > 0.03 and (shown - expected).min() > 0.015


@pytest.mark.parametrize("most", [0.011, 0.016])
def test_a_cost_that_grows_and_shrinks_is_followed(most):
    def swell(node):
        return 0.002 + (most - 0.002) * math.sin(math.pi * min(node.now / 4, 1)) ** 2

    began, _, shown = frames_of(renderer(swell), 16)
    assert missed(shown) == 0 and shown[-1] - began[-1] < 0.007


@pytest.mark.parametrize("deadline", [0.006, 0.012])
def test_a_compositors_early_deadline_costs_two_refreshes_at_most(deadline):
    *_, shown = frames_of(renderer(uneven, deadline=deadline), 60)
    assert 1 <= missed(shown) <= 3 and missed(shown[shown > 10]) == 0


def test_rare_slow_frames_that_an_early_start_would_fit_cost_two_refreshes_at_most():
    def spiky(node):
        return 0.015 if len(node.display.frames) % 700 == 699 else 0.002

    *_, shown = frames_of(renderer(spiky), 90)
    assert missed(shown) == 2 and missed(shown[shown > 30]) == 0


def test_one_long_stall_is_forgotten():
    def stall(node):
        return 0.2 if len(node.display.frames) == 100 else 0.002

    began, _, shown = frames_of(renderer(stall), 15)
    leads = shown - began
    assert leads[110] > PERIOD / 2 and leads[-1] == pytest.approx(leads[90])
    assert leads[90] < 0.007


def test_frames_that_sometimes_outlast_a_period_get_the_queue_that_hides_them():
    def heavy(node):
        frame = len(node.display.frames)
        return 0.02 if frame % 100 == 99 else 0.014 if frame % 10 == 5 else 0.01

    paced, by_timer = (frames_of(renderer(heavy, tells=tells), 60)[2] for tells in (True, False))
    assert missed(paced) <= missed(by_timer) <= 1


def test_frames_that_need_the_cpu_and_the_gpu_to_overlap_keep_their_rate():
    *_, shown = frames_of(renderer(lambda _: 0.012, gpu=0.012), 160)
    # It tries at 0, 2, 10 and 42 s. Each costs a refresh to empty the queue, and one to fill it.
    assert missed(shown) <= 1 + 4 * 2 and missed(shown[shown > 45]) == 0


def test_timed_frames_begin_at_once():
    scene = Scene(at=0.5, frames=12)
    began, _, shown = frames_of(renderer(uneven), 3, since=0.1, scene=scene)
    assert missed(shown) == 0 and shown - began == pytest.approx(PERIOD)


def test_a_renderer_that_wakes_itself_is_still_paced():
    def restless(node):
        if len(node.display.frames) in range(40, 50):
            node.wake_at(node.now + 0.001)
        return 0.002

    began, _, shown = frames_of(renderer(restless), 2)
    assert missed(shown) == 0 and shown[-1] - began[-1] < 0.007


@pytest.mark.parametrize(
    "system",
    ["kinect-table", "realsense-window", "webcam-window", "view", "touch-table", "bunnyhop"],
)
def test_nothing_between_a_camera_and_a_projector_has_a_clock_of_its_own(system):
    nodes = {node.name: node for node in plan_file(ROOT / f"pipelines/{system}.toml").nodes}

    def sources(node):
        return [nodes[link.node] for link in node.spec.links]

    projectors = [node for node in nodes.values() if node.spec.kind == "Projector"]
    chain = [each for node in projectors for each in sources(node) if "track." in each.spec.type]
    for node in chain:
        assert node.spec.input_driven, node.name
        chain += [each for each in sources(node) if each.spec.kind != "Source"]
    assert "camera" in {each.name for node in chain for each in sources(node)}
