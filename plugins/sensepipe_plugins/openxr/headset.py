"""`openxr.headset`."""

import os
import sys
from types import ModuleType

from sensepipe import NoDevice, platform
from sensepipe_plugins.render import Headset, Runtime


class OpenXRHeadset(Headset):
    """Draws scenes in an OpenXR headset, and mirrors them in a window."""

    def open_runtime(self) -> Runtime:
        prepare_pyopenxr()
        try:
            from sensepipe_plugins.openxr.runtime import OpenXRRuntime
        except (ImportError, OSError) as error:
            fix = platform.install_command("pyopenxr")
            raise NoDevice(f"pyopenxr cannot be loaded ({error}): {fix}") from None
        return OpenXRRuntime(self)


def prepare_pyopenxr() -> None:
    """Call this before importing `xr`."""
    os.environ.setdefault("XR_LOADER_DEBUG", "none")  # or one fault takes it five lines
    if platform.WINDOW_SYSTEM == "win32":
        # This module loads a DLL for API layers that are written in Python. That needs Visual
        # Studio's debug libraries, so `import xr` would fail on most computers.
        unused = ModuleType("xr.api_layer.raw_functions")
        vars(unused)["insertXrApiLayer"] = None
        sys.modules.setdefault(unused.__name__, unused)
