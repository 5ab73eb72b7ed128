"""The user's shader files: compiled once, given their values, and read again when saved."""

import math
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import moderngl

from sensepipe import BadFile, View, platform
from sensepipe.assets import ShaderInterface, ShaderSource, ShaderUse, file_stamp, load_shader
from sensepipe_plugins.drawing.compiling import PREFIX, compile_program, ours, theirs
from sensepipe_plugins.drawing.programs import built_in, set_uniforms
from sensepipe_plugins.drawing.shader_clock import clock_uniforms

POLL_SECONDS = 0.1
# A mesh's attributes and our own variables have these names, so the user's are given others.
_TAKEN = ("position", "normal", "color", "tangent", "paint", "albedo", "normal_scale", "poses")
_KEPT = "\nThe last good shader stays in use."
_EYE_SIDES = {"left": -1, None: 0, "right": 1}


class CompiledShader:
    """One saved state of a file, with a program for each set of defines. Raises BadFile."""

    def __init__(self, ctx: moderngl.Context, source: ShaderSource, use: ShaderUse) -> None:
        self._ctx, self._source, self._use = ctx, source, use
        self.interface = ShaderInterface(source, use)
        taken = _TAKEN if use == "model" else ()
        self._names = {name: name for name in self.interface.uniforms}
        self._names |= {name: f"{PREFIX}uniform_{name}" for name in taken if name in self._names}
        self._renamed = {name: self._names.get(name, PREFIX + name) for name in taken}
        self._programs: dict[tuple[str, ...], moderngl.Program] = {}
        self._defaults: dict[tuple[str, ...], dict[str, tuple[Any, bytes]]] = {}
        self.program(("UV_SETS 0", "HAS_NORMAL") if use == "model" else ())  # to find its faults

    def program(self, defines: tuple[str, ...]) -> moderngl.Program:
        if defines not in self._programs:
            program = self._programs[defines] = self._compile(defines)
            used = {name: program.get(own, None) for name, own in self._names.items()}
            self._defaults[defines] = {
                name: (uniform, uniform.read())
                for name, uniform in used.items()
                if isinstance(uniform, moderngl.Uniform)
            }
        return self._programs[defines]

    def prepare(
        self, defines: tuple[str, ...], supplied: Mapping[str, Any], values: Mapping[str, bytes]
    ) -> moderngl.Program:
        """Every uniform is set, as other things may have used the program since."""
        program = self.program(defines)
        set_uniforms(program, sensepipe_clock=supplied["sensepipe_clock"])
        for name, (uniform, default) in self._defaults[defines].items():
            if name in self.interface.supplied and name not in values:
                set_uniforms(program, **{name: supplied[name]})
            else:  # a compiler may drop the end of an array
                uniform.write(values.get(name, default).ljust(len(default), b"\0")[: len(default)])
        return program

    def _compile(self, defines: tuple[str, ...]) -> moderngl.Program:
        own = ours(*(f"#define {name} {new}" for name, new in self._renamed.items()))
        own += theirs(self._source)
        vertex = ours(built_in("cover.vert" if self._use == "pass" else "user.vert"))
        if self._use == "model" and any(re.search(r"\bVERTEX\b", line) for line, _ in own):
            restored = ours(*(f"#undef {name}" for name in self._renamed))
            vertex = ours("#define VERTEX") + own + restored + vertex
        return compile_program(self._ctx, self._source, vertex, own, defines)


class ShaderFile:
    """`say` is None unless the run is watched. Then a fault is only told, and not raised."""

    def __init__(
        self, ctx: moderngl.Context, file: str, use: ShaderUse, say: Callable[[str], None] | None
    ) -> None:
        self._ctx, self._file, self._use, self.say = ctx, file, use, say
        self.latest: CompiledShader | None = None
        """The last state of it that compiled."""
        self._polled_at = -math.inf
        self._seen: list[object] = []
        self._load()

    def poll(self) -> None:
        """A save counts once the files have been still between two polls."""
        if self.say and (now := platform.monotonic()) - self._polled_at >= POLL_SECONDS:
            seen, self._seen, self._polled_at = self._seen, self._stamps(), now
            if self._loaded != self._seen == seen:
                self._load()

    def _load(self) -> None:
        self._files: list[Path] = []
        self._loaded: list[object] = []
        try:
            source = load_shader(self._file, self._files)
            self._loaded = self._seen = self._stamps()
            self.latest = CompiledShader(self._ctx, source, self._use)
        except BadFile as error:
            if not self.say:
                raise
            if not self._loaded:  # its folders change when a missing include appears
                self._files += {file.parent for file in self._files}
                self._loaded = self._seen = self._stamps()
            self.say(f"{error}{_KEPT * (self.latest is not None)}")

    def _stamps(self) -> list[object]:
        return [file_stamp(str(file)) for file in self._files]


class ShaderBinding:
    """One use of a file. It keeps the last shader and values that went together."""

    def __init__(self, file: ShaderFile, owner: str = "") -> None:
        self._file, self._owner = file, owner
        self.shader: CompiledShader | None = None
        self.values: dict[str, bytes] = {}
        """Packed."""
        self._tried: object = None
        self._said = ""

    def update(self, values: Mapping[str, Any]) -> None:
        """Raises BadFile if they do not fit, unless the run is watched."""
        self._file.poll()
        if not (latest := self._file.latest) or (latest, values) == self._tried:
            return
        self._tried = latest, values
        try:
            self.shader, self.values, self._said = latest, latest.interface.pack(values), ""
        except BadFile as error:
            fault = BadFile(f'"{self._owner}"', str(error)) if self._owner else error
            if not self._file.say:
                raise fault from None
            text = str(fault)
            if (gist := text.partition(", not ")[0]) != self._said:  # a value may keep changing
                self._said = gist
                self._file.say(text + _KEPT * (self.shader is not None))
            if self.shader and not self.shader.interface.faults(values):
                self.values = self.shader.interface.pack(values)


def supplied_uniforms(ctx: moderngl.Context, view: View, now: float) -> dict[str, Any]:
    """Those that the renderer gives both to models and to a last pass."""
    resolution = tuple(ctx.viewport[2:])
    uniforms = {"resolution": resolution, "eye_side": _EYE_SIDES[view.eye], "picture": 0}
    return uniforms | clock_uniforms(now)
