"""The motors' heat outlasts a reconnection, a restart, an edit and a run."""

import signal

import numpy as np
import psutil
import pytest

from sensepipe import Disconnected, vec
from sensepipe.testing import Rig
from sensepipe_plugins.haptics import Device, Forces, Push
from sensepipe_plugins.haptics.heat import HeatFile
from sensepipe_plugins.sim.stylus import SimulatedStylus
from support.command import eventually
from support.openhaptics import Omni
from support.touch import felt

PEAK, CONTINUOUS = 8.5, 0.88
"""So far apart that the motors are hot in a fraction of a second."""
PIPELINE = """
[nodes.stylus]
type = "mine:Fragile"
restart = true
in.forces = "shove"

[nodes.shove]
type = "haptics.effects"
effects.shove = { force = [20, 0, 0], fade = 0 }
"""
FRAGILE = """
from sensepipe_plugins.phantom.stylus import Phantom

class Fragile(Phantom):
    def start(self):
        super().start()
        log("pids", os.getpid())

    def tend_device(self, newest):
        super().tend_device(newest)
        if Path("raise").exists():
            Path("raise").unlink()
            raise RuntimeError("asked to")
"""


class Unplugged(SimulatedStylus):
    """From 6 s into the run, until `back_at`."""

    back_at: float

    def open_device(self):
        self.tend_device(None)
        return super().open_device()

    def tend_device(self, newest):
        if 6 <= self.now < self.back_at:
            raise Disconnected("unplugged")


@pytest.mark.parametrize("away", [0.5, 5, 30])
def test_the_motors_cool_by_the_time_that_the_device_was_away(away):
    with Rig(Unplugged, hand="rigid", back_at=6 + away - 0.1) as rig:
        rig.send("forces", Forces(effects={"shove": Push(force=vec(9, 0, 0))}))
        states = []
        while rig.now < 9 + away:
            rig.run(0.5)
            states += rig.sent("state")
    touch = felt(states)
    # The heat that each tick's force has left by the end of each tenth of a second.
    ages = np.arange(0, 9 + away, 0.1)[:, None] - touch.time
    heat = np.exp(-np.where(ages > 0, ages, np.inf) / 20) @ (touch.newtons / 0.88) ** 2 / 20_000
    assert heat.max() <= 1
    left = heat[round((6.1 + away) * 10)]  # as the force begins to come back
    ceiling = 0.88 + (3.3 - 0.88) * min(2 * (1 - left), 1)
    assert 0.85 * ceiling < touch.newtons[touch.time > 6.1].max() < 1.05 * ceiling


@pytest.fixture
def omni(pipe, openhaptics):
    pipe.write(PIPELINE, FRAGILE)
    omni = Omni(pipe, openhaptics, [(0, 0, 0, 0, 0, 0), (900, 0, 0, 0, 0, 0)])
    omni.set(peak=PEAK)
    return omni


def heat_up(omni):
    eventually(lambda: omni.strongest > 2 and CONTINUOUS < omni.fx < 1.3)


@pytest.mark.parametrize("how", ["link", "exception", "kill", "edit", "next run"])
def test_a_real_devices_heat_outlasts(pipe, omni, how):
    process = pipe.start("run", "p.toml", *["--watch"] * (how == "edit"))
    heat_up(omni)
    from_cold = omni.strongest
    assert from_cold > 5  # a busy computer slows the ramp, and the motors warm meanwhile
    omni.set(strongest=0)
    if how == "link":
        omni.set(error=0x302)
    elif how == "exception":
        (pipe.folder / "raise").touch()
    elif how == "kill":
        psutil.Process(pipe.numbers("pids")[0]).kill()
    elif how == "edit":
        (pipe.folder / "p.toml").write_text(PIPELINE.replace("restart", "stiffness = 99\nrestart"))
    else:
        process.send_signal(signal.SIGINT)
        process.communicate()
        process = pipe.start("run", "p.toml")
    eventually(lambda: omni.opened == 2)
    omni.wait_ticks(600)
    assert CONTINUOUS < omni.strongest < 0.75 * from_cold
    process.send_signal(signal.SIGINT)
    process.communicate()


@pytest.mark.parametrize("trouble", ["damaged", "unwritable"])
def test_heat_that_cannot_be_known_counts_as_hot(pipe, omni, trouble):
    state = pipe.folder / "state"
    if trouble == "damaged":
        pipe.run("--for=0.01")
        (record,) = state.glob("sensepipe/heat/*")
        record.write_text("not a record of heat")
    else:
        state.touch()
    process = pipe.start("run", "p.toml")
    omni.wait_ticks(600)
    process.send_signal(signal.SIGINT)
    said = process.communicate()[1]
    assert CONTINUOUS < omni.strongest < 4
    assert ("count as hot" in said) == (trouble == "unwritable")


@pytest.mark.wine
def test_each_identity_keeps_its_own_heat_whatever_its_name(own_folders):
    def heat_file(identity):
        limits = {"peak": 3, "continuous": 1, "stiffness": 700, "damping": 3}
        return HeatFile(Device(table=0, bounds=np.zeros((2, 3)), identity=identity, **limits))

    for identity in ("nul", "left", "Left", "usb:1/2", "..", "手" * 300):
        for is_hot in (False, True):
            heat = heat_file(identity)
            assert (heat.current() > 0.1) == is_hot
            heat.close(1)
