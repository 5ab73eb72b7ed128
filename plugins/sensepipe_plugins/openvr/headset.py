"""`openvr.headset`."""

from sensepipe import NoDevice, platform
from sensepipe_plugins.render import Headset, Runtime


class OpenVRHeadset(Headset):
    """Draws scenes in a SteamVR headset, and mirrors them in a window."""

    def open_runtime(self) -> Runtime:
        try:
            from sensepipe_plugins.openvr.runtime import OpenVRRuntime
        except ImportError:
            fix = platform.install_command("openvr")
            raise NoDevice(f"pyopenvr is not installed: {fix}") from None
        except OSError as error:
            raise NoDevice(f"OpenVR's loader, which needs x86, cannot be used: {error}") from None
        return OpenVRRuntime(self)
