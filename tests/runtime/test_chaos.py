"""A short share of `make soak`."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from support.chaos import survive
from support.command import eventually
from support.system import IS_WINDOWS, linux_only
from support.usage import name_of


def test_random_kills_tear_wedge_and_leak_nothing(pipe):
    kills, chains = (5, 1) if IS_WINDOWS else (20, 2)  # where each restart is a new interpreter
    done, _, _ = survive(pipe, kills, chains)
    assert done["killed"] == kills


@linux_only("Windows has no fork server")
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


@linux_only("Windows has no fork server")
def test_a_worker_keeps_nothing_of_the_command_that_it_was_forked_from(pipe, tmp_path):
    nodes = """
        class Inherited(Source):
            number: Out[Number]

            def step(self):
                files = [fd.resolve().name for fd in Path("/proc/self/fd").iterdir()]
                print("held" in files, "p.toml" in Path("/proc/self/cmdline").read_text())
                print(repr(sys.stdin.read()), str(Path(sys.executable).parent) in sys.path)
                print(os.getpgid(os.getppid()) == os.getppid())
                self.end_run()
    """
    pipe.write('nodes.inherited.type = "mine:Inherited"', nodes)
    with (tmp_path / "held").open("w") as held:
        run = pipe.start("run", "p.toml", stdin=subprocess.PIPE, pass_fds=[held.fileno()])
        assert run.communicate("typed")[0].split() == ["False", "False", "''", "False", "True"]


def test_a_run_needs_no_standard_input_or_output(pipe):
    pipe.write("""
        nodes.count = { type = "mine:Count", upto = 2 }
        nodes.note = { type = "mine:Note", in.number = "count" }
    """)
    if IS_WINDOWS:  # as from a shortcut or Task Scheduler
        windowless = [Path(sys.executable).with_stem("pythonw"), "-m", "sensepipe", "run", "p.toml"]
        subprocess.run(windowless, cwd=pipe.folder, env=pipe.environment, check=True)
    else:
        pipe("run", "p.toml", preexec_fn=lambda: os.closerange(0, 2))
    assert pipe.numbers() == [1, 2]
