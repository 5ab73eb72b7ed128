"""What to tell a user whose system needs setting up."""

from collections.abc import Iterable

NO_DESKTOP_REASON = "this program is not on a user's desktop"
"""Why `has_desktop` is false, as a clause."""
DESKTOP_ADVICE = "In place of ssh or a service, have Task Scheduler start it when the user logs on."
"""How to reach this computer's own desktop. It follows `NO_DESKTOP_REASON`."""
REMOTE_DESKTOP_ADVICE = "From another computer, use Remote Desktop."
"""How to see windows from another computer."""
OPENGL_ADVICE = "Install the graphics driver from NVIDIA, AMD or Intel."
"""How to install OpenGL."""
TIMER_ADVICE = "Close busy programs, plug in the mains, and set the power mode to Best performance."
"""How to make sleeps end on time."""
REALTIME_ADVICE = "Start the Multimedia Class Scheduler, as an administrator: sc start MMCSS"
"""How to be allowed real-time priority."""


def usb_permission_advice(ids: Iterable[str]) -> str:
    """How to be allowed to open these USB devices."""
    return f"No driver works for {', '.join(ids)}. Install its maker's, and see Device Manager."
