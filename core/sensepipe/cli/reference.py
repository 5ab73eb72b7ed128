"""Describes node types from their declarations, for `pipe nodes` and the docs."""

import inspect
import textwrap
from collections.abc import Iterator
from enum import Enum
from pathlib import Path
from typing import Any, NamedTuple, get_args, get_origin

import msgspec
import numpy as np

from sensepipe.declarations import REQUIRED, Declaration, Setting, public_name
from sensepipe.docstrings import attribute_docstrings
from sensepipe.errors import SensepipeError
from sensepipe.graph.annotations import fields_of, is_record, noun
from sensepipe.graph.instantiate import declaration_at
from sensepipe.node import Node
from sensepipe.plugins import Plugins
from sensepipe.ports import Mark, Out


class KeyDescription(NamedTuple):
    """One port or setting, as the reference gives it."""

    key: str
    takes: str
    default: str
    meaning: str


class NodeReference:
    """The installed node types, as text or Markdown."""

    def __init__(self, plugins: Plugins, folder: Path) -> None:
        self._plugins = plugins
        self._folder = folder

    def index(self) -> str:
        names = self._plugins.nodes.names()
        lines = []
        for name in names:
            try:
                summary = _docstring(self._declaration(name)).partition("\n")[0]
            except SensepipeError as error:
                summary = f"BROKEN: {error}"
            lines.append(f"{name:{max(map(len, names))}}  {summary}")
        lines += [
            f"The plugin {name} is broken: {why}" for name, why in self._plugins.broken.items()
        ]
        return "\n".join(lines)

    def page(self, name: str) -> str:
        declaration = self._declaration(name)
        lines = [f"{name} ({declaration.kind.__name__})", "", _docstring(declaration), ""]
        for key, takes, default, meaning in _rows(declaration):
            lines.append(f"{key}: {takes}" + (f" ({default})" if default else ""))
            lines += textwrap.wrap(meaning, 80, initial_indent="    ", subsequent_indent="    ")
        return "\n".join(lines)

    def markdown(self, only: str | None) -> str:
        lines = ["# Node reference", "", "Made by `pipe nodes --markdown`."]
        for name in [only] if only else self._plugins.nodes.names():
            declaration = self._declaration(name)
            lines += [
                "",
                f"## {name}",
                "",
                f"*{declaration.kind.__name__}.* {_docstring(declaration)}",
            ]
            lines += ["", "| Key | Type | Default | Meaning |", "|---|---|---|---|"]
            lines += [f"| `{key}` | {' | '.join(rest)} |" for key, *rest in _rows(declaration)]
        return "\n".join(lines)

    def _declaration(self, name: str) -> Declaration:
        target = name if ":" in name else self._plugins.nodes.target(name)
        return declaration_at(target, str(self._folder))


def _docstring(declaration: Declaration) -> str:
    return inspect.cleandoc(declaration.cls.__doc__ or "")


def _rows(declaration: Declaration) -> Iterator[KeyDescription]:
    meanings = attribute_docstrings(declaration.cls)
    for name, port in sorted(declaration.ports.items(), key=lambda item: item[1].kind is Out):
        takes = f"{port.kind.__name__}[{port.names(' | ')}]"
        need = "optional" if port.mark is Mark.OPTIONAL else "required"
        output = public_name(name, declaration.ports)
        key, need = (output, "output") if port.kind is Out else (f"in.{name}", need)
        yield KeyDescription(key, takes, need, meanings.get(name, ""))
    settings = dict(declaration.settings)
    if declaration.cls.rate is None and meanings["rate"] == attribute_docstrings(Node)["rate"]:
        del settings["rate"]  # every node has it; list it where it has a default or a meaning
    yield from _setting_rows("", settings, meanings)


def _setting_rows(
    prefix: str, settings: dict[str, Setting], meanings: dict[str, str]
) -> Iterator[KeyDescription]:
    for name, setting in settings.items():
        key = prefix + name
        yield KeyDescription(
            key, noun(setting.annotation), _default(setting.default), meanings.get(name, "")
        )
        if not prefix:
            for record in _records_in(setting.annotation):
                inner = (
                    f"{key}."
                    if get_origin(setting.annotation) is not dict
                    else f"{key}.<{record.__name__}>."
                )
                yield from _setting_rows(inner, fields_of(record), attribute_docstrings(record))


def _records_in(annotation: Any) -> list[type]:
    if is_record(annotation):
        return [annotation]
    return [record for argument in get_args(annotation) for record in _records_in(argument)]


def _default(value: Any) -> str:
    if value is REQUIRED:
        return "required"
    if value is None or repr(value) == "<factory>":
        return ""
    if isinstance(value, type):
        return f'"{value.__name__}"'
    if isinstance(value, Enum):
        return f'"{value.name.lower()}"'
    text = msgspec.json.encode(
        value, enc_hook=lambda v: v.tolist() if isinstance(v, np.ndarray) else str(v)
    )
    return msgspec.json.format(text.decode(), indent=0)
