r"""Finds Windows paths whose backslashes TOML has read as escapes.

In double quotes a backslash begins an escape. So "C:\Users" is a syntax error and, worse,
"models\table.obj" is valid, and holds a tab.
"""

import re
import tomllib

_CONTROL = re.compile(r"[\x00-\x1f]")
_SKIPPED = r"(?s:'{3}.*?'{3,5}|\"{3}.*?\"{3,5})|'[^'\n]*'|#.*"
_AS_TOML = re.compile(_SKIPPED + r'|("(?:\\.|[^"\n])*+")')
# Here a quote after a backslash ends the string if what follows could come next: "C:\data\".
_AS_PATHS = re.compile(_SKIPPED + r'|("(?:\\\\|\\"(?![ \t]*(?:[,\]}#\r\n]|\Z))|[^"\n])*+")')
_ON_A_DRIVE = re.compile(r'"[A-Za-z]:\\[^\\]')


def has_control_characters(text: str) -> bool:
    return bool(_CONTROL.search(text))


def requoted(toml: str, meant_as_path: str | None = None) -> str:
    """With single quotes on each broken path, and on any that gave the value `meant_as_path`."""

    def requote(match: re.Match[str]) -> str:
        if "\\" not in (match[1] or ""):
            return match[0]
        value, path = _value_of(match[0]), _as_path(match[0])
        is_broken = value is None or (_CONTROL.search(value) and _ON_A_DRIVE.match(match[0]))
        if not is_broken and value != meant_as_path:
            return match[0]
        return '"' + path.replace("\\", "\\\\") + '"' if "'" in path else f"'{path}'"

    return _strings_pattern(toml).sub(requote, toml)


def path_as_typed(value: str, toml: str) -> str | None:
    """What stood between the quotes of the string in `toml` that gave this value, if one did."""
    strings = (each for each in _strings_pattern(toml).findall(toml) if "\\" in each)
    return next((_as_path(each) for each in strings if _value_of(each) == value), None)


def advice_for(value: str, toml: str) -> str:
    """For a path that holds a control character: the cause, and the corrected line."""
    escape = repr(next(_CONTROL.finditer(value))[0])[1:-1]
    escape = {r"\x08": r"\b", r"\x0c": r"\f"}.get(escape, escape)
    cause = f"In double quotes, {escape} is a control character, which a path cannot hold."
    for number, line in enumerate(toml.split("\n"), 1):
        if path_as_typed(value, line):
            return f"{cause} Write line {number} as: {requoted(line.strip(), value)}"
    return f"{cause} Write / in place of each backslash."


def _strings_pattern(toml: str) -> re.Pattern[str]:
    """Its group is a string in double quotes. TOML's own reading holds wherever it makes sense."""
    values = map(_value_of, filter(None, _AS_TOML.findall(toml)))
    return _AS_PATHS if '"' in _AS_TOML.sub("", toml) or None in values else _AS_TOML


def _value_of(string: str) -> str | None:
    try:
        return str(tomllib.loads(f"value = {string}")["value"])
    except ValueError:
        return None


def _as_path(string: str) -> str:
    """Some of its backslashes may have been doubled already. A server's name follows two."""
    return re.sub(r"(?<=.)\\\\", r"\\", string[1:-1].replace("\\" * 4, "\\" * 2))
