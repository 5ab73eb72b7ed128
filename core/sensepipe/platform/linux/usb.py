"""What is plugged in, so that a driver can tell an absent device from one that its SDK misses."""

import os
from contextlib import suppress
from pathlib import Path

from sensepipe.platform.interfaces import UsbDevice

SYSFS, DEVICE_FILES = Path("/sys/bus/usb/devices"), Path("/dev/bus/usb")


def usb_devices() -> list[UsbDevice]:
    """The USB devices that are plugged in. Empty where they cannot be listed."""
    found = []
    names = ("idVendor", "idProduct", "busnum", "devnum")
    for folder in sorted(path.parent for path in SYSFS.glob("*/idVendor")):
        with suppress(OSError):  # it has just been unplugged
            vendor, product, bus, number = (
                (folder / name).read_text("ascii").strip() for name in names
            )
            file = DEVICE_FILES / bus.zfill(3) / number.zfill(3)
            found.append(UsbDevice(f"{vendor}:{product}", os.access(file, os.R_OK | os.W_OK)))
    return found
