"""`pipe doctor --try`, through the real command."""

import getpass
import json
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

from sensepipe import SensepipeError
from sensepipe.testing import Rig
from sensepipe_plugins.workbench.doctor import doctor as doctor_function
from sensepipe_plugins.workbench.hardware_check.guides import TrackerGuide
from sensepipe_plugins.workbench.hardware_check.report import anonymous
from sensepipe_plugins.workbench.hardware_check.wiring import identify
from support.command import ROOT
from support.openhaptics import READABLE, SETTABLE, Omni, build_library
from support.simulated_user import User

DRIVERS = """
import ctypes
from sensepipe.runtime.host import NodeHost

def user_who_overhears(**traits):
    '''In virtual time all nodes share a process, and it outruns the terminal.'''
    from support.simulated_user import User
    user, say = User(**traits), NodeHost.say
    NodeHost.say = lambda host, text: (user.hear(text, host.now()), say(host, text))
    return user

class Tracker(Source):
    pose: Out[Pose]
    rate = 30
    metre: float = 1
    token: str = ""
    notes: str = ""

    def start(self):
        self._user = user_who_overhears()

    def step(self):
        positions, turns = self._user.poses([self.now])
        self.pose.send(Pose(position=self.metre * positions[0], orientation=turns[0]))

class Failing(Source):
    pose: Out[Pose]
    rate = 30
    how: str = ""
    _file = Path.home() / "secret plans" / "none.cfg"

    def step(self):
        self.pose.send(Pose(time=1.7e18, position=vec(0, 0, 0)))
        if self.now > 0.2 and self.how:
            os.abort() if self.how == "abort" else open(self._file)
"""
STYLUS = """
from dataclasses import replace
from sensepipe_plugins.sim.stylus import SimulatedStylus

class Vec(ctypes.Structure):
    _fields_ = [(axis, ctypes.c_double) for axis in "xyz"]

Write = ctypes.CFUNCTYPE(None, ctypes.c_void_p, Vec)

class Reversed(SimulatedStylus):
    '''Its readings are right, and its motors push the wrong way.'''

    def open_device(self):
        device, self._user = super().open_device(), user_who_overhears(sway=3e-4)
        self._table = (ctypes.c_uint64 * 7).from_buffer_copy(ctypes.string_at(device.table, 56))
        write, self._strongest, self._steps = Write(self._table[3]), 0, 0

        def backward(state, force):
            self._strongest = max(self._strongest, abs(force.x), abs(force.y), abs(force.z))
            write(state, Vec(-force.x, -force.y, -force.z))

        self._write = Write(backward)
        self._table[3] = ctypes.cast(self._write, ctypes.c_void_p).value
        return replace(device, table=ctypes.addressof(self._table))

    def tend_device(self, newest):
        self._steps += 1
        if self._steps % 20 == 1:
            state = self._user.state(self.now)
            self._hand.aim(state[:3], state[[4, 3, 5]], self._user.presses(self.now))

    def close_device(self):
        log("strongest", self._strongest)
"""


@pytest.fixture
def doctor(pipe):
    pipe.write("", DRIVERS)
    pipe.environment["PYTHONPATH"] = str(ROOT / "tests")

    def doctor(node_type, *flags, status, typed=""):
        process = pipe.start("doctor", "--try", node_type, *flags, stdin=subprocess.PIPE)
        stdout, stderr = process.communicate(typed)
        assert process.returncode == status, stdout + stderr
        return stdout + stderr

    return doctor


def report_named_in(output):
    return Path(output.rpartition(" to a bug, is ")[2].splitlines()[0])


def verdicts(output):
    findings = json.loads(report_named_in(output).read_text("utf-8"))["findings"]
    return {finding["topic"]: finding["verdict"] for finding in findings}


@pytest.mark.wine
def test_a_users_own_driver_passes_or_fails_by_its_settings_and_each_leaves_a_report(doctor):
    passed = doctor("mine:Tracker", "--virtual-time", status=0)
    assert set(verdicts(passed).values()) == {"ok"}
    settings = ["metre=1000", "token=hunter2", "notes=studies/P07 Smith/a.txt"]
    failed = doctor("mine:Tracker", "--virtual-time", *(f"--set={s}" for s in settings), status=1)
    assert "millimetres" in failed
    assert verdicts(failed)["scale"] == "FAULT"
    assert verdicts(passed)["scale"] == "ok"
    text = report_named_in(failed).read_text("utf-8")
    report = json.loads(text)
    assert report["device"]["settings"] == ["metre=1000", "token=...", "notes=.../a.txt"]
    assert report["versions"].keys() >= {"python", "sensepipe"}
    assert 100 < len(report["trace"]["without force"]) <= 300
    assert len(text) < 50_000


@pytest.mark.parametrize("how, words", [("raise", "FileNotFoundError"), ("abort", "its process")])
def test_a_driver_that_crashes_leaves_a_report_with_no_folder_in_it(doctor, pipe, how, words):
    output = doctor("mine:Failing", f"--set=how={how}", status=1)
    assert verdicts(output)["driver"] == "FAULT"
    text = report_named_in(output).read_text("utf-8")
    assert words in text
    assert "secret plans" not in text
    assert pipe.folder.name not in text


def test_ctrl_c_leaves_a_report(doctor, pipe):
    process = pipe.start("doctor", "--try", "mine:Failing")
    next(line for line in process.stdout if "face the screen" in line)
    process.send_signal(signal.SIGINT)
    report = report_named_in(process.stdout.read())
    assert process.wait() == 130
    assert json.loads(report.read_text("utf-8"))["outcome"] == "was interrupted"


def test_no_device_is_said_and_nothing_stands_in(doctor):
    output = doctor("phantom.stylus", status=1, typed="yes\n")
    assert "it did not open, so nothing was checked" in output
    assert "OpenHaptics" in output


@pytest.mark.parametrize(
    "arguments, words",
    [
        ({"node_type": "scene.garden"}, "gives no DepthFrame, Stylus or Pose"),
        ({"node_type": "phantom.stylus", "settings": ["fallback=sim.stylus"]}, "its own settings"),
        ({"node_type": "sim.head", "settings": ["sped=2"]}, "Did you mean speed"),
        ({"node_type": "sim.headset", "output": "right"}, "Did you mean right_hand"),
        ({"settings": ["speed=2"]}, "Add --try"),
    ],
)
def test_what_cannot_be_checked_is_refused_with_no_report(tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SensepipeError, match=words):
        doctor_function(**arguments)
    assert not list(tmp_path.iterdir())


def test_a_headset_shows_each_prompt_and_a_stylus_is_wired_to_nothing(tmp_path):
    def inputs_of(node_type):
        graph = identify(node_type, (), None).graph(tmp_path, buttons=True, with_force=False)
        return graph.nodes["device"].get("in")

    assert inputs_of("openxr.headset") == {"scene": "guide.scene"}
    assert inputs_of("phantom.stylus") is None
    with Rig(TrackerGuide, file=str(tmp_path / "results"), is_headset=True) as rig:
        rig.run(11)
        shown = [" ".join(scene.objects["prompt"].text.split()) for scene in rig.sent("scene")]
    assert shown == rig.said
    assert shown[0].startswith("Put the headset on")


def test_a_stylus_that_passes_gets_a_gentle_force_and_its_reversed_motors_are_found(doctor, pipe):
    pipe.write("", DRIVERS + STYLUS)
    output = doctor("mine:Reversed", "--virtual-time", status=1, typed="yes\r\n")
    assert "FAULT   force: it is reversed" in output
    before_consent, after = map(float, pipe.lines("strongest"))
    assert before_consent == 0
    assert 0.5 < after <= 0.8


def test_a_phantom_that_fails_is_never_given_a_force(pipe, tmp_path):
    """Its x is mirrored, and it rolls whichever way it is turned."""
    omni = Omni(pipe, build_library(tmp_path / "library"), [[0] * 6, [1] + [0] * 5])
    start = 8 * len(SETTABLE + READABLE)
    path = np.memmap(pipe.folder / "HD_STANDIN", float, "r+", start, (2, 6))
    process = pipe.start("doctor", "--try=phantom.stylus", "--no-buttons", stdin=subprocess.PIPE)
    print("yes", file=process.stdin, flush=True)
    user, output = User(sway=0), ""
    for line in process.stdout:
        output += line
        if "stay so" in line or line.startswith("Good"):
            user.hear(line, 10 * len(user.heard))
            x, y, z, *turn = user.state(10 * len(user.heard))
            path[:, 1:5] = -1000 * x, 1000 * y, 1000 * z, -np.abs(turn).max()
    assert process.wait() == 1
    assert "x is reversed" in output
    assert "none was given, as the rest has not passed" in output
    assert omni.ticks > 5000
    assert omni.forceless_ticks >= omni.ticks
    assert (omni.strongest, omni.opened, omni.misuses) == (0, 1, 0)


@pytest.mark.parametrize(
    "text, left",
    [
        (r'File "C:\Users\Jo Smith\my rig\mine.py", line 3', 'File ".../mine.py", line 3'),
        (r"No such file: 'D:\\lab\\jo\\a.cfg'", "No such file: '.../a.cfg'"),
        ("held to 700 N/m and 3 N s/m", "held to 700 N/m and 3 N s/m"),
        (f"{getpass.getuser()} may not open it", "NAME may not open it"),
    ],
)
def test_a_report_names_no_folder_or_user(text, left):
    assert anonymous(text) == left
