"""What to tell a user whose system needs setting up."""

import sys
from collections.abc import Iterable

NO_DESKTOP_REASON = "this program is not on a user's desktop"
"""Why `has_desktop` is false, as a clause."""
DESKTOP_ADVICE = "In place of ssh or a service, have Task Scheduler start it when the user logs on."
"""How to reach this computer's own desktop. It follows `NO_DESKTOP_REASON`."""
REMOTE_DESKTOP_ADVICE = "From another computer, use Remote Desktop."
"""How to see windows from another computer."""
OPENGL_ADVICE = (
    "Windows itself has only OpenGL 1.1: install the graphics driver from NVIDIA, AMD or Intel. "
    "Some drivers keep theirs from services, ssh and Remote Desktop."
)
"""How to install OpenGL."""
TIMER_ADVICE = "Close busy programs, plug in the mains, and set the power mode to Best performance."
"""How to make sleeps end on time."""
REALTIME_ADVICE = "Start the Multimedia Class Scheduler, as an administrator: sc start MMCSS"
"""How to be allowed real-time priority."""
USB_ADVICE = (
    "See that Device Manager shows no fault, and that the privacy settings let desktop apps use "
    "the camera."
)
"""What to try when a USB device that no other program has cannot be opened."""
FORBIDDEN_PORT_REASON = "another program has it, or Windows reserves it, as it does for Hyper-V"
"""Why listening on a port may be denied, as a clause."""


def system_advice(*, linux: str, windows: str) -> str:
    """Whichever advice is for this system, such as how to install a device's SDK."""
    return windows


def firewall_advice(port: int) -> str:
    """How to let other computers reach a TCP port."""
    # Not the port: a rule that blocks the program, which Cancel makes, outranks one for a port.
    program = getattr(sys, "_base_executable", sys.executable)
    return f"In Windows Security, allow {program} through the firewall on this kind of network."


def usb_permission_advice(ids: Iterable[str]) -> str:
    """How to be allowed to open these USB devices."""
    return f"Device Manager has no working driver for USB {', '.join(ids)}. Install its maker's."
