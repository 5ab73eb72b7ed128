"""What is plugged in, so that a driver can tell an absent device from one that its SDK misses."""

import ctypes
import re
from ctypes import byref
from ctypes.wintypes import ULONG

from sensepipe.platform.interfaces import UsbDevice

_BY_ENUMERATOR, _PRESENT = 0x1, 0x100
_HAS_PROBLEM = 0x400
_INSTANCE_ID = re.compile(r"USB\\VID_(\w{4})&PID_(\w{4})(&MI_)?", re.IGNORECASE)


def usb_devices() -> list[UsbDevice]:
    """The USB devices that are plugged in. Empty where they cannot be listed."""
    # A composite device has Windows' own driver, so its interfaces tell whether it can be used.
    wholes: dict[str, bool] = {}
    interfaces: dict[str, bool] = {}
    for instance_id, works in instances().items():
        if found := _INSTANCE_ID.match(instance_id):
            usb_id, table = f"{found[1]}:{found[2]}".lower(), interfaces if found[3] else wholes
            table[usb_id] = table.get(usb_id, False) or works
    return [UsbDevice(usb_id, works) for usb_id, works in (wholes | interfaces).items()]


def instances() -> dict[str, bool]:
    """Whether each has a driver that works, by the instance path that Device Manager shows."""
    manager, size, flags = ctypes.WinDLL("cfgmgr32"), ULONG(), _BY_ENUMERATOR | _PRESENT
    if manager.CM_Get_Device_ID_List_SizeW(byref(size), "USB", flags):
        return {}
    names = ctypes.create_unicode_buffer(size.value + 1)
    if manager.CM_Get_Device_ID_ListW("USB", names, len(names), flags):
        return {}
    found = {}
    for name in filter(None, "".join(names).split("\0")):
        node, status, problem = ULONG(), ULONG(), ULONG()
        if not manager.CM_Locate_DevNodeW(byref(node), name, 0):  # or it has just been unplugged
            manager.CM_Get_DevNode_Status(byref(status), byref(problem), node, 0)
            found[name] = not status.value & _HAS_PROBLEM
    return found
