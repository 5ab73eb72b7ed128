"""Meshes on the GPU."""

from typing import Any

import moderngl
import numpy as np
from numpy.typing import NDArray

from sensepipe import BadMessage
from sensepipe.assets import PLAIN_GREY, Part, Surface, linear
from sensepipe_plugins.drawing.normals import smooth_normals, wound_to_match

_GL_SRGB8 = 0x8C41
_VERTEX = {"position": 3, "normal": 3, "uv": 2}
_INSTANCE = dict.fromkeys(["to_x", "to_y", "to_z", "normal_scale", "paint"], 4)
LINEAR_LEVELS = linear(np.arange(256) / 255).astype(np.float32)

Rows = NDArray[np.float32]


class InstanceBuffer:
    """The instances that the next draws are of. Every mesh reads this one buffer."""

    def __init__(self, ctx: moderngl.Context) -> None:
        self.ctx, self.count = ctx, 0
        self.buffer = ctx.buffer(reserve=4 * sum(_INSTANCE.values()), dynamic=True)

    def fill(self, rows: Rows) -> None:
        self.buffer.orphan(rows.nbytes)  # or the driver would wait for the last draw to end
        self.buffer.write(rows.data)
        self.count = len(rows)


class GpuPart:
    def __init__(self, instances: InstanceBuffer, part: Part) -> None:
        self._instances, ctx = instances, instances.ctx
        self.closed = part.closed
        origin, triangles, normals = np.arange(len(part.vertices)), part.triangles, part.normals
        if normals is None or not normals.any(axis=1).all():
            origin, triangles, normals = smooth_normals(part.vertices, part.triangles)
        else:
            triangles = wound_to_match(part.vertices, triangles, normals)
        self.origin = origin
        """For each vertex here, the part's that it copies."""
        rows = np.zeros((len(origin), sum(_VERTEX.values())), np.float32)
        rows[:, :3], rows[:, 3:6] = part.vertices[origin], normals
        colors = np.empty((len(origin), 3), np.float32)
        plain = PLAIN_GREY if part.material is None else 1
        colors[:] = plain if part.colors is None else part.colors[origin]
        self.texture = None
        if part.material and (texture := part.material.color_texture):
            rows[:, 6:] = part.uvs[texture.uv_set][origin]
            self.texture = upload_picture(ctx, texture.pixels, _GL_SRGB8)
        self._vertices, self._colors = ctx.buffer(rows.data), ctx.buffer(colors.data)
        self._triangles = ctx.buffer(triangles.astype(np.uint32).tobytes())
        self._arrays: dict[tuple[int, int], moderngl.VertexArray] = {}

    def draw(self, program: moderngl.Program, colors: moderngl.Buffer | None = None) -> None:
        colors = colors or self._colors
        key = (program.glo, colors.glo)
        if key not in self._arrays:
            content = [
                _attributes(program, self._vertices, _VERTEX, "/v"),
                _attributes(program, self._instances.buffer, _INSTANCE, "/i"),
            ]
            if program.get("color", None) is not None:
                content.append((colors, "3f", "color"))
            self._arrays[key] = program.ctx.vertex_array(program, content, self._triangles)
        self._arrays[key].render(instances=self._instances.count)

    def release_colors(self, colors: moderngl.Buffer) -> None:
        for key in [key for key in self._arrays if key[1] == colors.glo]:
            self._arrays.pop(key).release()
        colors.release()

    def release(self) -> None:
        self.release_colors(self._colors)
        for resource in (self._vertices, self._triangles, self.texture):
            if resource is not None:
                resource.release()


class GpuMesh:
    def __init__(self, instances: InstanceBuffer, surface: Surface) -> None:
        self.instances, self.bounds, self.starts = instances, surface.bounds, surface.starts
        self.parts = [GpuPart(instances, part) for part in surface.parts]

    def release(self) -> None:
        for part in self.parts:
            part.release()


class VertexColors:
    """One model's vertex colours, over a mesh that other models may share."""

    def __init__(self, mesh: GpuMesh) -> None:
        self._mesh, ctx = mesh, mesh.instances.ctx
        self.buffers = [ctx.buffer(reserve=12 * len(p.origin), dynamic=True) for p in mesh.parts]
        self._colors = np.empty(0, np.uint8)

    def write(self, colors: NDArray[np.uint8]) -> None:
        starts = self._mesh.starts
        if colors.shape != (starts[-1], 3):
            raise BadMessage(f"a Model's colors are {colors.shape}, for {starts[-1]} vertices")
        if not np.array_equal(colors, self._colors):
            self._colors = colors
            for part, start, buffer in zip(self._mesh.parts, starts, self.buffers, strict=False):
                buffer.write(LINEAR_LEVELS.take(colors[start:].take(part.origin, axis=0)).data)

    def release(self) -> None:
        for part, buffer in zip(self._mesh.parts, self.buffers, strict=True):
            part.release_colors(buffer)


def _attributes(
    program: moderngl.Program, buffer: moderngl.Buffer, widths: dict[str, int], per: str
) -> tuple[Any, ...]:
    """Those that the program uses, as moderngl takes them."""
    used = [name for name in widths if program.get(name, None) is not None]
    layout = " ".join(f"{n}f" if name in used else f"{4 * n}x" for name, n in widths.items())
    return (buffer, layout + per, *used)


def upload_picture(
    ctx: moderngl.Context, pixels: NDArray[np.uint8], internal_format: int | None = None
) -> moderngl.Texture:
    """A mipmapped texture from rows of pixels, top first. It is thinned if the GPU needs that."""
    stride = -(-max(pixels.shape[:2]) // ctx.info["GL_MAX_TEXTURE_SIZE"])
    pixels = np.atleast_3d(pixels[::-stride, ::stride])
    height, width, components = pixels.shape
    texture = ctx.texture(
        (width, height), components, pixels.tobytes(), internal_format=internal_format or 0
    )
    texture.build_mipmaps()
    return texture
