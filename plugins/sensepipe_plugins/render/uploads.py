"""Meshes on the GPU."""

import moderngl
import numpy as np
from numpy.typing import NDArray

from sensepipe import BadMessage
from sensepipe_plugins.render.normals import smooth_normals, wound_to_match
from sensepipe_plugins.scene import PLAIN_GREY, Part, Surface, linear

_GL_SRGB8 = 0x8C41
_LAYOUT = {"position": 3, "normal": 3, "uv": 2}
_LINEAR = linear(np.arange(256) / 255).astype(np.float32)


class UploadedPart:
    def __init__(self, ctx: moderngl.Context, part: Part) -> None:
        self._ctx = ctx
        self.closed = part.closed
        origin, triangles, normals = np.arange(len(part.vertices)), part.triangles, part.normals
        if normals is None or not normals.any(axis=1).all():
            origin, triangles, normals = smooth_normals(part.vertices, part.triangles)
        else:
            triangles = wound_to_match(part.vertices, triangles, normals)
        self.origin = origin
        """For each vertex here, the part's that it copies."""
        rows = np.zeros((len(origin), sum(_LAYOUT.values())), np.float32)
        rows[:, :3], rows[:, 3:6] = part.vertices[origin], normals
        colors = np.empty((len(origin), 3), np.float32)
        plain = PLAIN_GREY if part.texture is None else 1
        colors[:] = plain if part.colors is None else part.colors[origin]
        self.texture = None
        if part.texture is not None and part.uv is not None:
            rows[:, 6:] = part.uv[origin]
            self.texture = upload_picture(ctx, part.texture, _GL_SRGB8)
        self._vertices, self._colors = ctx.buffer(rows.data), ctx.buffer(colors.data)
        self._triangles = ctx.buffer(triangles.astype(np.uint32).tobytes())
        self._arrays: dict[tuple[int, int], moderngl.VertexArray] = {}

    def draw(self, program: moderngl.Program, colors: moderngl.Buffer | None = None) -> None:
        colors = colors or self._colors
        key = (program.glo, colors.glo)
        if key not in self._arrays:
            used = [name for name in _LAYOUT if program.get(name, None) is not None]
            layout = " ".join(
                f"{n}f" if name in used else f"{4 * n}x" for name, n in _LAYOUT.items()
            )
            content = [(self._vertices, layout, *used)]
            if program.get("color", None) is not None:
                content.append((colors, "3f", "color"))
            self._arrays[key] = self._ctx.vertex_array(program, content, self._triangles)
        self._arrays[key].render()

    def release_colors(self, colors: moderngl.Buffer) -> None:
        for key in [key for key in self._arrays if key[1] == colors.glo]:
            self._arrays.pop(key).release()
        colors.release()

    def release(self) -> None:
        self.release_colors(self._colors)
        for resource in (self._vertices, self._triangles, self.texture):
            if resource is not None:
                resource.release()


class Upload:
    def __init__(self, ctx: moderngl.Context, surface: Surface) -> None:
        self.bounds, self.starts = surface.bounds, surface.starts
        self.parts = [UploadedPart(ctx, part) for part in surface.parts]

    def release(self) -> None:
        for part in self.parts:
            part.release()


class Coat:
    """One model's vertex colours, over a mesh that other models may share."""

    def __init__(self, ctx: moderngl.Context, upload: Upload) -> None:
        self.upload = upload
        self.buffers = [ctx.buffer(reserve=12 * len(p.origin), dynamic=True) for p in upload.parts]
        self._colors = np.empty(0, np.uint8)

    def paint(self, colors: NDArray[np.uint8]) -> None:
        starts = self.upload.starts
        if colors.shape != (starts[-1], 3):
            raise BadMessage(f"a Model's colors are {colors.shape}, for {starts[-1]} vertices")
        if not np.array_equal(colors, self._colors):
            self._colors = colors
            for part, start, buffer in zip(self.upload.parts, starts, self.buffers, strict=False):
                buffer.write(_LINEAR.take(colors[start:].take(part.origin, axis=0)).data)

    def release(self) -> None:
        for part, buffer in zip(self.upload.parts, self.buffers, strict=True):
            part.release_colors(buffer)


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
