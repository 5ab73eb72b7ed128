"""Nodes that check all that they read, and a loop that kills, stops and starves them."""

import os
import signal
import time
from collections import Counter
from contextlib import suppress

import numpy as np
import psutil

from support.command import eventually
from support.system import IS_WINDOWS
from support.usage import name_of, usage_of

NODES = """
class Block(Message):
    value: int
    data: NDArray[np.uint32]

class Writer(Source):
    block: Out[Block]
    rate = 40

    def step(self):
        value, size = int(self.rng.integers(1, 2**31)), int(self.rng.choice([9, 4000, 200_000]))
        data = self.block.empty(size, np.uint32) if value % 2 else np.empty(size, np.uint32)
        data.fill(value)
        self.block.send(Block(value=value, data=data))

class Check(Filter):
    newest: In[Block]
    every: Queue[Block]
    passed: Out[Block]
    label: str
    _held = ()

    def step(self):
        came = [*self.every, *filter(None, [self.newest.fresh()])]
        self._held = [*self._held, *came][-6:]  # pinned, so that a kill leaves pins behind
        if not all((block.data == block.value).all() for block in came + self._held):
            log("faults", "torn", self.label)
        if came:
            self.passed.send(came[-1])
            Path(f"alive-{self.label}").touch()

class Plate(Source):
    scene: Out[Scene]
    rate = 30

    def step(self):
        height = -0.012 + 0.004 * np.sin(3 * self.now)
        plate = Model(mesh="box", size=(0.1, 0.02, 0.1), position=vec(0, height, 0))
        self.scene.send(Scene(objects={"plate": plate}))

class Hand(Sink):
    "No force may pass the device's peak, or leap up: not even after a gap in the ticks."
    state: Queue[Stylus]
    rate = 10
    _last = None

    def step(self):
        for state in self.state:
            force, (time, before) = np.linalg.norm(state.force), self._last or (state.time, 9)
            if not force <= min(3.3, 0.5 + (before if state.time < time + 0.25 else 0)):
                log("faults", "force", state.time, force, time, before)
            if force > 0.5:
                Path("alive-hand").touch()
            self._last = (state.time, force)
"""


def pipeline(chains):
    """Each node's table. All but the hand may be killed."""
    tables = {
        "plate": 'type = "mine:Plate"',
        "stylus": 'type = "sim.stylus", in.scene = "plate", path = "path.csv"',
    }
    for chain in range(chains):
        tables[source := f"w{chain}"] = 'type = "mine:Writer"'
        for name in (f"a{chain}", f"b{chain}"):
            wires = f'in.newest = "{source}", in.every = "{source}"'
            tables[source := name] = f'type = "mine:Check", label = "{name}", {wires}'
    lines = [f"nodes.{name} = {{ {table}, restart = true }}" for name, table in tables.items()]
    return "\n".join([*lines, 'nodes.hand = { type = "mine:Hand", in.state = "stylus" }']), tables


def survive(pipe, kills, chains, seed=0):
    """Returns what was done, and on Linux the run's usage before and after."""
    text, victims = pipeline(chains)
    pipe.write(text, NODES)
    rows = [f"{t},{0.01 * (t % 2)},{-0.009 if t % 3 else 0.01},0" for t in range(9999)]
    (pipe.folder / "path.csv").write_text("\n".join(["time,x,y,z", *rows]))
    with (pipe.folder / "said").open("w") as said:
        run = pipe.start("run", "p.toml", stderr=said)

    def all_work():
        for sign in pipe.folder.glob("alive-*"):
            sign.unlink()
        eventually(lambda: run.poll() or len(list(pipe.folder.glob("alive-*"))) > 2 * chains)
        assert run.poll() is None, pipe.lines("said")[-20:]
        return None if IS_WINDOWS else usage_of(pipe.processes())

    before = all_work()
    done = _inject_faults(pipe, run, victims, kills, np.random.default_rng(seed))
    after = all_work()
    run.send_signal(signal.SIGINT)
    assert run.wait() == 130, pipe.lines("said")[-20:]
    eventually(lambda: not pipe.processes())
    assert pipe.lines("faults") == [], pipe.lines("faults")
    assert not any("Traceback" in line for line in pipe.lines("said"))
    assert IS_WINDOWS or after[2] == before[2], "files are left open"
    return done, before, after


def _inject_faults(pipe, run, victims, kills, rng):
    done, stopped, killed = Counter(), {}, set()
    while (done["killed"] < kills or stopped) and run.poll() is None:
        time.sleep(rng.exponential(0.05))
        living = [p for p in pipe.processes() if name_of(p) in victims and p not in killed]
        with suppress(ProcessLookupError, psutil.Error):
            for pid in [pid for pid, until in stopped.items() if time.monotonic() > until]:
                del stopped[pid]
                psutil.Process(pid).resume()
            if len(living) < len(victims) / 3 or done["killed"] >= kills:
                continue
            pid = int(rng.choice(living))
            fault = rng.choice(["killed", "stopped", "starved"], p=[0.7, 0.2, 0.1])
            if fault == "starved" and IS_WINDOWS:
                psutil.Process(pid).nice(psutil.IDLE_PRIORITY_CLASS)
            elif fault == "starved":
                os.sched_setscheduler(pid, os.SCHED_IDLE, os.sched_param(0))
            elif fault == "stopped":
                psutil.Process(pid).suspend()
                stopped[pid] = time.monotonic() + rng.exponential(1)
            else:
                psutil.Process(pid).kill()
                killed.add(pid)
            done[str(fault)] += 1
    return done
