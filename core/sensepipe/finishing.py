"""Tells, from a source's code, whether it can call its own `finish`."""

import dis
import inspect
import sys
import sysconfig
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from types import CodeType, FunctionType, ModuleType

from sensepipe.bytecode import nested_code

_INSTALLED = tuple({sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")})
_ATTRIBUTE_USES = ("LOAD_ATTR", "LOAD_METHOD", "STORE_ATTR")


def can_finish(cls: type) -> bool:
    """Whether a method mentions `self.finish`, or hands `self` to code that mentions `finish`."""
    methods = [method for base in cls.__mro__ for method in _functions_in(base)]
    uses = {use for method in methods for use in _uses_of_self(method.__code__)}
    if "finish" in uses:
        return True
    helpers = _reachable(methods, cls.__module__.partition(".")[0]) if None in uses else ()
    return any("finish" in code.co_names for each in helpers for code in nested_code(each.__code__))


def _uses_of_self(method: CodeType) -> Iterator[str | None]:
    """The attribute that each use names, or None where `self` itself is passed on."""
    for code in nested_code(method):
        for first, second in pairwise(dis.get_instructions(code)):
            # From Python 3.13, one instruction may load two variables.
            *others, last = first.argval if _is_pair(first) else [first.argval]
            if "LOAD_FAST" in first.opname or first.opname == "LOAD_DEREF":
                if "self" in others:
                    yield None
                if last == "self":
                    yield second.argval if second.opname in _ATTRIBUTE_USES else None


def _is_pair(instruction: dis.Instruction) -> bool:
    return "FAST" in instruction.opname and isinstance(instruction.argval, tuple)


def _reachable(methods: list[FunctionType], package: str) -> set[FunctionType]:
    """The author's own functions that these name, directly or through others."""
    found: set[FunctionType] = set()
    waiting = list(methods)
    while waiting:
        for value in _named_by(waiting.pop()):
            for function in _functions_in(value):
                if function not in found and _is_authors(function, package):
                    found.add(function)
                    waiting.append(function)
    return found - set(methods)


def _named_by(function: FunctionType) -> Iterator[object]:
    names = {name for code in nested_code(function.__code__) for name in code.co_names}
    for name in names:
        value = function.__globals__.get(name, sys.modules.get(name))
        yield value
        if isinstance(value, ModuleType):
            yield from (vars(value).get(member) for member in names)


def _functions_in(value: object) -> Iterator[FunctionType]:
    """A function itself, or the methods of a class."""
    for member in vars(value).values() if isinstance(value, type) else [value]:
        member = member.func if isinstance(member, partial) else member
        if isinstance(member, FunctionType | staticmethod | classmethod):
            unwrapped = inspect.unwrap(member)  # type: ignore[arg-type]
            yield from {each for each in (member, unwrapped) if isinstance(each, FunctionType)}


def _is_authors(function: FunctionType, package: str) -> bool:
    own_package = str(function.__module__).partition(".")[0]
    if own_package == package:
        return True
    return own_package != "sensepipe" and not function.__code__.co_filename.startswith(_INSTALLED)
