"""Declares the calls of the Windows API that the standard library lacks."""

import ctypes
from typing import Any


def function(library: str, name: str, result: Any, *arguments: Any) -> Any:
    """One that fails by returning 0, which raises OSError."""
    prototype = ctypes.WINFUNCTYPE(result, *arguments, use_last_error=True)
    declared = prototype((name, ctypes.WinDLL(library)))
    declared.errcheck = _check
    return declared


def _check(result: Any, *_: Any) -> Any:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result
