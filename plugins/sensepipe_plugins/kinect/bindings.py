"""Imports the openni package, whose last release fails to import on Python 3.13."""

import ctypes
import sys
from functools import cache
from typing import Any


@cache
def import_openni() -> Any:
    if sys.version_info >= (3, 13):
        from openni.utils import CEnumMeta

        del CEnumMeta.__new__
        CEnumMeta.__init__ = _finish_enum
    from openni import openni2

    return openni2


def _finish_enum(cls: Any, name: str, bases: Any, namespace: dict[str, Any]) -> None:
    """The package makes members in `__new__`, but a ctypes class is now whole only after this."""
    metaclass: Any = type(ctypes.c_int)
    metaclass.__init__(cls, name, bases, namespace)
    numbers = {key: namespace[key] for key in cls._names_ if not key.startswith("_")}
    cls._names_.update(numbers)
    cls._values_ = {number: key for key, number in numbers.items()}
    for key, number in numbers.items():
        setattr(cls, key, cls(number))
