"""Crashes, hangs and signals."""

import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest

from support.command import SIGKILL, eventually
from support.soak import in_soak
from support.system import IS_WINDOWS, linux_only, windows_only
from support.usage import holders_of, shared_memory_of

FRAGILE = """
class Fragile(Note):
    trouble: str
    def step(self):
        super().step()
        if not Path("once").exists():
            Path("once").touch()
            exec(self.trouble)
        elif len(Path("notes").read_text().split()) > 50:
            self.end_run()
"""
STUCK = """
import subprocess
from ctypes import PyDLL
SLEEPER = [sys.executable, "-S", "-c", "import time; time.sleep(1000)"]
class Stuck(Source):
    when: str = "step"
    def _stick(self, when):
        if when == self.when:
            subprocess.Popen(SLEEPER)
            Path("stuck").touch()
            while True:  # with the GIL held
                PyDLL("kernel32").Sleep(10**6) if os.name == "nt" else PyDLL(None).sleep(1000)
    def start(self):
        self._stick("start")
    def step(self):
        self._stick("step")
class Tidy(Count):
    def start(self):
        subprocess.Popen(SLEEPER)
        Path("started").touch()
    def stop(self):
        Path("tidied").touch()
"""
STUCK_PIPELINE = 'nodes.tidy = { type = "mine:Tidy" }\nnodes.stuck = { type = "mine:Stuck" }'
SIGNALS = [signal.SIGINT, signal.SIGTERM, signal.SIGBREAK if IS_WINDOWS else signal.SIGHUP, SIGKILL]
CRASH = "import ctypes; ctypes.c_int.from_address(8).value"
CRASHED = "crashed with an access violation" if IS_WINDOWS else "was killed by signal 11"


def fragile(pipe, trouble):
    pipe.write(
        f"""
        nodes.count = {{ type = "mine:Count" }}
        nodes.fragile = {{ type = "mine:Fragile", in.number = "count", trouble = "{trouble}" }}
        """,
        FRAGILE,
    )


@pytest.mark.parametrize(
    "trouble, told",
    [
        (CRASH, CRASHED),
        ("os._exit(3)", "status 3"),
        ("time.sleep(999)", "hung"),
    ],
)
def test_a_restarted_process_takes_up_its_queue_where_it_left_off(pipe, trouble, told):
    fragile(pipe, trouble)
    result = pipe.run("--set", "fragile.restart=true")
    assert told in result.stderr and result.nodes["fragile"]["restarts"] == 1
    numbers = pipe.numbers()  # the source may send a few more after the sink has ended the run
    assert len(numbers) > 50 and numbers == list(range(1, len(numbers) + 1))


def test_a_source_that_has_finished_does_not_play_again_when_its_process_restarts(pipe):
    pipe.write(
        """
        nodes.count = { type = "mine:Count", upto = 3, group = "g" }
        nodes.crash = { type = "mine:Crash", rate = 50, group = "g", restart = true }
        nodes.note = { type = "mine:Note", in.number = "count" }
        """,
        """
        class Crash(Source):
            _steps = 0
            def step(self):
                self._steps += 1
                if self._steps == 10 and Path("once").exists():
                    self.finish()
                elif self._steps == 10:
                    Path("once").touch()
                    os._exit(1)
        """,
    )
    assert pipe.run().nodes["crash"]["restarts"] == 1 and pipe.numbers() == [1, 2, 3]


def test_a_sink_that_is_still_draining_at_the_end_is_waited_for(pipe):
    pipe.write(
        """
        nodes.count = { type = "mine:Count", upto = 14, rate = 1000 }
        nodes.slow = { type = "mine:Slow", in.number = "count" }
        """,
        """
        class Slow(Note):
            def step(self):
                for number in self.number:
                    time.sleep(0.45)
                    log("notes", number.value)
        """,
    )
    assert pipe.run().stderr == "" and pipe.numbers() == list(range(1, 15))


def test_without_restart_a_crash_stops_the_run(pipe):
    fragile(pipe, CRASH)
    assert f"fragile: its process {CRASHED}" in pipe.run(status=1).stderr
    assert pipe.processes() == []


def test_a_node_that_is_slow_to_start_is_named(pipe):
    pipe.write(STUCK_PIPELINE, STUCK)
    process = pipe.start("run", "p.toml", "--set", "stuck.when=start")
    while "stuck: is slow to start" not in (line := process.stderr.readline()):
        assert line


def test_a_run_ends_on_time_despite_a_stuck_node(pipe):
    pipe.write(STUCK_PIPELINE, STUCK)
    result = pipe.run("--for", 0.5, status=1)
    assert "stuck: did not stop in time" in result.stderr and result.nodes["tidy"]["steps"] > 0
    eventually(lambda: not pipe.processes())


@pytest.mark.parametrize("when", ["step", *(in_soak("start") if IS_WINDOWS else ["start"])])
@pytest.mark.parametrize("number", SIGNALS)
def test_a_signal_leaves_nothing_behind_though_a_node_is_stuck(pipe, number, when):
    pipe.write(STUCK_PIPELINE, STUCK)
    process = pipe.start("run", "p.toml", "--report", "report.json", "--set", f"stuck.when={when}")
    eventually(lambda: (pipe.folder / "stuck").exists() and (pipe.folder / "started").exists())
    memory = shared_memory_of(pipe.processes())
    assert IS_WINDOWS or process.pid in holders_of(memory)  # which reads /proc
    process.send_signal(number)
    assert "Traceback" not in process.communicate()[1]
    eventually(lambda: not pipe.processes(), patience=15)
    assert (pipe.folder / "tidied").exists()
    assert holders_of(memory) == set()
    assert list(Path(pipe.environment["TMPDIR"]).iterdir()) == []
    if number != SIGKILL:
        assert process.returncode == pipe.report()["status"] == 128 + number


@pytest.mark.parametrize("number", [signal.SIGINT, SIGKILL])
@windows_only("the next test is Linux's")
def test_a_console_event_as_workers_start_leaves_nothing_behind(pipe, number):
    pipe.write(STUCK_PIPELINE, STUCK)
    process = pipe.start("run", "p.toml")
    eventually(lambda: len(pipe.processes()) > 3)  # the first three are the command's
    process.send_signal(number)
    assert "Traceback" not in process.communicate()[1]
    eventually(lambda: not pipe.processes(), patience=15)


@linux_only("the last test is Windows's")
@pytest.mark.parametrize("number", [SIGNALS[0], *in_soak(*SIGNALS[1:])])
def test_a_signal_at_any_moment_of_start_up_leaves_nothing_behind(pipe, number):
    pipe.write(STUCK_PIPELINE, STUCK)
    for processes, pause in [(1, 0), (1, 0.15), (2, 0), (3, 0.05)]:
        process = pipe.start("run", "p.toml")
        eventually(lambda wanted=processes: len(pipe.processes()) >= wanted)
        time.sleep(pause)
        process.send_signal(number)
        if processes == 1:  # Python may swallow, or stick on, a Ctrl-C in its own first imports
            with suppress(subprocess.TimeoutExpired):
                process.wait(5)
            process.send_signal(number)
        said = process.communicate()[1]
        # Until it has read its `site` module, Python reports a Ctrl-C as a failure to start.
        never_began = process.returncode == 1 and said.startswith("Fatal Python error: init_")
        assert process.returncode in (-number, 128 + number) or never_began, said
        eventually(lambda: not pipe.processes(), patience=15)


@linux_only("on Windows, console events reach only the supervisor")
def test_a_signal_to_every_process_at_once_is_as_clean(pipe):
    pipe.write('nodes.tidy = { type = "mine:Tidy" }', STUCK)
    process = pipe.start("run", "p.toml")
    eventually((pipe.folder / "started").exists)
    for pid in sorted(pipe.processes(), key=lambda pid: pid != process.pid):
        os.kill(pid, signal.SIGTERM)
    assert process.communicate()[1] == "" and process.returncode == 143
    assert (pipe.folder / "tidied").exists()


def test_ctrl_c_stops_an_endless_virtual_run(pipe):
    pipe.write('nodes.tidy = { type = "mine:Tidy" }', STUCK)
    process = pipe.start("run", "p.toml", "--virtual-time")
    eventually((pipe.folder / "started").exists)
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130 and (pipe.folder / "tidied").exists()
