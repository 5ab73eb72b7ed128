"""Reads a shader's file, with those that it includes, and keeps track of each line's place."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from sensepipe import BadFile
from sensepipe.assets.named_files import NamedFiles
from sensepipe.platform import long_path

SHADER_SUFFIXES = (".glsl", ".frag", ".fs", ".fsh")
"""The endings by which a file is known to be a shader."""

_MAX_BYTES, _MAX_FILES = 1 << 20, 64
_OLDEST_VERSION = 330
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/|/\*", re.DOTALL)
_DIRECTIVE = re.compile(r"\s*#\s*(version|include|line)\b\s*(.*?)\s*")


@dataclass(frozen=True, eq=False)
class ShaderSource:
    """A shader's text, with its includes in place, and no comments or `#version`."""

    files: list[Path] = field(default_factory=list)
    """Its own, and then those that it includes."""
    lines: list[str] = field(default_factory=list)
    """An include with no suffix, which names one of the renderer's own, is left as it is."""
    places: list[str] = field(default_factory=list)
    """For each line, where it was written: "file:line"."""
    versions: dict[int, str] = field(default_factory=dict)
    """Each version of GLSL that it asks for above 330, with the place."""


def load_shader(file: str | Path, tried: list[Path] | None = None) -> ShaderSource:
    """Raises BadFile. `tried` gains each file that was opened, even so."""
    path = long_path(file)
    source = ShaderSource(files=[] if tried is None else tried)
    _add_file(source, path, NamedFiles(path))
    return source


def _add_file(source: ShaderSource, path: Path, named: NamedFiles) -> None:
    source.files.append(path)
    for place, line in _lines_of(path):
        directive, argument = match.groups() if (match := _DIRECTIVE.fullmatch(line)) else ("", "")
        if directive == "include" and not re.fullmatch(r'"\w+"', argument):
            if not (included := named.find(argument.strip('"<>'), path.parent)):
                raise BadFile(place, f"there is no file {argument} to include.")
            if not any(map(included.samefile, source.files)):
                if len(source.files) >= _MAX_FILES:
                    raise BadFile(place, f"a shader may be made of at most {_MAX_FILES} files.")
                _add_file(source, included, named)
        elif directive == "version":
            if not (number := re.match(r"\d{3}\b", argument)):
                raise BadFile(place, "#version needs a number, such as 330.")
            if int(number[0]) > _OLDEST_VERSION:
                source.versions[int(number[0])] = place
        elif directive != "line":  # which would misplace the compiler's errors
            if not line.isascii():
                odd = next(letter for letter in line if not letter.isascii())
                raise BadFile(place, f"GLSL has no {odd!r}, which only a comment may hold.")
            source.lines.append(line)
            source.places.append(place)


def _lines_of(path: Path) -> Iterator[tuple[str, str]]:
    """Comments are dropped, so their encoding does not matter, and no driver meets it."""
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise BadFile(path, f"is past the limit of {_MAX_BYTES >> 20} MiB for a shader.")
        text = path.read_text("utf-8-sig", "replace")
    except OSError as error:
        raise BadFile(path, f"cannot be read: {error.strerror}.") from None
    if "\0" in text:
        raise BadFile(path, "is not UTF-8 text. Save it as UTF-8.")

    def blank(comment: re.Match[str]) -> str:
        if comment[0] == "/*":
            number = text.count("\n", 0, comment.start()) + 1
            raise BadFile(f"{path}:{number}", "this comment is never closed.")
        return " " + "\n" * comment[0].count("\n")

    for number, line in enumerate(_COMMENT.sub(blank, text).split("\n"), 1):
        yield f"{path}:{number}", line
