"""`openvr.headset`."""

from sensepipe import NoDevice
from sensepipe_plugins.render import Headset, Runtime


class OpenVRHeadset(Headset):
    """Draws scenes in a SteamVR headset, and mirrors them in a window."""

    def open_runtime(self) -> Runtime:
        try:
            from sensepipe_plugins.openvr.runtime import OpenVRRuntime
        except ImportError:
            raise NoDevice("pyopenvr is not installed: pip install openvr") from None
        except OSError as error:
            raise NoDevice(f"OpenVR's loader, which needs x86, cannot be used: {error}") from None
        return OpenVRRuntime(self)
