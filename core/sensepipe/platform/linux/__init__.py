"""The back end for Linux. Another system's gives the same names."""

from collections.abc import Callable
from functools import partial

from sensepipe.platform.interfaces import Launcher
from sensepipe.platform.linux.advice import (
    DESKTOP_ADVICE,
    FORBIDDEN_PORT_REASON,
    NO_DESKTOP_REASON,
    OPENGL_ADVICE,
    REALTIME_ADVICE,
    REMOTE_DESKTOP_ADVICE,
    TIMER_ADVICE,
    USB_ADVICE,
    firewall_advice,
    system_advice,
    usb_permission_advice,
)
from sensepipe.platform.linux.clocks import wall_clock_ns
from sensepipe.platform.linux.connection import wait_for_messages
from sensepipe.platform.linux.desktop import (
    WINDOW_GL_OPTIONS,
    WINDOW_SYSTEM,
    answer_window_messages,
    compositor_refresh,
    end_modal_loop,
    has_desktop,
    headless_gl_options,
    monitor_details,
    native_clock_reading,
    prepare_windowing,
)
from sensepipe.platform.linux.files import (
    STATE_FOLDER_VARIABLE,
    make_private_folder,
    name_lock,
    private_opener,
    short_ascii_path,
    state_folder,
)
from sensepipe.platform.linux.fonts import (
    DEFAULT_FONT_FILES,
    PREFERRED_FONTS,
    font_advice,
    font_folders,
)
from sensepipe.platform.linux.fork_server import ForkServer
from sensepipe.platform.linux.libraries import (
    library_file_name,
    library_folders,
    load_library,
    load_library_file,
)
from sensepipe.platform.linux.paths import (
    is_broken_pipe,
    is_file_in_use,
    long_path,
    path_problem,
    shell_quote,
)
from sensepipe.platform.linux.processes import describe_exit, raise_handle_limit
from sensepipe.platform.linux.service import service_definition
from sensepipe.platform.linux.signals import (
    CTRL_C_STATUS,
    interrupt_when,
    on_stop_request,
    stop_requests_to,
)
from sensepipe.platform.linux.sockets import (
    allow_rebinding,
    keep_alive,
    share_port,
    wait_for_socket,
)
from sensepipe.platform.linux.spawn import SpawnLauncher
from sensepipe.platform.linux.unattended import (
    forbid_crash_dumps,
    notify_service,
    postpone_screen_saver,
    staying_awake,
)
from sensepipe.platform.linux.usb import usb_devices
from sensepipe.platform.linux.webcams import webcam_fault, webcam_input, webcam_modes, webcams

LAUNCHERS: dict[str, Callable[[str], Launcher]] = {"fork": ForkServer, "spawn": SpawnLauncher}
EARLY_LAUNCHERS: dict[str, Callable[[str], Launcher]] = {"fork": partial(ForkServer, is_clean=True)}

__all__ = [
    "CTRL_C_STATUS",
    "DEFAULT_FONT_FILES",
    "DESKTOP_ADVICE",
    "EARLY_LAUNCHERS",
    "FORBIDDEN_PORT_REASON",
    "LAUNCHERS",
    "NO_DESKTOP_REASON",
    "OPENGL_ADVICE",
    "PREFERRED_FONTS",
    "REALTIME_ADVICE",
    "REMOTE_DESKTOP_ADVICE",
    "STATE_FOLDER_VARIABLE",
    "TIMER_ADVICE",
    "USB_ADVICE",
    "WINDOW_GL_OPTIONS",
    "WINDOW_SYSTEM",
    "allow_rebinding",
    "answer_window_messages",
    "compositor_refresh",
    "describe_exit",
    "end_modal_loop",
    "firewall_advice",
    "font_advice",
    "font_folders",
    "forbid_crash_dumps",
    "has_desktop",
    "headless_gl_options",
    "interrupt_when",
    "is_broken_pipe",
    "is_file_in_use",
    "keep_alive",
    "library_file_name",
    "library_folders",
    "load_library",
    "load_library_file",
    "long_path",
    "make_private_folder",
    "monitor_details",
    "name_lock",
    "native_clock_reading",
    "notify_service",
    "on_stop_request",
    "path_problem",
    "postpone_screen_saver",
    "prepare_windowing",
    "private_opener",
    "raise_handle_limit",
    "service_definition",
    "share_port",
    "shell_quote",
    "short_ascii_path",
    "state_folder",
    "staying_awake",
    "stop_requests_to",
    "system_advice",
    "usb_devices",
    "usb_permission_advice",
    "wait_for_messages",
    "wait_for_socket",
    "wall_clock_ns",
    "webcam_fault",
    "webcam_input",
    "webcam_modes",
    "webcams",
]
