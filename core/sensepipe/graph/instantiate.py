"""Turns a type's name into a class, and a class with settings into a node."""

import copy
import os
import re
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, cast

from sensepipe.declarations import REQUIRED, Declaration, declaration_of, is_message
from sensepipe.errors import suggest
from sensepipe.messages.raw import Raw
from sensepipe.node import Filter, Node, Sink
from sensepipe.platform import long_path
from sensepipe.plugins import PluginError, load
from sensepipe.records import Message

UNTRUSTED_CODE = "this names code of your own. Add the pipeline's file to the command."


def declaration_at(target: str, folder: str) -> Declaration:
    """Load "path/file.py:Class", or "module:Class", where the module may be in `folder`."""
    module, home = module_in(target), long_path(folder)
    _import_from(home)
    if file := source_file_in(target):
        if not module.isidentifier():
            raise PluginError(f"Python cannot import {module}.py. Name it with letters, digits, _.")
        home, target = (home / file).parent, module + target.removeprefix(file)
        _import_from(home)
    beside = home / f"{module}.py"
    if beside.exists():
        found = getattr(load(module), "__file__", None)
        if found is None or not beside.samefile(long_path(found)):
            raise PluginError(f'"{module}" already names another module. Rename {beside.name}.')
    cls = load(target)
    if not isinstance(cls, type):
        raise PluginError(f"{target} is not a class.")
    return declaration_of(cls)


def source_file_in(target: str) -> str | None:
    """The path in "path/file.py:Class", which may have a drive's colon too."""
    source = target.rpartition(":")[0]
    return source if source.endswith(".py") else None


def module_in(target: str) -> str:
    """The name that a type's module is imported by."""
    file = source_file_in(target)
    return Path(file).stem if file else target.partition(":")[0]


def _import_from(folder: Path) -> None:
    if (entry := os.fspath(folder)) not in sys.path:
        sys.path.append(entry)  # last, so that a stray `select.py` cannot break the rest


def message_type(name: str, is_untrusted: bool) -> type[Message]:
    """From a shipped type's name, or "module:Class"."""
    if ":" not in name:
        shipped = {cls.__name__: cls for cls in _shipped_subclasses(Message)}
        if name not in shipped:
            raise PluginError(f'there is no message type "{name}". {suggest(name, shipped)}')
        return shipped[name]
    if is_untrusted and not re.fullmatch(r"sensepipe(_plugins)?\.[\w.]+:\w+", name):
        raise PluginError(UNTRUSTED_CODE)
    if not is_message(cls := load(name)):
        raise PluginError(f"{name} is not a subclass of Message.")
    return cast(type[Message], cls)


def _shipped_subclasses(base: type[Message]) -> Iterator[type[Message]]:
    for cls in base.__subclasses__():
        if cls.__module__.startswith("sensepipe.messages.") and cls is not Raw:
            yield cls
            yield from _shipped_subclasses(cls)


def instantiate(declaration: Declaration, values: Mapping[str, Any]) -> Node:
    """A node with its settings, but as yet no ports."""
    node = declaration.cls()
    for name, setting in declaration.settings.items():
        if name in values:
            setattr(node, name, values[name])
        elif setting.default is not REQUIRED:
            setattr(node, name, copy.deepcopy(setting.default))
    return node


def is_paced(node: Node) -> bool:
    """Whether its device decides when it steps."""
    return type(node).wait is not Node.wait and node.is_live()


def is_input_driven(declaration: Declaration, has_rate: bool, paced: bool) -> bool:
    return declaration.kind in (Filter, Sink) and not has_rate and not paced
