"""A short share of `make soak`."""

import os
import signal
from pathlib import Path

from support.chaos import survive
from support.command import eventually
from support.usage import name_of


def test_random_kills_tear_wedge_and_leak_nothing(pipe):
    done, _, _ = survive(pipe, kills=20, chains=2)
    assert done["killed"] == 20


def test_a_node_restarts_though_the_process_that_forks_workers_has_died(pipe):
    pipe.write("""
        nodes.count = { type = "mine:Count", restart = true }
        nodes.note = { type = "mine:Note", in.number = "count" }
    """)
    run = pipe.start("run", "p.toml")
    eventually(lambda: len(pipe.lines()) > 1)
    fork_server = int(Path(f"/proc/{run.pid}/task/{run.pid}/children").read_text())
    for pid in [fork_server, *(pid for pid in pipe.processes() if name_of(pid) == "count")]:
        os.kill(pid, signal.SIGKILL)
    eventually(lambda: pipe.numbers().count(1) == 2)
    run.send_signal(signal.SIGINT)
    assert run.wait() == 130
    eventually(lambda: not pipe.processes())


def test_a_run_needs_no_standard_input_or_output(pipe):
    pipe.write("""
        nodes.count = { type = "mine:Count", upto = 2 }
        nodes.note = { type = "mine:Note", in.number = "count" }
    """)
    pipe("run", "p.toml", preexec_fn=lambda: os.closerange(0, 2))
    assert pipe.numbers() == [1, 2]
