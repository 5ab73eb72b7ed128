"""`phantom.stylus` when things go wrong, judged by what reaches the stand-in's motors."""

import csv
import shutil
import signal

import psutil
import pytest

from sensepipe import platform
from support.command import SIGKILL, as_a_user, eventually
from support.openhaptics import Omni
from support.system import IS_WINDOWS, linux_only, windows_only

PRESSING = [(0, 0, 0.01, 0, 0, 0), (0.2, 0, -0.002, 0, 0, 0), (900, 0, -0.002, 0, 0, 0)]
PIPELINE = """
[nodes.stylus]
type = "phantom.stylus"
fallback = "sim.stylus"
in = { scene = "floor", forces = "lift" }

[nodes.floor]
type = "scene.objects"
group = "rest"
objects.floor = { mesh = "box", size = 0.2, position = [0, -0.1, 0] }

[nodes.lift]
type = "haptics.effects"
group = "rest"
effects.lift = { force = [0.5, 0, 0] }
"""
STALLING = """
import ctypes
from sensepipe_plugins.phantom.stylus import Phantom

class Stalling(Phantom):
    def tend_device(self, newest):
        while Path("stall").exists():
            if sys.platform == "win32":  # each holds the GIL
                ctypes.PyDLL("kernel32").Sleep(100)
            else:
                ctypes.PyDLL(None).usleep(100_000)
"""
NONE = (0, 0, 0)


@pytest.fixture
def omni(pipe, openhaptics):
    pipe.write(PIPELINE, STALLING)
    omni = Omni(pipe, openhaptics, PRESSING)
    yield omni
    assert omni.misuses == 0
    assert omni.strongest <= 3.3


def pushing(omni):
    eventually(lambda: omni.fx > 0.49)


def resting(omni):
    eventually(lambda: omni.force == NONE)
    omni.wait_ticks(100)
    assert omni.force == NONE


def end(process):
    process.send_signal(signal.SIGINT)
    said = process.communicate()[1]
    assert process.returncode == platform.CTRL_C_STATUS, said
    assert "Traceback" not in said
    return said


@pytest.mark.parametrize(
    "how",
    [
        pytest.param(SIGKILL, marks=pytest.mark.wine),
        signal.SIGINT,
        *([signal.SIGBREAK, signal.SIGTERM] if IS_WINDOWS else [signal.SIGTSTP]),
    ],
)
def test_the_last_force_is_zero_however_the_run_ends(pipe, omni, how):
    process = pipe.start("run", "p.toml")
    eventually(lambda: omni.force == pytest.approx((0.5, 0.8, 0), abs=0.01))
    assert len(pipe.processes()) >= 3
    process.send_signal(how)
    process.communicate()
    eventually(lambda: not pipe.processes())
    assert omni.force == NONE and not omni.is_open


@windows_only("on Linux the command is the supervisor")
def test_the_last_force_is_zero_when_only_the_commands_launcher_is_killed(pipe, omni):
    process = pipe.start("run", "p.toml")
    pushing(omni)
    psutil.Process(process.pid).kill()
    eventually(lambda: not pipe.processes())
    assert omni.force == NONE


def test_a_stalled_python_side_loses_the_force_until_it_is_back(pipe, omni):
    process = pipe.start("run", "p.toml", "--set=stylus.type=mine:Stalling")
    pushing(omni)
    (pipe.folder / "stall").touch()
    resting(omni)
    (pipe.folder / "stall").unlink()
    pushing(omni)
    assert "stalled" in end(process)


def test_each_fault_of_a_reading_takes_the_force_away_while_it_lasts(pipe, omni):
    process = pipe.start("run", "p.toml")
    for fault in ({"garbled": 1}, {"frozen": 1}, {"frozen": 1, "turning": 1}):
        pushing(omni)
        omni.set(**fault)
        resting(omni)
        omni.set(**dict.fromkeys(fault, 0))
    pushing(omni)
    said = end(process)
    assert "not a number" in said
    assert "frozen" in said


def test_the_motors_rest_after_a_force_error_and_longer_when_warm(pipe, omni):
    process = pipe.start("run", "p.toml")
    pushing(omni)
    omni.set(error=0x203)
    resting(omni)
    pushing(omni)
    omni.set(error=0x200)
    resting(omni)
    omni.wait_ticks(1500)
    assert omni.force == NONE
    said = end(process)
    assert "as it moved too fast" in said
    assert "as its motors are warm" in said


def test_there_is_no_force_until_it_is_calibrated(pipe, omni):
    omni.set(calibration=2)
    process = pipe.start("run", "p.toml")
    assert "inkwell" in process.next_notice()
    omni.wait_ticks(400)
    assert omni.strongest == omni.calibrations == 0
    omni.set(calibration=1)
    pushing(omni)
    assert omni.calibrations == 1
    end(process)


def test_a_lost_link_is_one_line_and_no_force_until_it_is_back(pipe, omni):
    lapsing = "--set=lift.effects.brief={ force = [0, 0, 0.3], lasts = 0.1, fade = 0.01 }"
    process = pipe.start("run", "p.toml", lapsing)
    eventually(lambda: omni.fy > 0.79)
    omni.set(open_error=0x302, error=0x302)
    eventually(lambda: not omni.is_open)
    assert omni.force == NONE
    omni.set(open_error=0)
    pushing(omni)
    assert omni.fz == 0
    lines = [line for line in end(process).splitlines() if "connected" in line]
    assert "the link to it has failed" in lines[0]
    assert "connected again" in lines[1]
    assert len(lines) == omni.opened == 2


@pytest.mark.parametrize("code", [0x300, 0x402])
def test_an_error_that_is_not_fatal_leaves_the_force_on(pipe, omni, code):
    process = pipe.start("run", "p.toml")
    eventually(lambda: omni.force == pytest.approx((0.5, 0.8, 0), abs=0.01))
    omni.set(error=code)
    eventually(lambda: not omni.error)
    omni.wait_ticks(100)
    eventually(lambda: omni.force == pytest.approx((0.5, 0.8, 0), abs=0.01))  # still on the floor
    assert omni.opened == 1
    assert omni.priority == 65535
    assert "not fatal" in end(process)


def test_a_fault_that_keeps_coming_takes_the_force_away(pipe, omni):
    process = pipe.start("run", "p.toml")
    pushing(omni)
    omni.set(error_lasts=1, error=0x300)
    resting(omni)
    omni.set(error_lasts=0)
    pushing(omni)
    assert omni.opened == 1
    end(process)


def test_a_device_that_calibrates_itself_keeps_its_force_and_never_kicks(pipe, omni):
    omni.set(calibration_style=2, calibration=1, keeps_asking=1)
    process = pipe.start("run", "p.toml")
    eventually(lambda: omni.force == pytest.approx((0.5, 0.8, 0), abs=0.01))
    omni.set(steepest=0, jump=-1.5)
    eventually(lambda: omni.fy == pytest.approx(1.4, abs=0.01))
    assert omni.steepest < 0.1
    omni.set(jump=-30)
    eventually(lambda: omni.fy == 0)  # it finds itself deep in the floor, which it may then leave
    pushing(omni)
    assert omni.strongest < 1.6
    assert omni.calibrations > 5
    said = end(process)
    assert "calibrated" not in said
    assert "too fast" not in said


def test_two_devices_in_one_process_share_the_scheduler_and_not_their_errors(
    pipe, omni, openhaptics
):
    other = Omni(pipe, openhaptics, PRESSING, second=True)
    second = """
[nodes.other]
type = "phantom.stylus"
name = "Second"
group = "hands"
in.forces = "lift"
"""
    pipe.write(PIPELINE + second)
    process = pipe.start("run", "p.toml", "--set=stylus.group=hands")
    for lost, kept in ((other, omni), (omni, other)):
        pushing(lost)
        pushing(kept)
        opened = kept.opened
        lost.set(open_error=0x302, error=0x302)
        eventually(lambda lost=lost: not lost.is_open)
        kept.wait_ticks(700)
        pushing(kept)
        assert kept.opened == opened
        lost.set(open_error=0)
    pushing(omni)
    end(process)
    assert omni.force == other.force == NONE
    assert other.misuses == omni.is_open == other.is_open == 0


def test_every_tick_is_sent_up_to_the_last_which_has_no_force(pipe, omni):
    process = pipe.start("run", "p.toml", "--record=felt.mcap")
    pushing(omni)
    end(process)
    pipe("export", "felt.mcap")
    (table,) = pipe.folder.glob("**/*state*.csv")
    rows = list(csv.DictReader(table.read_text().splitlines()))
    assert len(rows) == omni.ticks
    assert [float(value) for name, value in rows[-1].items() if "force" in name] == [0, 0, 0]


def test_the_peak_force_is_the_devices_own(pipe, omni):
    omni.set(peak=1.5)
    process = pipe.start("run", "p.toml", "--set=lift.effects.lift.force=[40, 0, 0]")
    eventually(lambda: omni.strongest > 1.45)
    omni.wait_ticks(200)
    end(process)
    assert omni.strongest <= 1.5


@pytest.mark.parametrize(
    ("panel", "flags", "words"),
    [
        ({"open_error": 0x301}, [], "it is open already"),
        ({"start_error": 0x304}, [], "its servo timer has failed"),
        ({"peak": float("nan")}, [], "nan as its peak limit"),
        ({}, ["--set=stylus.name=Right"], "no PHANToM can be opened"),
        ({"open_error": 0x302}, ["--no-fallback"], "no PHANToM can be opened"),
    ],
)
def test_a_device_that_cannot_be_used_is_one_line_and_no_force(pipe, omni, panel, flags, words):
    omni.set(**panel)
    (line,) = pipe("run", "p.toml", *flags, status=1).stderr.splitlines()
    assert words in line
    assert omni.ticks == omni.is_open == 0


def test_with_no_library_the_simulator_stands_in_or_it_is_one_line(pipe):
    pipe.write(PIPELINE)
    (line,) = pipe("run", "p.toml", "--no-fallback", status=1).stderr.splitlines()
    assert platform.library_file_name("HD") in line and ("sudo" in line) != IS_WINDOWS
    assert pipe.run("--for", 0.1).nodes["stylus"]["type"] == "sim.stylus"


def test_the_library_is_found_in_the_vendors_sdk(pipe, openhaptics, tmp_path):
    pipe.write(PIPELINE)
    usual = dict(pipe.environment)
    omni = Omni(pipe, openhaptics, PRESSING)
    shutil.copytree(openhaptics, tmp_path / "Haptik für alle/lib/x64/Release")
    pipe.environment = usual | {
        "HD_STANDIN": pipe.environment["HD_STANDIN"],
        "OH_SDK_BASE": str(tmp_path / "Haptik für alle"),
    }
    pipe.run("--for=0.1", "--no-fallback")
    assert omni.opened == 1


@linux_only("Windows has no limit that takes real-time priority from one process")
def test_without_real_time_priority_it_runs_and_says_so(pipe):
    pipe.write('nodes.stylus.type = "sim.stylus"')
    pipe("run", "p.toml", "--for=0.5", "--report=report.json", preexec_fn=as_a_user)
    stylus = pipe.report()["nodes"]["stylus"]
    assert stylus["realtime"] is False
    assert stylus["steps"] > 0
