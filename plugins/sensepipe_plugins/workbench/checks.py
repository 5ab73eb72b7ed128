"""What `pipe doctor` asks of the computer itself."""

import statistics
import time
from fnmatch import fnmatch

from sensepipe import DeviceError, NoDevice, platform, usb_devices

USB_IDS = {
    "Kinect": ["045e:02a[de]", "045e:02b[0bef]", "045e:02c2"],
    "Kinect 2": ["045e:02c4", "045e:02d8"],
    "Xtion": ["1d27:*"],
    "RealSense": ["8086:0[ab]??", "8086:115[56]", "38e5:*"],
    "Oculus": ["2833:*"],
}


def timer() -> str:
    lates = []
    for _ in range(300):
        due = platform.monotonic() + 0.001
        time.sleep(0.001)
        lates.append(1e6 * (platform.monotonic() - due))
    late = f"a sleep of 1 ms wakes {statistics.median(lates):.0f} us late, at the median"
    if statistics.median(lates) > 500:
        raise DeviceError(f"{late}, which haptics will feel. {platform.TIMER_ADVICE}")
    return late


def priority() -> str:
    if not platform.is_realtime_allowed():
        raise NoDevice(f"haptics will tick less evenly. {platform.REALTIME_ADVICE}")
    return "allowed"


def known_devices() -> dict[platform.UsbDevice, str]:
    """Those that are plugged in, each with its kind."""
    return {
        device: kind
        for device in usb_devices()
        for kind, patterns in USB_IDS.items()
        if any(fnmatch(device.id, pattern) for pattern in patterns)
    }


def usb() -> str:
    kinds = known_devices()
    if refused := {device.id: kind for device, kind in kinds.items() if not device.is_permitted}:
        raise DeviceError(
            f"you may not open the {' or the '.join(dict.fromkeys(refused.values()))}. "
            + platform.usb_permission_advice(refused)
        )
    if not kinds:
        return "no known device is there"
    return f"you may open: {', '.join(dict.fromkeys(kinds.values()))}"
