"""What is plugged in, so that a driver can tell an absent device from one that its SDK misses."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

SYSFS, DEVICE_FILES = Path("/sys/bus/usb/devices"), Path("/dev/bus/usb")


class UsbDevice(NamedTuple):
    id: str
    """Its vendor and product, as `lsusb` gives them: "8086:0b64"."""
    is_permitted: bool
    """Whether this user may open it."""


def usb_devices() -> list[UsbDevice]:
    """Empty on a system that has no sysfs."""
    found = []
    names = ("idVendor", "idProduct", "busnum", "devnum")
    for folder in sorted(path.parent for path in SYSFS.glob("*/idVendor")):
        with suppress(OSError):  # it has just been unplugged
            vendor, product, bus, number = ((folder / name).read_text().strip() for name in names)
            file = DEVICE_FILES / bus.zfill(3) / number.zfill(3)
            found.append(UsbDevice(f"{vendor}:{product}", os.access(file, os.R_OK | os.W_OK)))
    return found
