r"""Finds the Windows paths that TOML's double quotes have spoilt.

In double quotes a backslash begins an escape. So "C:\Users" is a syntax error and, worse,
"models\table.obj" is valid, and holds a tab.
"""

import re
import tomllib

_CONTROL = re.compile(r"[\x00-\x1f]")
# A quote after a backslash ends the string if what follows could come next, as in "C:\data\".
_DOUBLE_QUOTED = r'"(?:\\\\|\\"(?![ \t]*(?:[,\]}#\r\n]|\Z))|[^"\n])*+"'
_STRING = re.compile(rf"'[^'\n]*'|#.*|{_DOUBLE_QUOTED}")
_ABSOLUTE = re.compile(r"[A-Za-z]:\\[^\\]")


def has_control_characters(text: str) -> bool:
    return bool(_CONTROL.search(text))


def mended(toml: str, meant_as_path: str | None = None) -> str:
    """With single quotes on each spoilt string, and on any that gave the value `meant_as_path`."""

    def mend(match: re.Match[str]) -> str:
        if not match[0].startswith('"') or "\\" not in match[0]:
            return match[0]
        value, path = _value_of(match[0]), _as_path(match[0])
        is_spoilt = value is None or (has_control_characters(value) and _ABSOLUTE.match(path))
        if not is_spoilt and value != meant_as_path:
            return match[0]
        return '"' + path.replace("\\", "\\\\") + '"' if "'" in path else f"'{path}'"

    return _STRING.sub(mend, toml)


def path_as_typed(value: str, toml: str) -> str | None:
    """What stood between the quotes of the string in `toml` that gave this value, if one did."""
    strings = (each for each in _STRING.findall(toml) if each.startswith('"') and "\\" in each)
    return next((_as_path(each) for each in strings if _value_of(each) == value), None)


def advice_for(value: str, toml: str) -> str:
    """For a path that holds a control character: the cause, and the line that is the cure."""
    escape = repr(next(_CONTROL.finditer(value))[0])[1:-1]
    escape = {r"\x08": r"\b", r"\x0c": r"\f"}.get(escape, escape)
    cause = f"In double quotes, {escape} is a control character, which a path cannot hold."
    for number, line in enumerate(toml.split("\n"), 1):
        if path_as_typed(value, line):
            return f"{cause} Write line {number} as: {mended(line.strip(), value)}"
    return f"{cause} Write / in place of each backslash."


def _value_of(string: str) -> str | None:
    try:
        return str(tomllib.loads(f"value = {string}")["value"])
    except ValueError:
        return None


def _as_path(string: str) -> str:
    """Some of its backslashes may have been doubled already. A server's name follows two."""
    return re.sub(r"(?<=.)\\\\", r"\\", string[1:-1].replace("\\" * 4, "\\" * 2))
