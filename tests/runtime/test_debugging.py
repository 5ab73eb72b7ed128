"""`breakpoint()` in a node, on a terminal and with commands from a pipe."""

import subprocess
import sys
import time

import psutil
import pytest

from sensepipe.runtime.supervisor import SIGNAL_STOP_TIMEOUT
from sensepipe.runtime.worker_handle import HUNG_AFTER
from support.command import PIPE, eventually
from support.openhaptics import Omni, build_library
from support.soak import in_soak
from support.system import IS_WINDOWS
from support.terminal import Terminal

NODES = """
import pdb

class Stops(Count):
    when: str = "step"
    def start(self):
        log("pids", os.getpid())
        if self.when == "start":
            breakpoint()
            log("notes", "went on")
    def step(self):
        super().step()
        if self.when == "always" or (self.when == "step" and self._sent == 3):
            print("before the prompt")
            breakpoint()
            print("stepped over")
            log("notes", "went on")
        if self.when == "asked" and Path("ask").exists():
            Path("ask").unlink()
            pdb.set_trace()
    def stop(self):
        if self.when == "stop":
            breakpoint()
            log("notes", "went on")
        log("stops", self.when)

class Draws(Renderer):
    views: In[Views] = optional()
    when: str = "draw"
    def draw(self, ctx, view):
        if not Path("notes").exists():
            breakpoint()
            log("notes", "went on")

class Threaded(Count):
    def start(self):
        self._thread = threading.Thread(target=self._work)
        self._thread.start()
    def _work(self):
        breakpoint()
        log("notes", "went on")
    def stop(self):
        self._thread.join()

class Chatty(Count):
    def step(self):
        print("printed by another")
        self.say("said by another" + " " * 1000)
        log("chat", self.now)
        log("states", self.observe_run()["a"]["state"])
"""
STOPS = 'nodes.a = { type = "mine:Stops", restart = true }\n'
PROMPT = "(Pdb) "


def command(terminal, line):
    terminal.type(line + "\n")
    return terminal.until(PROMPT)


def at_prompt(pipe, *arguments, pipeline=STOPS):
    pipe.write(pipeline, NODES)
    terminal = Terminal(pipe, PIPE, "run", "p.toml", *arguments)
    terminal.before = terminal.until(PROMPT)
    return terminal


def run_with(pipe, commands, *arguments, pipeline=STOPS):
    pipe.write(pipeline, NODES)
    process = pipe.start("run", "p.toml", "--headless", *arguments, stdin=subprocess.PIPE)
    shown, said = process.communicate(commands)
    assert process.returncode == 0 and "Traceback" not in said, said
    return shown, said


@pytest.mark.parametrize("clock", [[], *in_soak(["--virtual-time"])])
@pytest.mark.parametrize("when", ["start", "step", "draw", "stop"])
def test_commands_may_come_from_a_pipe(pipe, when, clock):
    node = '"mine:Draws", size = [8, 8]' if when == "draw" else '"mine:Stops", upto = 5'
    pipeline = f'nodes.a = {{ type = {node}, when = "{when}" }}'
    end = ["--for=1"] * (when == "draw")
    shown, said = run_with(pipe, "p self.when.upper()\nc\n", *clock, *end, pipeline=pipeline)
    assert f"){when}()" in shown and when.upper() in shown
    assert "a: stopped at a breakpoint." in said
    assert pipe.lines() == ["went on"]


@pytest.mark.wine
def test_nothing_disturbs_or_ends_a_node_that_is_stopped(pipe):
    terminal = at_prompt(pipe, "--for=4", pipeline=STOPS + 'nodes.b.type = "mine:Chatty"')
    assert "before the prompt" in terminal.before
    assert "stepped over" in command(terminal, "step")
    time.sleep(HUNG_AFTER)
    eventually(lambda: float(pipe.lines("chat")[-1]) > 3.5)  # more than a socket holds
    time.sleep(1)
    assert command(terminal, "p self._sent").split() == ["p", "self._sent", "3"]
    assert pipe.lines("states")[-1] == "paused"
    terminal.type("continue\n")
    assert terminal.status() == 0
    assert "printed by another" in terminal.read() and "said by another" in terminal.read()
    assert pipe.lines() == ["went on"] and len(pipe.lines("pids")) == 1


@pytest.mark.parametrize(("keys", "status"), [("quit\n", 0), ("\x04", 0), ("\x03", 130)])
def test_quit_ctrl_d_and_ctrl_c_end_the_run_and_stop_each_node(pipe, keys, status):
    other = 'nodes.b = { type = "mine:Stops", when = "stop" }'
    terminal = at_prompt(pipe, pipeline=STOPS + other)
    terminal.type(keys)
    assert terminal.status() == status
    assert sorted(pipe.lines("stops")) == ["step", "stop"]
    assert pipe.lines() == ["went on"]  # in the other's stop, but not in the step that was quit


def test_ctrl_c_leads_to_a_breakpoint_in_stop_which_has_no_time_limit(pipe):
    pipe.write(STOPS, NODES)
    terminal = Terminal(pipe, PIPE, "run", "p.toml", "--set=a.when=stop")
    terminal.until("Ctrl-C stops")
    terminal.type("\x03")
    terminal.until(PROMPT)
    time.sleep(SIGNAL_STOP_TIMEOUT + 0.5)
    terminal.type("c\n")
    assert terminal.status() == 130 and pipe.lines("stops") == ["stop"]


def test_a_node_that_an_edit_removes_may_break_in_stop(pipe):
    count = 'nodes.count.type = "mine:Count"\n'
    pipe.write(count + 'nodes.a = { type = "mine:Stops", when = "stop" }', NODES)
    terminal = Terminal(pipe, PIPE, "run", "p.toml", "--watch")
    terminal.until("Ctrl-C stops")
    (pipe.folder / "p.toml").write_text(count)
    terminal.until(PROMPT)
    terminal.type("c\n")
    terminal.until("stopping a.")
    terminal.type("\x03")
    assert terminal.status() == 130 and pipe.lines("stops") == ["stop"]


def test_two_nodes_take_turns(pipe):
    pipeline = "\n".join(f'nodes.n{n} = {{ type = "mine:Stops", upto = {n} }}' for n in (5, 6))
    shown, _ = run_with(pipe, "p -self.upto\nn\np -self.upto\nc\n" * 2, pipeline=pipeline)
    answers = [line[-2:] for line in shown.splitlines() if line.startswith(f"{PROMPT}-")]
    assert answers in (["-5", "-5", "-6", "-6"], ["-6", "-6", "-5", "-5"])


def test_stepping_out_of_the_node_continues_the_run(pipe):
    shown, _ = run_with(pipe, "next\n" * 40, "--set=a.upto=5")
    assert "the run continues" in shown and pipe.lines("stops") == ["step"]


def test_a_breakpoint_that_is_set_at_the_prompt_stops_later(pipe):
    commands = "break Count.step, self._sent == 6\nc\np -self._sent\nc\n"
    assert "-6\n" in run_with(pipe, commands, "--set=a.upto=9")[0]


@pytest.mark.parametrize("command", ["continue", "quit"])
def test_a_nodes_own_thread_may_break(pipe, command):
    pipeline = 'nodes.a = { type = "mine:Threaded", upto = 3 }'
    _, said = run_with(pipe, command + "\n", pipeline=pipeline)
    assert "a: stopped at a breakpoint." in said and "no input" not in said
    assert len(pipe.lines()) == (command == "continue")


def test_with_no_input_it_says_so_once_and_goes_on(pipe):
    _, said = run_with(pipe, "", "--set=a.when=always", "--set=a.upto=5")
    assert said.count("no input to read") == 1 and len(pipe.lines()) == 5


@pytest.mark.parametrize(("hook", "printed"), [("0", ""), ("builtins.print", "\n")])
def test_pythonbreakpoint_is_honoured(pipe, hook, printed):
    pipe.environment["PYTHONBREAKPOINT"] = hook
    assert run_with(pipe, "", "--set=a.upto=5") == (
        f"before the prompt\n{printed}stepped over\n",
        "",
    )


def test_a_node_that_dies_at_the_prompt_is_reported(pipe):
    terminal = at_prompt(pipe, "--set=a.restart=false")
    psutil.Process(pipe.numbers("pids")[0]).kill()
    how = "a: its process exited with status" if IS_WINDOWS else "signal 9"
    assert terminal.status() == 1 and how in terminal.read()


def test_a_script_gets_the_prompt_and_then_its_own_input_back(pipe):
    pipe.write(STOPS, NODES)
    script = "import sensepipe; sensepipe.run('p.toml'); print(input('name? ').upper())"
    terminal = Terminal(pipe, sys.executable, "-c", script)
    terminal.until(PROMPT)
    terminal.type("q\n")
    terminal.until("name? ")
    terminal.type("ada\n")
    terminal.until("ADA")
    assert terminal.status() == 0


@pytest.mark.wine
def test_python_dash_m_is_the_pipe_command(pipe):
    pipe.write('nodes.a = { type = "mine:Count", upto = 2 }')
    terminal = Terminal(
        pipe, sys.executable, "-m", "sensepipe", "run", "p.toml", "--report=report.json"
    )
    assert terminal.status() == 0 and pipe.report()["nodes"]["a"]["steps"] == 2


@pytest.mark.parametrize("group", ["hand", "elsewhere"])
def test_a_stylus_has_no_force_at_the_prompt_and_gets_it_back_gently(pipe, group):
    pipe.write(
        f"""
        nodes.stylus = {{ type = "phantom.stylus", in.scene = "floor", group = "hand" }}
        nodes.a = {{ type = "mine:Stops", when = "asked", group = "{group}" }}
        [nodes.floor]
        type = "scene.objects"
        objects.floor = {{ mesh = "box", size = 0.2, position = [0, -0.1, 0] }}
        """,
        NODES,
    )
    pressing = [(0, 0, 0.01, 0, 0, 0), (0.2, 0, -0.004, 0, 0, 0), (900, 0, -0.004, 0, 0, 0)]
    omni = Omni(pipe, build_library(pipe.folder), pressing)
    terminal = Terminal(pipe, PIPE, "run", "p.toml")
    eventually(lambda: (terminal.read(), omni.fy > 1.5)[1])
    (pipe.folder / "ask").touch()
    terminal.until(PROMPT)
    assert omni.force == (0, 0, 0)
    omni.set(strongest=0, steepest=0)
    command(terminal, "next")
    omni.wait_ticks(600)
    assert omni.strongest == 0
    terminal.type("c\n")
    eventually(lambda: (terminal.read(), omni.fy > 1.5)[1])
    assert omni.steepest < 0.02  # newtons in a tick
    terminal.type("\x03")
    assert terminal.status() == 130
