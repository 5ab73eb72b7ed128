"""What to tell a user whose system needs setting up."""

from collections.abc import Iterable

NO_DESKTOP_REASON = "DISPLAY is not set"
"""Why `has_desktop` is false, as a clause."""
DESKTOP_ADVICE = "From ssh or a service, set it to the desktop's, as in DISPLAY=:0."
"""How to reach this computer's own desktop. It follows `NO_DESKTOP_REASON`."""
REMOTE_DESKTOP_ADVICE = "Over ssh, use ssh -X."
"""How to see windows from another computer."""
OPENGL_ADVICE = "On Debian or Ubuntu: sudo apt-get install libegl1 libgl1 libgl1-mesa-dri"
"""How to install OpenGL."""
TIMER_ADVICE = "Close busy programs, and run: sudo cpupower frequency-set -g performance"
"""How to make sleeps end on time."""
REALTIME_ADVICE = (
    "Run this, and log in again: "
    'echo "$USER - rtprio 50" | sudo tee /etc/security/limits.d/haptics.conf'
)
"""How to be allowed real-time priority."""
USB_ADVICE = "If you lack permission, `pipe doctor` gives its udev rule."
"""What to try when a USB device that no other program has cannot be opened."""
FORBIDDEN_PORT_REASON = "only root may use one under 1024"
"""Why listening on a port may be denied, as a clause."""

_RULES = "/etc/udev/rules.d/60-sensepipe.rules"


def system_advice(*, linux: str, windows: str) -> str:
    """Whichever advice is for this system, such as how to install a device's SDK."""
    return linux


def firewall_advice(port: int) -> str:
    """How to let other computers reach a TCP port."""
    return f"If a firewall is on, open the port, as in: sudo ufw allow {port}/tcp"


def usb_permission_advice(ids: Iterable[str]) -> str:
    """How to be allowed to open these USB devices."""
    rules = " ".join(f"'{_udev_rule(usb_id)}'" for usb_id in ids)
    return f"Run this, and plug it in again: printf '%s\\n' {rules} | sudo tee -a {_RULES}"


def _udev_rule(usb_id: str) -> str:
    """With ATTRS, it also covers the video and HID files through which an SDK may go."""
    vendor, product = usb_id.split(":")
    ids = f'ATTRS{{idVendor}}=="{vendor}", ATTRS{{idProduct}}=="{product}"'
    return f'SUBSYSTEMS=="usb", {ids}, MODE="0666"'
