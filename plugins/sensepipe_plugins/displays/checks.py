"""What `pipe doctor` asks of OpenGL and the desktop."""

import os

from sensepipe import DeviceError, NoDevice
from sensepipe_plugins.displays.offscreen import headless_context
from sensepipe_plugins.drawing.programs import is_software


def opengl() -> str:
    try:
        ctx = headless_context()
    except NoDevice as absence:
        raise DeviceError(str(absence)) from None  # nothing can be drawn, so this is a fault
    slow = ". That is software, and slow: install the GPU's driver" * is_software(ctx)
    return f"{ctx.info['GL_RENDERER']}{slow}"


def windows() -> str:
    if not os.environ.get("DISPLAY"):
        raise NoDevice("DISPLAY is not set, so renderers will draw headless. Over ssh, use ssh -X.")
    from sensepipe_plugins.displays.desktop import monitor_names

    return f"its monitors are {', '.join(monitor_names())}"
