"""Keeps one copy of each mesh on the GPU, however many things use it."""

import zlib
from collections import Counter
from collections.abc import Callable

import moderngl

from sensepipe import Mesh
from sensepipe.assets import file_stamp, load_surface
from sensepipe_plugins.drawing.gpu_mesh import GpuMesh, InstanceBuffer


class MeshValue:
    """A mesh from a message, as a key. Equal ones are one mesh."""

    def __init__(self, mesh: Mesh) -> None:
        self.mesh, self._hash = mesh, zlib.crc32(mesh.vertices.data)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, MeshValue) and self.mesh == other.mesh


MeshKey = str | MeshValue


class MeshCache:
    """Shapes and files stay loaded, so that a stimulus that comes back costs no frame."""

    def __init__(self, ctx: moderngl.Context, say: Callable[[str], None]) -> None:
        self._instances = InstanceBuffer(ctx)
        self._say = say
        self._meshes: dict[MeshKey, GpuMesh] = {}
        self._users: Counter[MeshKey] = Counter()
        self._stamps: dict[str, object] = {}

    def acquire(self, key: MeshKey) -> GpuMesh:
        if key not in self._meshes:
            if isinstance(key, str):
                self._stamps[key] = file_stamp(key)
            surface = load_surface(key if isinstance(key, str) else key.mesh)
            if surface.missing_files:
                self._say(f"{key} is drawn without {', '.join(surface.missing_files)}: not found.")
            for remark in surface.remarks:
                self._say(f"{key}: {remark}")
            self._meshes[key] = GpuMesh(self._instances, surface)
        self._users[key] += 1
        return self._meshes[key]

    def release(self, key: MeshKey) -> None:
        self._users[key] -= 1
        if not self._users[key] and isinstance(key, MeshValue):
            del self._users[key]
            self._meshes.pop(key).release()

    def saved_files(self) -> list[str]:
        """Those that have changed since they were loaded."""
        return [name for name, stamp in self._stamps.items() if file_stamp(name) != stamp]

    def unload(self, name: str) -> None:
        del self._stamps[name]
        if mesh := self._meshes.pop(name, None):
            mesh.release()
