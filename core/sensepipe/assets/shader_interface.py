"""What a shader declares, and whether some values fit that. It needs no OpenGL."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensepipe import BadFile, Problem, rgb, suggest
from sensepipe.assets.shader_files import ShaderSource, load_shader

ShaderUse = Literal["model", "pass"]
"""Whether a shader colours a model, or is a renderer's last pass."""

_COMMON = {"time": "float", "resolution": "vec2", "eye_side": "int", "picture": "sampler2D"}
_SUPPLIED = {"model": _COMMON | {"eye": "vec3"}, "pass": _COMMON}
_SURFACE = {"position": "vec3", "normal": "vec3", "local_position": "vec3", "color": "vec4"}
_INPUTS = {"model": _SURFACE | {"uv": "vec2"}, "pass": {"uv": "vec2"}}

_DECLARATION = re.compile(r"\b(uniform|in)\s+(?:(?:low|medium|high)p\s+)?(\w+)([^;{]*)")
_DECLARATOR = re.compile(r"\s*(?:\[(.*?)\])?\s*(\w+)\s*(?:\[(.*?)\])?\s*(=.*)?", re.DOTALL)
_CONSTANT = re.compile(r"(?:#\s*define\s+(\w+)\s+|\bconst\s+u?int\s+(\w+)\s*=\s*)(\d+)\s*?[;\n]")
_TYPE = re.compile(r"(float|int|uint|bool)|([iub]?)vec([234])|mat([234])(?:x([234]))?")
_SCALARS = {"": "float", "i": "int", "u": "uint", "b": "bool"}
_DTYPES: dict[str, Any] = {"float": "f4", "int": "i4", "uint": "u4", "bool": "i4"}


class _Declaration(NamedTuple):
    type: str
    length: int | None
    """Of an array, or 0 if that is not plainly written."""
    has_default: bool
    place: str


class ShaderInterface:
    """The uniforms and inputs that a shader declares."""

    def __init__(self, source: ShaderSource, use: ShaderUse) -> None:
        self._file, self._use = source.files[0].name, use
        self._uniforms: dict[str, _Declaration] = {}
        self._inputs: dict[str, _Declaration] = {}
        for qualifier, name, declaration in _declarations(source):
            (self._uniforms if qualifier == "uniform" else self._inputs)[name] = declaration
        self.uniforms = {name: each.type for name, each in self._uniforms.items()}
        """The type of each, by name."""
        self.supplied = {k for k, kind in _SUPPLIED[use].items() if self.uniforms.get(k) == kind}
        """The names of those that the renderer gives."""

    def faults(self, values: Mapping[str, Any]) -> list[tuple[str | None, str]]:
        """All that is wrong, each with the name of the value at fault, or None for the file."""
        return self._checked(values)[1]

    def pack(self, values: Mapping[str, Any]) -> dict[str, bytes]:
        """As OpenGL takes them. Raises BadFile, with all of the `faults`."""
        packed, faults = self._checked(values)
        if faults:
            raise BadFile(*"\n".join(text for _, text in faults).split(": ", 1))
        return packed

    def _checked(
        self, values: Mapping[str, Any]
    ) -> tuple[dict[str, bytes], list[tuple[str | None, str]]]:
        packed, faults = {}, list[tuple[str | None, str]]()
        for name, each in self._inputs.items():
            if _INPUTS[self._use].get(name) != each.type:
                known = ", ".join(f"{kind} {own}" for own, kind in _INPUTS[self._use].items())
                text = f"there is no input {each.type} {name}. It may have: {known}."
                faults.append((None, f"{each.place}: {text}"))
        for name, each in self._uniforms.items():
            if name not in values and name not in self.supplied and not each.has_default:
                faults.append((None, f"{each.place}: {self._lack(name, each)}"))
        for name, value in values.items():
            try:
                packed[name] = self._packed(name, value).tobytes()
            except ValueError as error:
                faults.append((name, str(error)))
        return packed, faults

    def _lack(self, name: str, uniform: _Declaration) -> str:
        if kind := _SUPPLIED[self._use].get(name):
            return f"the renderer's {name} is a {kind}, not a {uniform.type}."
        if not _TYPE.fullmatch(uniform.type):
            return f"{name} is a {uniform.type}, which cannot be given a value."
        return f"the uniform {name} has no value. Give it one in `uniforms`."

    def _packed(self, name: str, value: Any) -> NDArray[Any]:
        if (uniform := self._uniforms.get(name)) is None:
            hint = suggest(name, self._uniforms.keys() - self.supplied)
            raise ValueError(f'{self._file}: it declares no uniform "{name}". {hint}'.strip())
        try:
            return _as_array(value, uniform)
        except ValueError as error:
            kind = uniform.type + ("" if uniform.length is None else f"[{uniform.length or ''}]")
            raise ValueError(f"{uniform.place}: {kind} {name} {error}") from None


def shader_problems(
    file: Path | None, uniforms: Mapping[str, Any], use: ShaderUse, prefix: str = ""
) -> Iterator[Problem]:
    """For `check_settings`: the faults of settings `shader` and `uniforms`, short of compiling."""
    if file is None:
        if uniforms:
            yield Problem(f"{prefix}uniforms", "does nothing without a `shader`.")
        return
    try:
        for name, text in ShaderInterface(load_shader(file), use).faults(uniforms):
            yield Problem(prefix + ("shader" if name is None else f"uniforms.{name}"), text)
    except BadFile as error:
        yield Problem(f"{prefix}shader", str(error))


def _declarations(source: ShaderSource) -> Iterator[tuple[str, str, _Declaration]]:
    text = "\n".join(source.lines) + "\n"
    constants = {macro or name: number for macro, name, number in _CONSTANT.findall(text)}
    code = _without_brackets(re.sub(r"(?m)^[ \t]*#.*", "", text))
    for match in _DECLARATION.finditer(code):
        qualifier, kind, names = match.groups()
        place = source.places[code.count("\n", 0, match.start())]
        for found in filter(None, map(_DECLARATOR.fullmatch, names.split(","))):
            size = found[3] if found[1] is None else found[1]
            size = size and constants.get(size.strip(), size.strip())
            length = None if size is None else int(size) if size.isdecimal() else 0
            yield qualifier, found[2], _Declaration(kind, length, bool(found[4]), place)


def _without_brackets(code: str) -> str:
    """Empties round and curly brackets, to leave only what is declared at the top level."""
    kept, depth = [], 0
    for piece in re.split(r"([(){}])", code):
        depth += (piece in ("(", "{")) - (piece in (")", "}"))
        kept.append("\n" * piece.count("\n") if depth > 0 else ";" if piece == "}" else piece)
    return "".join(kept)


def _as_array(value: Any, uniform: _Declaration) -> NDArray[Any]:
    if not (match := _TYPE.fullmatch(uniform.type)):
        raise ValueError("cannot be given a value.")
    scalar, prefix, width, columns, rows = match.groups()
    scalar = scalar or _SCALARS[prefix or ""]
    each: tuple[int, ...] = (
        (int(width),) if width else (int(rows or columns), int(columns)) if columns else ()
    )
    items = value if uniform.length is not None and isinstance(value, tuple | list) else [value]
    if uniform.type in ("vec3", "vec4"):
        items = [_color(item)[: each[0]] if isinstance(item, str) else item for item in items]
    count = 1 if uniform.length is None else uniform.length or len(items)
    try:
        array = np.array(items)
    except ValueError:  # its rows differ in length
        array = np.empty(0)
    if array.shape != (count, *each) or array.dtype.kind not in "biuf":
        raise ValueError(f"needs {_wanted(each, uniform.length)}, not {_shown(value)}.")
    with np.errstate(all="ignore"):
        cast = array.astype(_DTYPES[scalar])
    if scalar == "bool" and not np.isin(array, (0, 1)).all():
        raise ValueError(f"needs true or false, not {_shown(value)}.")
    if not (np.isfinite(cast) if scalar == "float" else cast == array).all():
        raise ValueError(f"cannot hold {_shown(value)}.")
    return cast.swapaxes(1, 2) if columns else cast


def _color(name: str) -> tuple[float, ...]:
    try:
        return (*rgb(name), 1)
    except ValueError as error:
        raise ValueError(f"needs numbers or a colour. {error}") from None


def _wanted(shape: tuple[int, ...], length: int | None) -> str:
    each = ("one number", "{} numbers", "{} rows of {} numbers")[len(shape)].format(*shape)
    return each if length is None else f"a list of {length or 'items'}, each {each}"


def _shown(value: Any) -> str:
    return repr(value).replace("(", "[").replace(",)", "]").replace(")", "]")[:60]
