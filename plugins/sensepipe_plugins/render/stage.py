"""One scene, made ready to draw. Scenes that have not changed cost nothing from frame to frame."""

from collections.abc import Callable
from typing import NamedTuple

import moderngl
import numpy as np

from sensepipe import Lines, Mesh, Model, Points, Scene, Text, rgb
from sensepipe.geometry import Floats
from sensepipe_plugins.render.marks import Marks
from sensepipe_plugins.render.programs import program
from sensepipe_plugins.render.uploads import Upload
from sensepipe_plugins.scene import linear, load_surface, model_matrix


class Placed(NamedTuple):
    upload: Upload
    matrix: Floats
    normal_matrix: Floats
    paint: tuple[float, ...]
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
        self.texts: list[Text] = []
        self._store = store
        self._made: list[tuple[Mesh, Upload]] = []

    def show(self, scene: Scene | None) -> bool:
        """Returns whether the shadows have changed."""
        if scene is self.scene:
            return False
        casters = [model for model in self.models if model.casts_shadow]
        things = list(scene.objects.values()) if scene else []
        earlier, self._made = self._made, []
        for marks in self.marks:
            marks.release()
        self.scene = scene
        self.texts = [thing for thing in things if isinstance(thing, Text)]
        self.marks = [Marks(self._store.marks, t) for t in things if isinstance(t, Points | Lines)]
        models = [thing for thing in things if isinstance(thing, Model) and _is_drawable(thing)]
        self.models = [_place(model, self._upload(model.mesh, earlier)) for model in models]
        for _, upload in earlier:
            upload.release()
        return bool(casters) or any(model.casts_shadow for model in self.models)

    def _upload(self, mesh: str | Mesh, earlier: list[tuple[Mesh, Upload]]) -> Upload:
        if isinstance(mesh, str):
            return self._store.named(mesh)
        same = next((index for index, (old, _) in enumerate(earlier) if old == mesh), None)
        upload = (
            Upload(self._store.ctx, load_surface(mesh)) if same is None else earlier.pop(same)[1]
        )
        self._made.append((mesh, upload))
        return upload


def _is_drawable(model: Model) -> bool:
    """A model whose tracker has lost it must not spoil the others' shadows."""
    is_empty = isinstance(model.mesh, Mesh) and not model.mesh.triangles.size
    numbers = np.hstack(
        [model.position, model.orientation, 1 if model.size is None else model.size]
    )
    return not is_empty and bool(np.isfinite(numbers).all() and model.orientation.any())


def _place(model: Model, upload: Upload) -> Placed:
    matrix = model_matrix(model, upload.bounds)
    normal_matrix = np.linalg.pinv(matrix[:3, :3]).T.astype(np.float64)
    paint = (0, 0, 0, 0) if model.color is None else (*linear(rgb(model.color)), 1)
    return Placed(upload, matrix, normal_matrix, paint, model.shadow)
