"""What is plugged in, so that a driver can tell an absent device from one that its SDK misses."""

import ctypes
import re
from ctypes import byref
from ctypes.wintypes import ULONG

from sensepipe.platform.interfaces import UsbDevice

_FILTER = 0x1 | 0x100  # by enumerator, and only those that are present
_HAS_PROBLEM = 0x400


def usb_devices() -> list[UsbDevice]:
    """The USB devices that are plugged in. Empty where they cannot be listed."""
    manager, size = ctypes.WinDLL("cfgmgr32"), ULONG()
    if manager.CM_Get_Device_ID_List_SizeW(byref(size), "USB", _FILTER):
        return []
    names = ctypes.create_unicode_buffer(size.value + 1)
    if manager.CM_Get_Device_ID_ListW("USB", names, len(names), _FILTER):
        return []
    works: dict[str, bool] = {}
    for name in "".join(names).split("\0"):
        if ids := re.match(r"USB\\VID_(\w{4})&PID_(\w{4})", name):
            node, status, problem, usb_id = ULONG(), ULONG(), ULONG(), ":".join(ids.groups())
            manager.CM_Locate_DevNodeW(byref(node), name, 0)
            manager.CM_Get_DevNode_Status(byref(status), byref(problem), node, 0)
            works[usb_id] = works.get(usb_id, False) or not status.value & _HAS_PROBLEM
    return [UsbDevice(usb_id.lower(), has_driver) for usb_id, has_driver in works.items()]
