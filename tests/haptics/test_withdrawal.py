"""The effects of a node that fails, hangs or is removed go; those of a healthy one stay."""

import signal

import numpy as np
import psutil
import pytest

from support.command import eventually

PIPELINE = """
[nodes.pusher]
type = "mine:Pusher"

[nodes.steady]
type = "mine:Once"

[nodes.stylus]
type = "sim.stylus"
hand = "rigid"
in.forces = ["pusher", "steady"]

[nodes.watch]
type = "mine:Watch"
in.state = "stylus"
"""
NODES = """
from sensepipe_plugins.haptics import Forces, Push

class Pusher(Source):
    '''Pushes along x, with a long fade once it is in. Files in the folder tell it to fail.'''
    forces: Out[Forces]
    fails_at: float = 1e9
    lets_go_at: float = 1e9
    quiet_for: float = 0
    rate = 50

    def start(self):
        log("pids", os.getpid())
        self._began = self.now

    def step(self):
        while Path("hang").exists():
            time.sleep(0.01)
        if Path("raise").exists() or self._began < self.fails_at <= self.now:
            raise RuntimeError("asked to")
        age = self.now - self._began - self.quiet_for * (self._began > 0)
        if age >= 0 and not Path("quiet").exists():
            push = Push(force=vec(0.5, 0, 0), fade=0 if age < 0.5 else 1000)
            self.forces.send(Forces(effects={"push": push} if age < self.lets_go_at else {}))
            if age >= 0.5:
                Path("long fade").touch()

class Once(Source):
    forces: Out[Forces]

    def step(self):
        self.forces.send(Forces(effects={"push": Push(force=vec(0, 0.3, 0))}))
        self.finish()

class Watch(Sink):
    state: Queue[Stylus]

    def is_finite(self):
        return True  # so that the run outlasts Once

    def step(self):
        if states := list(self.state):
            log("felt", "\\n".join(f"{s.time} {s.force[0]} {s.force[1]}" for s in states))
"""


def felt(pipe):
    """Rows of the time, the pusher's force, and the steady node's."""
    return np.array([line.split() for line in pipe.lines("felt")[:-1]], float).reshape(-1, 3)


def comes_to(pipe, pushed):
    """The steady force is whole too, so the stylus has not merely cut everything."""

    def has_come():
        last = [line.split()[1:] for line in pipe.lines("felt")[-2:-1]]
        return last and list(map(float, last[0])) == pytest.approx([pushed, 0.3])

    eventually(has_come)


def start(pipe, *flags):
    pipe.write(PIPELINE, NODES)
    process = pipe.start("run", "p.toml", *flags)
    eventually((pipe.folder / "long fade").exists)
    comes_to(pipe, 0.5)
    return process


def end(process):
    process.send_signal(signal.SIGINT)
    process.communicate()


@pytest.mark.parametrize("lets_go_at", [1e9, 0.8])
def test_they_go_smoothly_at_a_failure_and_come_back_gently(pipe, lets_go_at):
    pipe.write(PIPELINE, NODES)
    settings = ["restart=true", "fails_at=1", "quiet_for=0.5", f"lets_go_at={lets_go_at}"]
    pipe.run("--virtual-time", "--for=4", *(f"--set=pusher.{each}" for each in settings))
    time, pushed, steady = felt(pipe).T
    assert pushed[time < 1][-1] == pytest.approx(0.5, abs=0.001)
    assert not pushed[(time > 1.16) & (time < 1.5)].any()
    assert pushed[-1] == pytest.approx(0.5, abs=0.002)
    assert np.abs(np.diff(pushed)).max() < 0.004
    assert steady[time > 0.31] == pytest.approx(0.3)


@pytest.mark.parametrize("how", ["raise", "kill"])
def test_they_stay_away_until_a_restarted_node_sends_again(pipe, how):
    process = start(pipe, "--set=pusher.restart=true")
    (pipe.folder / "quiet").touch()
    if how == "kill":
        psutil.Process(pipe.numbers("pids")[0]).kill()
    else:
        (pipe.folder / "raise").touch()
    eventually(lambda: len(pipe.numbers("pids")) > 1)
    (pipe.folder / "raise").unlink(missing_ok=True)
    comes_to(pipe, 0)
    (pipe.folder / "quiet").unlink()
    eventually(lambda: felt(pipe)[-1, 1] > 0)
    end(process)


@pytest.mark.parametrize("restart", ["true", "false"])
def test_they_go_while_a_node_hangs(pipe, restart):
    process = start(pipe, f"--set=pusher.restart={restart}")
    (pipe.folder / "hang").touch()
    comes_to(pipe, 0)
    (pipe.folder / "hang").unlink()
    eventually(lambda: felt(pipe)[-1, 1] > 0)
    end(process)


def test_they_go_while_a_process_is_stopped(pipe):
    process = start(pipe)
    (pid,) = pipe.numbers("pids")
    (pipe.folder / "quiet").touch()  # so that what comes back is the message from before
    psutil.Process(pid).suspend()
    comes_to(pipe, 0)
    psutil.Process(pid).resume()
    eventually(lambda: felt(pipe)[-1, 1] > 0)
    end(process)


@pytest.mark.parametrize("edit", ["removed", "replaced"])
def test_they_go_with_a_node_that_an_edit_takes_away(pipe, edit):
    process = start(pipe, "--watch")
    if edit == "removed":
        edited = PIPELINE[PIPELINE.index("[nodes.steady]") :].replace('"pusher", ', "")
    else:
        edited = PIPELINE.replace('"mine:Pusher"', '"mine:Pusher"\nquiet_for = 1e9')
    (pipe.folder / "p.toml").write_text(edited)
    comes_to(pipe, 0)
    end(process)


def test_a_stylus_that_reconnects_does_not_take_up_a_failed_nodes_effects(pipe):
    unplugged = """
from sensepipe_plugins.sim.stylus import SimulatedStylus

class Unplugged(SimulatedStylus):
    def tend_device(self, newest):
        if 0.9 <= self.now < 1:
            raise Disconnected("unplugged")
"""
    pipe.write(PIPELINE.replace("sim.stylus", "mine:Unplugged"), NODES + unplugged)
    settings = ["restart=true", "fails_at=1", "quiet_for=9"]
    pipe.run("--virtual-time", "--for=2.5", *(f"--set=pusher.{each}" for each in settings))
    time, pushed, steady = felt(pipe).T
    assert pushed[time < 0.9][-1] == 0.5
    assert not pushed[time > 1].any()
    assert steady[-1] == pytest.approx(0.3)
