"""One scene, made ready to draw. Scenes that have not changed cost nothing from frame to frame."""

from collections.abc import Callable
from typing import NamedTuple

import moderngl
import numpy as np

from sensepipe import Lines, Mesh, Model, Picture, Points, Scene, Text, rgb
from sensepipe.geometry import Floats
from sensepipe_plugins.render.marks import Marks
from sensepipe_plugins.render.programs import program
from sensepipe_plugins.render.uploads import Coat, Upload
from sensepipe_plugins.scene import linear, load_surface, model_matrix


class Placed(NamedTuple):
    upload: Upload
    matrix: Floats
    normal_matrix: Floats
    paint: tuple[float, ...]
    coat: Coat | None
    opacity: float
    casts_shadow: bool


class Store:
    """What all stages share. `say` tells the user of textures that could not be found."""

    def __init__(self, ctx: moderngl.Context, say: Callable[[str], None]) -> None:
        self.ctx = ctx
        self.marks = program(ctx, "marks", "marks")
        self._say = say
        self._named: dict[str, Upload] = {}

    def named(self, mesh: str) -> Upload:
        if mesh not in self._named:
            surface = load_surface(mesh)
            if surface.missing_files:
                self._say(f"{mesh} is drawn without {', '.join(surface.missing_files)}: not found.")
            self._named[mesh] = Upload(self.ctx, surface)
        return self._named[mesh]


class Stage:
    def __init__(self, store: Store) -> None:
        self.scene: Scene | None = None
        self.models: list[Placed] = []
        self.marks: list[Marks] = []
        self.signs: list[Text | Picture] = []
        self._store = store
        self._made: list[tuple[Mesh, Upload]] = []

    def show(self, scene: Scene | None) -> bool:
        """Returns whether the shadows have changed."""
        if scene is self.scene:
            return False
        casters = self._casters()
        things = list(scene.objects.values()) if scene else []
        meshes, self._made = self._made, []
        coats = [model.coat for model in self.models if model.coat]
        for marks in self.marks:
            marks.release()
        self.scene = scene
        self.signs = [thing for thing in things if isinstance(thing, Text | Picture)]
        self.marks = [Marks(self._store.marks, t) for t in things if isinstance(t, Points | Lines)]
        self.models = []
        for model in things:
            if isinstance(model, Model) and model.is_present():
                upload = self._upload(model.mesh, meshes)
                self.models.append(_place(model, upload, self._coat(model, upload, coats)))
        for coat in coats:
            coat.release()
        for _, upload in meshes:
            upload.release()
        return casters != self._casters()

    def _casters(self) -> list[tuple[Upload, bytes]]:
        return [(m.upload, m.matrix.tobytes()) for m in self.models if m.casts_shadow]

    def _coat(self, model: Model, upload: Upload, earlier: list[Coat]) -> Coat | None:
        if model.colors is None:
            return None
        same = next((index for index, old in enumerate(earlier) if old.upload is upload), None)
        coat = Coat(self._store.ctx, upload) if same is None else earlier.pop(same)
        coat.paint(model.colors)
        return coat

    def _upload(self, mesh: str | Mesh, earlier: list[tuple[Mesh, Upload]]) -> Upload:
        if isinstance(mesh, str):
            return self._store.named(mesh)
        same = next((index for index, (old, _) in enumerate(earlier) if old == mesh), None)
        upload = (
            Upload(self._store.ctx, load_surface(mesh)) if same is None else earlier.pop(same)[1]
        )
        self._made.append((mesh, upload))
        return upload


def _place(model: Model, upload: Upload, coat: Coat | None) -> Placed:
    matrix = model_matrix(model, upload.bounds)
    normal_matrix = np.linalg.pinv(matrix[:3, :3]).T.astype(np.float64)
    paint = (0, 0, 0, 0) if model.color is None else (*linear(rgb(model.color)), 1)
    opaque = model.opacity >= 1
    return Placed(
        upload, matrix, normal_matrix, paint, coat, model.opacity, model.shadow and opaque
    )
