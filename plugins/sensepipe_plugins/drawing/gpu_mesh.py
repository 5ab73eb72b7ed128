"""Meshes on the GPU."""

from functools import cached_property
from typing import Any

import moderngl
import numpy as np
from numpy.typing import NDArray

from sensepipe import BadMessage
from sensepipe.assets import (
    PLAIN_GREY,
    LinePart,
    Material,
    Part,
    PointPart,
    PoseBounds,
    Surface,
    Texture,
    linear,
)
from sensepipe.geometry import Floats
from sensepipe_plugins.drawing.normals import with_normals
from sensepipe_plugins.drawing.skinning import GpuSkin
from sensepipe_plugins.drawing.textures import MeshPictures

_INSTANCE = dict.fromkeys(["to_x", "to_y", "to_z", "normal_scale", "paint"], 4)
_MOST_SORTED = 50_000
_UNLIT = Material(lit=False)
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
    """Triangles, lines or points, with one material."""

    def __init__(self, instances: InstanceBuffer, part: Part | LinePart | PointPart) -> None:
        self._instances, ctx = instances, instances.ctx
        self.material, self.closed = _UNLIT, False
        self.origin = np.arange(len(part.vertices))
        """For each vertex here, the part's that it copies."""
        self.skin: GpuSkin | None = None
        """Made when something first animates it."""
        self.uv_indices: dict[Texture, int] = {}
        """Which of the attributes `uv0`, `uv1` and so on each texture is read at."""
        self.mode, indices, columns = moderngl.POINTS, self.origin, {}
        if isinstance(part, LinePart):
            self.mode, indices = moderngl.LINES, part.segments
        elif isinstance(part, Part):
            self.material, self.closed = part.material or Material(), part.closed
            self.origin, indices, normals = with_normals(part)
            self.mode, columns = moderngl.TRIANGLES, self._columns_of(part)
            columns |= {} if normals is None else {"normal": normals}
        self._positions = columns["position"] = part.vertices.take(self.origin, axis=0)
        self.attributes = {name: column.shape[1] for name, column in columns.items()}
        """The width of each that its vertices have."""
        self.is_bare = part.colors is None and getattr(part, "material", None) is None
        """Whether it has no colour of its own."""
        colors = np.empty((len(self.origin), 3), np.float32)
        bare = PLAIN_GREY if self.is_bare else 1
        colors[:] = bare if part.colors is None else part.colors.take(self.origin, axis=0)
        if self.material.color != (1, 1, 1):
            colors *= self.material.color
        self._vertices = ctx.buffer(np.hstack([*columns.values()], dtype=np.float32).tobytes())
        self._colors = ctx.buffer(colors.data)
        self._indices = ctx.buffer(indices.astype(np.uint32).tobytes())
        self._arrays: dict[tuple[int, int], moderngl.VertexArray] = {}
        is_sortable = self.mode == moderngl.TRIANGLES and 1 < len(indices) <= _MOST_SORTED
        self._to_sort = indices if is_sortable else None
        self._centres: Floats | None = None

    @cached_property
    def middle(self) -> Floats:
        return np.asarray((self._positions.min(axis=0) + self._positions.max(axis=0)) / 2)

    def _columns_of(self, part: Part) -> dict[str, Floats]:
        """Texture transforms are applied here, so textures that agree share their coordinates."""
        columns, material, indices = {}, self.material, dict[tuple[int, bytes], int]()
        for texture in vars(material).values():
            if isinstance(texture, Texture) and texture.uv_set < len(part.uvs):
                matrix = np.eye(2, 3) if texture.transform is None else texture.transform
                if (key := (texture.uv_set, matrix.tobytes())) not in indices:
                    indices[key] = len(indices)
                    uvs = part.uvs[texture.uv_set] @ matrix[:, :2].T + matrix[:, 2]
                    columns[f"uv{indices[key]}"] = uvs
                self.uv_indices[texture] = indices[key]
        if part.uvs and not indices:
            columns["uv0"] = part.uvs[0]  # for a shader of the user's
        if part.tangents is not None and part.normals is not None and material.normal_texture:
            columns["tangent"] = part.tangents
        if part.opacities is not None and material.alpha_mode != "opaque":
            columns["vertex_opacity"] = part.opacities[:, None]
        return {name: column[self.origin] for name, column in columns.items()}

    def draw(self, program: moderngl.Program, colors: moderngl.Buffer | None = None) -> None:
        colors = colors or self._colors
        key = (program.glo, colors.glo)
        if key not in self._arrays:
            content = self._vertex_content(program)
            content.append(_attributes(program, self._instances.buffer, _INSTANCE, "/i"))
            if program.get("color", None) is not None:
                content.append((colors, "3f", "color"))
            self._arrays[key] = program.ctx.vertex_array(program, content, self._indices)
        self._arrays[key].render(self.mode, instances=self._instances.count)

    def _vertex_content(self, program: moderngl.Program) -> list[tuple[Any, ...]]:
        if not (skin := self.skin) or program.get("influences", None) is None:
            return [_attributes(program, self._vertices, self.attributes, "/v")]
        own = {k + "_at_rest" * (k in skin.attributes): n for k, n in self.attributes.items()}
        content = [
            _attributes(program, skin.vertices, skin.attributes, "/v"),
            _attributes(program, self._vertices, own, "/v"),
            _attributes(program, skin.influences, skin.influence_widths, "/v", "u"),
        ]
        return [each for each in content if each[2:]]

    def sort_triangles(self, to_room: Rows, eye: Rows) -> None:
        """From the farthest to the nearest, for blending. `to_room` is 3 by 4."""
        if (triangles := self._to_sort) is None:
            return
        if self._centres is None:
            self._centres = self._positions[triangles].mean(axis=1)
        offsets = self._centres @ to_room[:, :3].T + (to_room[:, 3] - eye)
        order = np.argsort(-np.einsum("ij,ij->i", offsets, offsets))
        self._indices.orphan()
        self._indices.write(triangles.take(order, axis=0).astype(np.uint32).data)

    def release_colors(self, colors: moderngl.Buffer) -> None:
        for key in [key for key in self._arrays if key[1] == colors.glo]:
            self._arrays.pop(key).release()
        colors.release()

    def release(self) -> None:
        self.release_colors(self._colors)
        self._vertices.release()
        self._indices.release()
        if self.skin:
            self.skin.release()


class GpuMesh:
    def __init__(self, instances: InstanceBuffer, surface: Surface) -> None:
        self.instances, self.bounds, self.starts = instances, surface.bounds, surface.starts
        self.lights, self.pictures = surface.lights, MeshPictures(instances.ctx)
        self.parts = [GpuPart(instances, part) for part in surface.parts]
        """Those of triangles."""
        self.lines_and_points = [GpuPart(instances, lines) for lines in surface.lines]
        self.lines_and_points += [GpuPart(instances, points) for points in surface.points]
        self.rigged = surface if surface.rig else None
        """Its surface, which is kept only if it can be animated."""

    @cached_property
    def pose_bounds(self) -> PoseBounds:
        assert self.rigged
        return PoseBounds(self.rigged)

    def upload_skins(self) -> None:
        """Raises ValueError if they are too large."""
        assert self.rigged and self.rigged.rig
        rig = self.rigged.rig
        for own, part, skin in zip(self.parts, self.rigged.parts, rig.skins, strict=True):
            if skin and not own.skin:
                own.skin = GpuSkin(self.instances.ctx, part, skin, own.origin, rig)

    def release(self) -> None:
        for part in self.parts + self.lines_and_points:
            part.release()
        self.pictures.release()


class VertexColors:
    """One model's vertex colours, over a mesh that other models may share."""

    def __init__(self, mesh: GpuMesh) -> None:
        self._mesh, ctx = mesh, mesh.instances.ctx
        self.buffers = {p: ctx.buffer(reserve=12 * len(p.origin), dynamic=True) for p in mesh.parts}
        self._colors = np.empty(0, np.uint8)

    def write(self, colors: NDArray[np.uint8]) -> None:
        starts = self._mesh.starts
        if colors.shape != (starts[-1], 3):
            raise BadMessage(f"a Model's colors are {colors.shape}, for {starts[-1]} vertices")
        if not np.array_equal(colors, self._colors):
            self._colors = colors
            for (part, buffer), start in zip(self.buffers.items(), starts, strict=False):
                buffer.write(LINEAR_LEVELS.take(colors[start:].take(part.origin, axis=0)).data)

    def release(self) -> None:
        for part, buffer in self.buffers.items():
            part.release_colors(buffer)


def _attributes(
    program: moderngl.Program,
    buffer: moderngl.Buffer,
    widths: dict[str, int],
    per: str,
    kind: str = "f",
) -> tuple[Any, ...]:
    """Those that the program uses, as moderngl takes them."""
    used = [name for name in widths if program.get(name, None) is not None]
    layout = " ".join(f"{n}{kind}" if name in used else f"{4 * n}x" for name, n in widths.items())
    return (buffer, layout + per, *used)
