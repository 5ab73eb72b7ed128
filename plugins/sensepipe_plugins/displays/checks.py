"""What `pipe doctor` asks of OpenGL and the desktop."""

from sensepipe import DeviceError, NoDevice, platform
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
    if not platform.has_desktop():
        reason, advice = platform.NO_DESKTOP_REASON, platform.REMOTE_DESKTOP_ADVICE
        raise NoDevice(f"{reason}, so renderers will draw headless. {advice}")
    from sensepipe_plugins.displays.event_thread import event_thread
    from sensepipe_plugins.displays.monitors import describe_monitors, list_monitors

    return f"its monitors are {describe_monitors(event_thread().call(list_monitors))}"
