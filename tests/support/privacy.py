"""Who may read a file."""

import ctypes
import re
import stat
from ctypes import byref

from support.system import IS_WINDOWS

_ACCESS_LIST = 4
_CROWDS = {"WD", "AU", "BU", "IU", "BG"}  # everyone, signed-in, users, interactive, and guests


def is_private(file):
    if not IS_WINDOWS:
        return stat.S_IMODE(file.stat().st_mode) == 0o600
    # A file takes the access list of its folder. Wine keeps only the folder's.
    security, descriptor = ctypes.windll.advapi32, ctypes.create_string_buffer(4096)
    size, text = ctypes.c_ulong(), ctypes.c_wchar_p()
    assert security.GetFileSecurityW(str(file.parent), _ACCESS_LIST, descriptor, 4096, byref(size))
    as_text = security.ConvertSecurityDescriptorToStringSecurityDescriptorW
    assert as_text(descriptor, 1, _ACCESS_LIST, byref(text), None)
    allowed = set(re.findall(r"\(A;[^)]*;([^;)]+)\)", text.value))
    return bool(allowed) and not allowed & _CROWDS
