"""What `pipe doctor` asks of the computer itself."""

import os
import statistics
import time
from pathlib import Path

from sensepipe import DeviceError, NoDevice

USB_DEVICES, USB_FILES = Path("/sys/bus/usb/devices"), Path("/dev/bus/usb")
RULES = "/etc/udev/rules.d/60-sensepipe.rules"
# The first digits of each one's vendor and product.
_KNOWN = {"045e02a": "Kinect", "045e02b": "Kinect", "045e02c": "Kinect", "1d27": "Xtion"}
_KNOWN |= {"80860a": "RealSense", "80860b": "RealSense", "2833": "Oculus"}


def timer() -> str:
    lates = []
    for _ in range(300):
        due = time.monotonic() + 0.001
        time.sleep(0.001)
        lates.append(1e6 * (time.monotonic() - due))
    late = f"a sleep of 1 ms wakes {statistics.median(lates):.0f} us late, at the median"
    if statistics.median(lates) > 500:
        fix = "Close busy programs, and run: sudo cpupower frequency-set -g performance"
        raise DeviceError(f"{late}, which haptics will feel. {fix}")
    return late


def priority() -> str:
    try:
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(40))
    except PermissionError:
        fix = 'echo "$USER - rtprio 50" | sudo tee /etc/security/limits.d/haptics.conf'
        raise NoDevice(
            f"haptics will tick less evenly. Run this, and log in again: {fix}"
        ) from None
    os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
    return "allowed"


def usb() -> str:
    found = []
    for device in sorted(path.parent for path in USB_DEVICES.glob("*/idVendor")):
        names = ("idVendor", "idProduct", "busnum", "devnum")
        vendor, product, bus, number = ((device / name).read_text().strip() for name in names)
        for kind in (kind for ids, kind in _KNOWN.items() if (vendor + product).startswith(ids)):
            found.append(kind)
            if not os.access(USB_FILES / bus.zfill(3) / number.zfill(3), os.R_OK | os.W_OK):
                ids = f'ATTR{{idVendor}}=="{vendor}", ATTR{{idProduct}}=="{product}"'
                fix = f"echo '{ids}, MODE=\"0666\"' | sudo tee -a {RULES}"
                raise DeviceError(
                    f"you may not open the {kind}. Run this, and plug it in again: {fix}"
                )
    return (
        f"you may open: {', '.join(dict.fromkeys(found))}" if found else "no known device is there"
    )
