"""Meshes on the GPU."""

import moderngl
import numpy as np
from numpy.typing import NDArray

from sensepipe_plugins.render.normals import smooth_normals, wound_to_match
from sensepipe_plugins.scene import Part, Surface

_PLAIN_GREY = 0.6
_GL_SRGB8 = 0x8C41
_LAYOUT = {"position": 3, "normal": 3, "color": 3, "uv": 2}


class UploadedPart:
    def __init__(self, ctx: moderngl.Context, part: Part) -> None:
        self._ctx = ctx
        self.closed = part.closed
        origin, triangles, normals = np.arange(len(part.vertices)), part.triangles, part.normals
        if normals is None or not normals.any(axis=1).all():
            origin, triangles, normals = smooth_normals(part.vertices, part.triangles)
        else:
            triangles = wound_to_match(part.vertices, triangles, normals)
        rows = np.zeros((len(origin), sum(_LAYOUT.values())), np.float32)
        rows[:, :3], rows[:, 3:6] = part.vertices[origin], normals
        plain = _PLAIN_GREY if part.texture is None else 1
        rows[:, 6:9] = plain if part.colors is None else part.colors[origin]
        self.texture = None
        if part.texture is not None and part.uv is not None:
            rows[:, 9:] = part.uv[origin]
            self.texture = upload_picture(ctx, part.texture, _GL_SRGB8)
        self._vertices = ctx.buffer(rows.tobytes())
        self._triangles = ctx.buffer(triangles.astype(np.uint32).tobytes())
        self._arrays: dict[int, moderngl.VertexArray] = {}

    def draw(self, program: moderngl.Program) -> None:
        if program.glo not in self._arrays:
            used = [name for name in _LAYOUT if program.get(name, None) is not None]
            layout = " ".join(
                f"{n}f" if name in used else f"{4 * n}x" for name, n in _LAYOUT.items()
            )
            content = [(self._vertices, layout, *used)]
            self._arrays[program.glo] = self._ctx.vertex_array(program, content, self._triangles)
        self._arrays[program.glo].render()

    def release(self) -> None:
        for resource in [*self._arrays.values(), self._vertices, self._triangles, self.texture]:
            if resource is not None:
                resource.release()


class Upload:
    def __init__(self, ctx: moderngl.Context, surface: Surface) -> None:
        self.bounds = surface.bounds
        self.parts = [UploadedPart(ctx, part) for part in surface.parts]

    def release(self) -> None:
        for part in self.parts:
            part.release()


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
