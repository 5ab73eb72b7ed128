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


def program(ctx: moderngl.Context, vertex: str, fragment: str, *defines: str) -> moderngl.Program:
    """Shaders go by their names in `shaders/`."""
    if is_software(ctx):
        defines += ("SOFTWARE",)
    header = "\n".join(["#version 330", *(f"#define {name}" for name in defines), ""])
    return ctx.program(header + built_in(f"{vertex}.vert"), header + built_in(f"{fragment}.frag"))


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


def built_in(name: str) -> str:
    """The text of one in `shaders/`, with its includes in place."""
    text = (_FOLDER / f"{name}.glsl").read_text("utf-8")
    return re.sub(r'#include "(\w+)"', lambda match: built_in(match[1]), text)
