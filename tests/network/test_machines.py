"""The `[machines]` table, keys, and the wall."""

import itertools
import tomllib

import numpy as np
import pytest

from sensepipe import Lines
from sensepipe_plugins.network.clock import ClockEstimator
from support.browser import expect, open_page
from support.command import ROOT
from support.phones import free_port, start_listening
from support.pictures import draw, is_red, views_of_screen
from support.privacy import is_private

COUNTING = """
machines = { one = "127.0.0.1:7001", two = "127.0.0.1:7002", idle = "127.0.0.1:7003" }
nodes.count = { type = "mine:Count", upto = 5 }
nodes.note = { type = "mine:Note", in.number = "count", machine = "two" }
"""


def test_without_a_machine_the_whole_file_runs_here(pipe):
    pipe.write(COUNTING)
    assert list(pipe.run().nodes) == ["count", "note"]
    assert pipe.numbers() == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--machine=tow", 'there is no machine "tow". Did you mean two?'),
        ("--set=note.machine=on", 'nodes.note.machine: there is no machine "on"'),
        ("--machine=two", "two.pem: cannot be read: No such file or directory. Run `pipe keys`"),
        ("--machine=idle", "no node runs on idle"),
        ("--set=machines.two=0.0.0.0", "two needs its own IPv4 address"),
        ("--set=machines.two=lab.local", "two needs its own IPv4 address"),
        ("--set=machines.two=127.0.0.1:7001", "one and two are both at 127.0.0.1:7001"),
    ],
)
def test_a_fault_is_refused_with_its_cause(pipe, flag, words):
    pipe.write(COUNTING)
    said = pipe("run", "p.toml", flag, status=2).stderr
    assert words in said
    assert "1 problem\n" in said


def test_forces_and_projectors_stay_at_home(pipe):
    push = """
        from sensepipe_plugins.haptics import Forces

        class Push(Source):
            forces: Out[Forces]
    """
    stylus = 'nodes.stylus = { type = "sim.stylus", in.forces = "push", machine = "two" }'
    pipe.write(f'{COUNTING}nodes.push.type = "mine:Push"\n{stylus}', push)
    assert "Forces messages never cross the network" in pipe("check", "p.toml", status=2).stderr
    said = pipe("check", "wall.toml", "--set=left-view.machine=right", status=2).stderr
    assert "a projector runs with its renderer" in said


def test_keys_are_private_never_overwritten_and_tied_to_their_address(pipe):
    pipe.write(COUNTING)
    pipe("keys", "p.toml")
    key = pipe.folder / "p.keys/two.pem"
    assert is_private(key)
    assert "is there already" in pipe("keys", "p.toml", status=2).stderr
    moved = pipe("run", "p.toml", "--machine=two", "--set=machines.two=127.0.0.2", status=2)
    assert "is for a machine at 127.0.0.1, not at 127.0.0.2" in moved.stderr
    key.write_bytes(key.read_bytes()[:700])
    assert "is not a whole key" in pipe("run", "p.toml", "--machine=two", status=2).stderr


def test_the_wall_on_three_machines_is_inspected_recorded_and_replayed(pipe, browser):
    flags = ["wall.toml", "--headless", "--for=120"]
    for name in ("left", "middle", "right"):
        flags += [f"--set=machines.{name}=127.0.0.1:{free_port()}", f"--set={name}.rate=5"]
    pipe("keys", "wall.toml")
    others = [pipe.start("run", *flags, f"--machine={name}") for name in ("middle", "right")]
    left, url = start_listening(pipe, *flags, "--machine=left", "--inspect", "--record=a.mcap")
    page = open_page(browser, url, viewport={"width": 1400, "height": 900})
    expect(page.locator("#details td").nth(1)).to_have_text("up", timeout=60_000)
    expect(page.locator("#paths")).to_contain_text("link → left-view → left", timeout=60_000)
    page.screenshot(path=pipe.folder / "inspector.png")
    page.context.close()
    for run in (left, *others):
        run.terminate()
        assert run.wait() == 143
    assert b"PRIVATE KEY" not in (pipe.folder / "a.mcap").read_bytes()
    pipe("replay", "a.mcap", "--headless", "--virtual-time", "--report=report.json")
    assert pipe.report()["nodes"]["left-view"]["inputs"]["eye"]["received"] > 0


@pytest.mark.parametrize("seed", range(4))
def test_a_line_is_continuous_across_the_walls_seams(seed):
    rng, size = np.random.default_rng(seed), (640, 360)
    nodes = tomllib.loads((ROOT / "pipelines/wall.toml").read_text())["nodes"]
    keys = ["lower_left", "lower_right", "upper_left"]
    screens = [[nodes[f"{n}-view"][key] for key in keys] for n in ("left", "middle", "right")]
    eye = rng.uniform([-0.4, -0.3, 0.6], [0.4, 0.3, 2])
    for left, right in itertools.pairwise(screens):
        on_seam = np.add(right[0], [0, rng.uniform(0.1, 0.55), 0])
        beyond, way = eye + rng.uniform(1.5, 4) * (on_seam - eye), rng.uniform(-0.1, 0.1, 3)
        way += np.cross(on_seam - eye, [0, 0.2, 0])
        line = Lines(ends=np.float32([[beyond - way, beyond + way]]), color="red")
        rows = []
        for corners, column in [(left, -1), (right, 0)]:
            picture = draw({"line": line}, views_of_screen(corners, eye), size)
            rows.append(np.flatnonzero(is_red(picture[:, column])).mean())
        assert abs(rows[0] - rows[1]) <= 1


def test_a_far_clock_is_followed_through_jitter_and_a_suspend():
    rng, clock, errors = np.random.default_rng(1), ClockEstimator(), []

    def far(time):
        return 5000 + time * 1.0002 - 30 * (time > 100)

    for left in np.arange(0, 200, 0.1):
        out, back = 0.005 + rng.exponential(0.002, 2)
        clock.note(left, far(left + out), far(left + out + 0.05), left + out + 0.05 + back)
        if left % 100 > 3 and left % 100 < 99:
            errors.append(clock.local(far(left)) - left)
    assert max(map(abs, errors)) < 0.001
    assert clock.drift == pytest.approx(200e-6, abs=20e-6)
