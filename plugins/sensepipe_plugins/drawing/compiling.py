"""Compiles shaders that are partly the user's, and words the driver's errors by their lines."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

import moderngl

from sensepipe import BadFile
from sensepipe.assets import ShaderSource
from sensepipe_plugins.drawing.programs import built_in, is_software
from sensepipe_plugins.drawing.shader_clock import with_exact_time

PREFIX = "sensepipe_"
"""Of our names in such a shader, and of the user's that had to give way to ours."""

Line = tuple[str, str | None]
"""Its text, and its place if the user wrote it."""

_MOST_ERRORS = 5
_HEAD = re.compile(r"(?:[ \t]*(?:#[ \t]*(?:version|extension|define).*)?(?<!\\)\n)*")
# Mesa has "0:12(5): error: ", NVIDIA "0(12) : error C1008: ", and AMD and Intel "ERROR: 0:12: ".
_LOG_LINE = re.compile(
    r"(?P<before>ERROR: |WARNING: )?\d+(?::(?P<line>\d+)(?:\(\d+\))?|\((?P<nvidia>\d+)\) ?): *"
    r"(?:(?:preprocessor |fatal )?(?P<after>error|warning)(?: C\d+:|\(#\d+\)|:) *)?(?P<text>.*)"
)


def ours(*texts: str) -> list[Line]:
    return [(line, None) for text in texts for line in text.split("\n")]


def theirs(source: ShaderSource) -> list[Line]:
    lines: list[Line] = []
    for line, place in zip(source.lines, source.places, strict=True):
        if match := re.fullmatch(r'\s*#\s*include\s*"(\w+)"\s*', line):
            try:
                line = built_in(match[1])
            except FileNotFoundError:
                text = f'"{match[1]}" is not built in. Name a file with its suffix.'
                raise BadFile(place, text) from None
        lines += [(own, place) for own in line.split("\n")]
    return lines


def compile_program(
    ctx: moderngl.Context,
    source: ShaderSource,
    vertex: list[Line],
    fragment: list[Line],
    defines: Iterable[str] = (),
) -> moderngl.Program:
    """Raises BadFile. Each stage is one text, as drivers differ over `#line`."""
    version = max(source.versions, default=330)
    names = [*defines, *["SOFTWARE"] * is_software(ctx)]
    header = [(f"#version {version}", source.versions.get(version))]
    header += ours(*(f"#define {name}" for name in names))
    stages = header + vertex, header + fragment
    texts = ["".join(f"{text}\n" for text, _ in lines) for lines in stages]
    if (exact := list(map(_with_clock, texts))) != texts:
        with suppress(moderngl.Error):  # the driver has no doubles, or the fault is told below
            return ctx.program(exact[0], exact[1])
    try:
        return ctx.program(texts[0], texts[1])
    except moderngl.Error as error:
        heading, _, log = str(error).rpartition("===\n")
        places = [place for _, place in stages["vertex_shader" not in heading]]
        raise BadFile(*explained(log, places, str(source.files[0])).split(": ", 1)) from None


def _with_clock(text: str) -> str:
    """Our functions follow the directives at its head, as an `#extension` must precede all code."""
    if (exact := with_exact_time(text)) == text:
        return text
    head = _HEAD.match(exact)
    end = head.end() if head else 0
    return exact[:end] + built_in("clock") + exact[end:]


def explained(log: str, places: Sequence[str | None], file: str) -> str:
    """A driver's log, with "file:line" for each of its numbers. `places` has one for each line."""
    errors, unplaced = [], []
    for line in filter(None, (line.strip("\0 \r") for line in log.split("\n"))):
        if not (match := _LOG_LINE.fullmatch(line)):
            unplaced.append(f"{file}: {line}")
        elif match["before"] != "WARNING: " and match["after"] != "warning":
            number = min(int(match["line"] or match["nvidia"]), len(places))
            errors.append(f"{(number and places[number - 1]) or file}: {match['text']}")
    lines = list(dict.fromkeys(errors or unplaced))[:_MOST_ERRORS] or [f"{file}: does not compile."]
    return re.sub(f"{PREFIX}(uniform_)?", "", "\n".join(lines))
