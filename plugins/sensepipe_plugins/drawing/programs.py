"""Loads the shaders, and sets their uniforms."""

import re
from pathlib import Path
from typing import Any

import moderngl
import numpy as np

_FOLDER = Path(__file__).with_name("shaders")


def is_software(ctx: moderngl.Context) -> bool:
    """Whether it rasterises on the CPU."""
    names = ("llvmpipe", "softpipe", "SWR", "Microsoft Basic Render Driver")
    return any(name in ctx.info["GL_RENDERER"] for name in names)


def program(
    ctx: moderngl.Context, vertex: str, fragment: str | Path, *defines: str
) -> moderngl.Program:
    """Shaders go by their names in `shaders/`. A fragment shader may be any file."""
    if is_software(ctx):
        defines += ("SOFTWARE",)
    header = "\n".join(["#version 330", *(f"#define {name}" for name in defines), ""])
    shading = _source(fragment if isinstance(fragment, Path) else f"{fragment}.frag")
    return ctx.program(header + _source(f"{vertex}.vert"), header + shading)


def set_uniforms(target: moderngl.Program, **values: Any) -> None:
    """Matrices are given as numpy has them. Uniforms that the compiler dropped are skipped."""
    for name, value in values.items():
        uniform: Any = target.get(name, None)
        if uniform is None:
            continue
        if isinstance(value, np.ndarray):
            uniform.write(value.astype(np.float32).tobytes(order="F"))
        else:
            uniform.value = value


def _source(shader: str | Path) -> str:
    text = (shader if isinstance(shader, Path) else _FOLDER / f"{shader}.glsl").read_text(
        "utf-8-sig"
    )
    return re.sub(r'#include "(\w+)"', lambda match: _source(match[1]), text)
