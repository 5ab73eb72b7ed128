"""Converts TOML values to the types that settings declare, and finds every fault in them.

msgspec converts the leaves. It stops at its first error, so the walk over tables and lists is
done here.
"""

import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from enum import EnumType
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import msgspec
import numpy as np

from sensepipe import dtypes
from sensepipe.declarations import REQUIRED, Setting
from sensepipe.errors import Problem, SensepipeError, closest, suggest
from sensepipe.graph import backslashes, paths
from sensepipe.graph.annotations import (
    UNIONS,
    fields_of,
    has_shape,
    is_record,
    noun,
    origin_and_args,
    show,
)
from sensepipe.graph.instantiate import message_type
from sensepipe.graph.plan import KeyPath, Origins, RawValue, dotted_key
from sensepipe.settings import OUTPUT, RELOADED, Check

FAULTY: Any = object()
_BARE_NAME = re.compile(r"[^./\\\x00-\x1f]*")


class Converter:
    """Each method returns FAULTY, having added to `problems`, if it cannot give a value."""

    def __init__(
        self,
        origins: Origins,
        problems: list[Problem],
        claim: Callable[[Path, KeyPath], Path] = lambda path, _: path,
        found: dict[KeyPath, Path] | None = None,
        text: str = "",
    ) -> None:
        """`claim` is given each `OutputPath`, and returns the one to use. `found` gains `Path`s.

        `text` is the pipeline's, to quote from.
        """
        self._text = text
        self.found = {} if found is None else found
        self.reloaded: set[KeyPath] = set()
        """The places of those that are a `ReloadedPath`."""
        self._claim = claim
        self._origins = origins
        self._problems = problems

    def fields(
        self,
        owner: str,
        place: KeyPath,
        given: Mapping[str, RawValue],
        declared: Mapping[str, Setting],
    ) -> dict[str, Any]:
        """The declared values that were given or are required."""
        values = {}
        for name, entry in given.items():
            if name in declared:
                values[name] = self.convert(entry.value, declared[name].annotation, entry.place)
            else:
                self._fault(entry.place, f"{owner} has no such setting. {suggest(name, declared)}")
        meant = {closest(name, declared) for name in given if name not in declared}
        for name, setting in declared.items():
            if setting.default is REQUIRED and name not in given:
                values[name] = FAULTY
                if name not in meant:
                    self._fault((*place, name), f"{owner} needs this: {noun(setting.annotation)}.")
            elif name not in given and _needs_converting(name, setting):
                values[name] = self.convert(setting.default, setting.annotation, (*place, name))
        return values

    def convert(self, value: Any, annotation: Any, place: KeyPath) -> Any:
        origin, arguments = origin_and_args(annotation)
        if origin is Annotated:
            return self._annotated(value, arguments[0], arguments[1:], place)
        if not has_shape(value, annotation):
            text = self._origins.text_for(place)
            if text is None or not has_shape(text, annotation):
                return self._fault(place, f"needs {noun(annotation)}, not {show(value)}.")
            value = text  # as in --set camera.serial=1234
        if origin in UNIONS:
            return self._union(value, arguments, place)
        if is_record(origin):
            return value if isinstance(value, origin) else self._record(value, origin, place)
        if origin in (dict, Mapping) and arguments:
            items = {k: self.convert(v, arguments[1], (*place, k)) for k, v in value.items()}
            return _unless_faulty(items.values(), items)
        if origin in (list, tuple, Sequence) and arguments:
            return self._sequence(value, origin, arguments, place)
        if origin is Path:
            return self.existing_path(value, place)
        if origin is np.ndarray:
            return self._array(value, annotation, place)
        if origin is type:
            return self._message_type(value, place)
        if isinstance(origin, EnumType):
            return self._member(value, origin, place)
        if origin is Literal and value not in arguments:
            hint = suggest(str(value), map(str, arguments))
            return self._fault(place, f"cannot be {show(value)}. {hint}")
        return self._leaf(value, annotation, place)

    def existing_path(self, written: str | Path, place: KeyPath) -> Any:
        try:
            self.found[place] = paths.find(self._origins.folder_for(place), self._as_typed(written))
        except ValueError as error:
            return self._fault(place, str(error))
        return self.found[place]

    def _annotated(self, value: Any, inner: Any, marks: tuple[Any, ...], place: KeyPath) -> Any:
        if RELOADED in marks:
            self.reloaded.add(place)
        is_output = OUTPUT in marks
        value = self._output_path(value, place) if is_output else self.convert(value, inner, place)
        for mark in marks:
            try:
                if isinstance(mark, Check) and value is not FAULTY:
                    mark.test(value)
                elif isinstance(mark, msgspec.Meta) and value is not FAULTY:
                    value = self._leaf(value, Annotated[inner, mark], place)
            except ValueError as error:
                return self._fault(place, str(error))
        return value

    def _output_path(self, value: Any, place: KeyPath) -> Any:
        written = value if isinstance(value, str | Path) else self._origins.text_for(place)
        if not written:
            return self._fault(place, "needs a path.")
        try:
            folder, is_confined = self._origins.current_folder, self._origins.confines(place)
            return self._claim(paths.output(folder, self._as_typed(written), is_confined), place)
        except ValueError as error:
            return self._fault(place, str(error))
        except (OSError, RuntimeError) as error:
            reason = getattr(error, "strerror", None) or error
            return self._fault(place, f"{written} cannot be written: {reason}.")

    def _union(self, value: Any, choices: tuple[Any, ...], place: KeyPath) -> Any:
        """Take the first choice that fits, or else report the faults of the nearest."""
        attempts = []
        for choice in choices:
            if has_shape(value, choice):
                problems: list[Problem] = []
                trial = Converter(self._origins, problems, self._claim, self.found, self._text)
                converted = trial.convert(value, choice, place)
                if not problems:
                    self.reloaded |= trial.reloaded
                    return converted
                attempts.append((problems, _misshapen_keys(value, choice)))
        names = [str(v) for c in choices if get_origin(c) is Literal for v in get_args(c)]
        if names and Path in choices and isinstance(value, str) and _BARE_NAME.fullmatch(value):
            return self._fault(
                place, f'"{value}" is neither a file nor a name. {suggest(value, names)}'
            )
        if isinstance(value, str):
            attempts.reverse()  # a path's fault says more than a list of names does
        self._problems.extend(min(attempts, key=lambda each: (len(each[0]), each[1]))[0])
        return FAULTY

    def _record(self, table: dict[str, Any], cls: Any, place: KeyPath) -> Any:
        given = {key: RawValue((*place, key), value) for key, value in table.items()}
        values = self.fields("this table", place, given, fields_of(cls))
        try:
            return FAULTY if any(each is FAULTY for each in values.values()) else cls(**values)
        except (TypeError, ValueError) as error:
            return self._fault(place, str(error))

    def _sequence(self, items: Any, kind: Any, arguments: tuple[Any, ...], place: KeyPath) -> Any:
        if kind is not tuple or arguments[-1] is Ellipsis:
            arguments = arguments[:1] * len(items)
        if len(items) != len(arguments):
            return self._fault(place, f"needs {len(arguments)} values, not {len(items)}.")
        values = [self.convert(item, arguments[i], (*place, i)) for i, item in enumerate(items)]
        return _unless_faulty(values, tuple(values) if kind is tuple else values)

    def _member(self, value: Any, choices: Any, place: KeyPath) -> Any:
        for member in choices:
            if value in (member, member.value) or str(value).lower() == member.name.lower():
                return member
        return self._fault(place, f"cannot be {show(value)}. Choose from: {noun(choices)}.")

    def _message_type(self, value: str | type, place: KeyPath) -> Any:
        is_untrusted = self._origins.trusted_from is not None
        try:
            return message_type(value, is_untrusted) if isinstance(value, str) else value
        except SensepipeError as error:
            return self._fault(place, str(error))

    def _as_typed(self, path: str | Path) -> str | Path:
        """A backslash in a `--set` path is no escape, even in quotes. In a file, it is a fault."""
        if isinstance(path, Path) or not backslashes.has_control_characters(path):
            return path
        for given in self._origins.overrides:
            if typed := backslashes.path_as_typed(path, given.value):
                return typed
        raise ValueError(backslashes.advice_for(path, self._text))

    def _array(self, value: Any, annotation: Any, place: KeyPath) -> Any:
        try:
            if not np.isfinite(value).all():
                raise ValueError
        except (TypeError, ValueError):
            return self._fault(place, f"needs a list of finite numbers, not {show(value)}.")
        try:
            return dtypes.convert(np.array(value), dtypes.declared_dtype(annotation)).copy()
        except ValueError as error:
            return self._fault(place, f"{error}.")

    def _leaf(self, value: Any, annotation: Any, place: KeyPath) -> Any:
        if isinstance(value, float) and not math.isfinite(value):
            return self._fault(place, f"needs a finite number, not {value}.")
        if isinstance(value, str) and value.encode(errors="replace").decode() != value:
            return self._fault(place, "is not UTF-8 text.")
        if isinstance(value, int) and value.bit_length() > 63:
            return self._fault(place, "is too large a number.")
        try:
            return msgspec.convert(
                value.item() if isinstance(value, np.generic) else value, annotation
            )
        except (msgspec.ValidationError, TypeError) as error:
            return self._fault(place, f"{error}.")

    def _fault(self, place: KeyPath, text: str) -> Any:
        self._problems.append(Problem(dotted_key(place), text))
        return FAULTY


def _misshapen_keys(value: Any, annotation: Any) -> int:
    """How many of a table's values are the wrong sort of thing for a record's fields."""
    if not (isinstance(value, dict) and is_record(annotation)):
        return 0
    fields = fields_of(annotation)
    return sum(not has_shape(value[key], fields[key].annotation) for key in value.keys() & fields)


def _needs_converting(name: str, setting: Setting) -> bool:
    """Whether a default must be treated as if it had been written in the pipeline."""

    def mentions_path(annotation: Any) -> bool:
        return annotation is Path or any(map(mentions_path, get_args(annotation)))

    is_plain = isinstance(setting.default, str | Path | list | tuple | dict | int | float)
    return is_plain and (name == "rate" or mentions_path(setting.annotation))


def _unless_faulty(parts: Collection[Any], whole: Any) -> Any:
    return FAULTY if any(part is FAULTY for part in parts) else whole
