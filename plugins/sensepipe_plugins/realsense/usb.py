"""Why a RealSense that is plugged in may be missing from the SDK's list."""

from fnmatch import fnmatch

from sensepipe import DeviceError, NoDevice, platform, usb_devices

HOW_TO_OPEN = f"Close any program that uses it. {platform.USB_ADVICE}"
_ANY = ("8086:0[ab]??", "8086:115[56]", "38e5:*")
_UNSUPPORTED = {
    **dict.fromkeys(["8086:0b0d", "8086:0b3d", "8086:0b64"], "L515"),
    "8086:0b68": "L535",
    "8086:0aa5": "SR300",
    "8086:0b48": "SR305",
}
# The F200, R200, LR200 and ZR300. Laptops have them built in, so they must not stop a fallback.
_FIRST_GENERATION = {"8086:0a66", "8086:0a80", "8086:0abf", "8086:0acb", "8086:0ad0"}


def why_none_is_listed() -> DeviceError:
    """The error to raise when the SDK lists no camera, from what is on the USB bus."""
    ids = [d.id for d in usb_devices() if any(fnmatch(d.id, pattern) for pattern in _ANY)]
    if advice := advice_on_unsupported():
        return DeviceError(advice)
    if others := [usb_id for usb_id in ids if usb_id not in _FIRST_GENERATION]:
        return DeviceError(
            f"a RealSense (USB {others[0]}) is attached, but the SDK does not list it. "
            f"A new model needs a new SDK: pip install -U pyrealsense2. {HOW_TO_OPEN}"
        )
    if ids:
        return NoDevice(f"the attached RealSense (USB {ids[0]}) is too old for librealsense 2")
    return NoDevice("no RealSense is attached")


def advice_on_unsupported() -> str:
    """For the owner of an attached camera that newer SDKs pass over. Otherwise empty."""
    for device in usb_devices():
        if model := _UNSUPPORTED.get(device.id):
            advice = (
                f"an {model} is attached, which pyrealsense2 drives only up to 2.54. "
                "On Python 3.11, run: pip install pyrealsense2==2.54.2.5684"
            )
            return advice if device.is_permitted else f"{advice}. {HOW_TO_OPEN}"
    return ""
