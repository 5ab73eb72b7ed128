"""`openxr.headset`."""

import os

from sensepipe import NoDevice
from sensepipe_plugins.render import Headset, Runtime


class OpenXRHeadset(Headset):
    """Draws scenes in an OpenXR headset, and mirrors them in a window."""

    def open_runtime(self) -> Runtime:
        os.environ.setdefault("XR_LOADER_DEBUG", "none")  # or one fault takes it five lines
        try:
            from sensepipe_plugins.openxr.runtime import OpenXRRuntime
        except (ImportError, OSError) as error:
            raise NoDevice(f"pyopenxr cannot be loaded ({error}): pip install pyopenxr") from None
        return OpenXRRuntime(self)
