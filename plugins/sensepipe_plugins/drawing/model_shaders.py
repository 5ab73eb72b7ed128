"""Models that have a shader of their own."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import moderngl
import numpy as np

from sensepipe.geometry import Floats
from sensepipe_plugins.drawing.programs import set_uniforms
from sensepipe_plugins.drawing.user_shaders import ShaderBinding, ShaderFile


class ModelShaders:
    """Files stay compiled, so that a stimulus that comes back costs no frame."""

    def __init__(self, ctx: moderngl.Context, say: Callable[[str], None] | None) -> None:
        self._ctx, self._say = ctx, say
        self._files: dict[str, ShaderFile] = {}

    def of(self, name: str, file: str, bounds: Floats) -> "ModelShader":
        """For the thing of that name, whose mesh has these bounds."""
        if file not in self._files:
            self._files[file] = ShaderFile(self._ctx, file, "model", self._say)
        return ModelShader(ShaderBinding(self._files[file], name), self._white, bounds)

    @cached_property
    def _white(self) -> moderngl.Texture:
        """The `picture` of a part that has no texture."""
        return self._ctx.texture((1, 1), 4, b"\xff" * 4)


class ModelShader:
    """That of one thing."""

    def __init__(self, binding: ShaderBinding, white: moderngl.Texture, bounds: Floats) -> None:
        self._binding, self._white, self._flat_map = binding, white, _flat_map(bounds)
        self.values: Mapping[str, Any] = {}
        """The thing's `uniforms`. Call `update` before drawing."""

    def update(self) -> None:
        self._binding.update(self.values)

    def prepare(
        self, defines: tuple[str, ...], uniforms: Mapping[str, Any]
    ) -> moderngl.Program | None:
        """None while a watched run waits for a shader that works."""
        if not (shader := self._binding.shader):
            return None
        program = shader.prepare(defines, uniforms, self._binding.values)
        room_to_clip = uniforms["room_to_clip"]
        set_uniforms(program, room_to_clip=room_to_clip, sensepipe_flat_map=self._flat_map)
        self._white.use(0)
        return program


def _flat_map(bounds: Floats) -> Floats:
    """From a point to uv, which spans the box as it is seen along its thinnest side."""
    sides = bounds[1] - bounds[0]
    is_thinnest = sides <= 1.01 * sides.min()
    x, y, z = np.eye(3)
    axes = np.array([x, y] if is_thinnest[2] else [x, -z] if is_thinnest[1] else [-z, y])
    axes /= np.maximum(abs(axes) @ sides, 1e-12)[:, None]
    return np.column_stack([axes, 0.5 - axes @ bounds.mean(axis=0)])
