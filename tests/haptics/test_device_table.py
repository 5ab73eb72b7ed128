"""Each version of a driver's table is read as what it is, or refused."""

import ctypes

import numpy as np
import pytest

from sensepipe import DeviceError, Scene
from sensepipe.testing import Rig
from sensepipe_plugins.haptics import Device, StylusLoop
from support.touch import FLOOR, SUPPORT, build_own


class OwnStylus(StylusLoop):
    table: int

    def open_device(self):
        limits = {"peak": 3, "continuous": 1, "stiffness": 700, "damping": 3}
        return Device(
            table=self.table, bounds=np.outer([-1, 1], [1, 1, 1]), can_freeze=False, **limits
        )


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    return ctypes.CDLL(str(build_own(SUPPORT / "driver.c", tmp_path_factory.mktemp("driver"))))


def press(driver, table):
    counts = (ctypes.c_double * 3).in_dll(driver, "counts")
    counts[:] = 0, 0, 0
    with Rig(OwnStylus, table=ctypes.addressof(ctypes.c_char.in_dll(driver, table))) as rig:
        rig.send("scene", Scene(objects={"floor": FLOOR}))
        rig.run(0.5)
        return list(counts)


@pytest.mark.wine
@pytest.mark.parametrize("table", ["compiled_earlier", "bare", "current", "with_torque"])
def test_a_table_drives_the_stylus(driver, table):
    force, writes, torques = press(driver, table)
    assert force == pytest.approx(0.8, abs=0.005)
    assert torques == (writes if table == "with_torque" else 0)


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ("later", "version 3, and this sensepipe reads up to 2"),
        ("unversioned", "its version was not set"),
        ("incomplete", "lacks read or write"),
    ],
)
def test_a_table_that_cannot_be_read_is_refused(driver, table, complaint):
    with pytest.raises(DeviceError, match=complaint):
        press(driver, table)
