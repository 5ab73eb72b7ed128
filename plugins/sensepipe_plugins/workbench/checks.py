"""What `pipe doctor` asks of the computer itself."""

import os
import statistics
import time
from fnmatch import fnmatch

from sensepipe import DeviceError, NoDevice, usb_devices

RULES = "/etc/udev/rules.d/60-sensepipe.rules"
_USB_IDS = {
    "Kinect": ["045e:02a[de]", "045e:02b[0bef]", "045e:02c2"],
    "Kinect 2": ["045e:02c4", "045e:02d8"],
    "Xtion": ["1d27:*"],
    "RealSense": ["8086:0[ab]??", "8086:115[56]", "38e5:*"],
    "Oculus": ["2833:*"],
}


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
    kinds = {
        device: kind
        for device in usb_devices()
        for kind, patterns in _USB_IDS.items()
        if any(fnmatch(device.id, pattern) for pattern in patterns)
    }
    if refused := {device.id: kind for device, kind in kinds.items() if not device.is_permitted}:
        rules = " ".join(f"'{_udev_rule(usb_id)}'" for usb_id in refused)
        raise DeviceError(
            f"you may not open the {' or the '.join(dict.fromkeys(refused.values()))}. "
            f"Run this, and plug it in again: printf '%s\\n' {rules} | sudo tee -a {RULES}"
        )
    if not kinds:
        return "no known device is there"
    return f"you may open: {', '.join(dict.fromkeys(kinds.values()))}"


def _udev_rule(usb_id: str) -> str:
    """With ATTRS, it also covers the video and HID files through which an SDK may go."""
    vendor, product = usb_id.split(":")
    ids = f'ATTRS{{idVendor}}=="{vendor}", ATTRS{{idProduct}}=="{product}"'
    return f'SUBSYSTEMS=="usb", {ids}, MODE="0666"'
