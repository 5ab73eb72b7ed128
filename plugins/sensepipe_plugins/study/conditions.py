"""Conditions: the values that a trial is called with, checked against its parameters."""

import inspect
import math
import re
import types
import typing
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import msgspec
import numpy as np

from sensepipe import BadFile, Check
from sensepipe.tables import CsvCells, read_cells

Condition = dict[str, Any]
"""Plain values, as TOML and JSON hold them."""
MAX_FILE_BYTES = 8 << 20
_TOTALS = ("total", "totals", "grand total", "sum")
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_SPREADSHEET_ERROR = re.compile(r"#(N/A|DIV/0!|NAME\?|NULL!|NUM!|REF!|SPILL!|VALUE!)")
_PERHAPS_NOT_TEXT = re.compile(r"(?i)true|false|\[.*\d.*\]|[-+]?\d{1,3}([.,\s]\d{3})+([.,]\d+)?")


class Parameters:
    """What a trial's method takes. Its faults are raised as ValueError."""

    def __init__(self, method: Callable[..., Any], folder: Path) -> None:
        """`folder` is what a `Path` in a condition is relative to."""
        self.name, self._folder = method.__name__, folder
        every = inspect.signature(method).parameters.values()
        named = [each for each in every if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)]
        hints = typing.get_type_hints(method, include_extras=True)
        self.types = {each.name: hints.get(each.name, Any) for each in named}
        self.required = [each.name for each in named if each.default is each.empty]
        self.defaults = {
            each.name: each.default for each in named if each.default is not each.empty
        }
        self._takes_any = any(each.kind is each.VAR_KEYWORD for each in every)

    def check(self, condition: Condition) -> None:
        """A value that is no parameter is only a label for the table, unless it looks mistyped."""
        absent = [name for name in self.types if name not in condition]
        for name in condition.keys() - self.types.keys():
            stem = name.lower().partition("(")[0].strip()
            if meant := get_close_matches(stem, absent, 1, 0.7):
                raise ValueError(f'{self.name} takes no "{name}". Did you mean {meant[0]}?')
        if missing := [name for name in absent if name in self.required]:
            given = f"the condition {_shown(condition)}" if condition else "nothing"
            text = "Give it in conditions, in factors or by a staircase."
            raise ValueError(f"{self.name} needs {missing[0]}, and is given {given}. {text}")
        self.arguments(condition)

    def arguments(self, condition: Condition) -> dict[str, Any]:
        """Each value, as the type that its parameter declares."""
        return {
            name: self._typed(name, value)
            for name, value in condition.items()
            if name in self.types or self._takes_any
        }

    def _typed(self, name: str, value: Any) -> Any:
        annotation = self.types.get(name, Any)
        try:
            typed = msgspec.convert(value, annotation, dec_hook=self._other_type)
            for mark in getattr(annotation, "__metadata__", ()):
                if isinstance(mark, Check):
                    mark.test(typed)
        except (ValueError, TypeError) as error:
            raise ValueError(
                f"{name} cannot be {_shown(value)}: {error}".rstrip(".") + "."
            ) from None
        return typed

    def _other_type(self, annotation: Any, value: Any) -> Any:
        if annotation is Path:
            path = self._folder / value.replace("\\", "/") if isinstance(value, str) else None
            if not (path and path.exists()):
                raise ValueError(f"there is no such file. Paths start from {self._folder}")
            return path
        if (get_origin(annotation) or annotation) is np.ndarray:
            return np.array(value, np.float64)
        raise TypeError("a condition holds numbers, text, true or false, paths, and lists of those")


def read_conditions(path: Path, parameters: Parameters) -> list[Condition]:
    """A row for each. An empty cell leaves its parameter at its default. Raises BadFile."""
    if path.is_file() and path.stat().st_size > MAX_FILE_BYTES:
        raise BadFile(path, f"is past the limit of {MAX_FILE_BYTES >> 20} MiB.")
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise BadFile(path, "is a workbook. Save it as CSV UTF-8.")
    cells = read_cells(path, parameters.types)
    _refuse_totals(path, cells)
    conditions = []
    for line, row in cells.rows.items():
        condition: Condition = {}
        for name, cell in row.items():
            kinds = _kinds(parameters.types.get(name, str))
            try:
                if cell:
                    condition[name] = _value(cell, kinds, cells)
                elif name in parameters.required and types.NoneType in kinds:
                    condition[name] = None
                elif name in parameters.required:
                    raise ValueError("must not be empty")
                parameters.arguments({name: condition[name]} if cell else {})
            except ValueError as error:
                text = str(error) if name in condition else f'{name} is "{cell}", which {error}.'
                raise BadFile(path, f"on line {line}, {text}") from None
        conditions.append(condition)
    return conditions


def _refuse_totals(path: Path, cells: CsvCells) -> None:
    """A spreadsheet's last row may add up the others, and would pass for one more condition."""
    if len(cells.rows) > 1:
        line, row = list(cells.rows.items())[-1]
        if (label := next(filter(None, row.values()), "")).lower().rstrip(":") in _TOTALS:
            text = f'ends with "{label}" on line {line}, which looks like a sum of the other rows.'
            raise BadFile(path, f"{text} Delete that row, or move it up if it is a condition.")


def _kinds(annotation: Any) -> set[Any]:
    """The plain types that an annotation allows."""
    origin, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if origin is Annotated:
        return _kinds(arguments[0])
    if origin in (typing.Union, types.UnionType):
        return {kind for each in arguments for kind in _kinds(each)}
    if hasattr(origin, "__value__"):  # made by a `type` statement, as newer numpy's NDArray is
        return _kinds(origin.__value__)
    return set(map(type, arguments)) if origin is Literal else {origin}


def _value(cell: str, kinds: set[Any], cells: CsvCells) -> Any:
    if _SPREADSHEET_ERROR.fullmatch(cell):
        raise ValueError("is a spreadsheet's error")
    if bool in kinds and cell.lower() in _TRUTHS:
        return _TRUTHS[cell.lower()]
    if kinds & {int, float, Any}:
        try:
            return _number(cell, kinds, cells)
        except ValueError:
            if not kinds & {str, Any}:
                raise
    if kinds & {tuple, list, np.ndarray} and (str not in kinds or cell.startswith("[")):
        try:
            return msgspec.json.decode(cell, type=list)
        except msgspec.DecodeError:
            raise ValueError("is not a list, such as [0, 0.1, 0]") from None
    if kinds <= {bool, types.NoneType}:
        raise ValueError("is neither true nor false")
    if Any in kinds and _PERHAPS_NOT_TEXT.fullmatch(cell):  # as text, "false" would count as true
        raise ValueError("may be text or not. Declare its type, such as str, bool, float or Vec3")
    return cell


def _number(cell: str, kinds: set[Any], cells: CsvCells) -> float:
    if not math.isfinite(number := cells.number(cell)):
        raise ValueError("is not a finite number")
    if float not in kinds and number.is_integer():
        return int(number)
    if not kinds & {float, Any}:
        raise ValueError("is not a whole number")
    return number


def _shown(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{name} = {_shown(each)}" for name, each in value.items()) + "}"
    return msgspec.json.encode(value, enc_hook=str).decode()[:60]
