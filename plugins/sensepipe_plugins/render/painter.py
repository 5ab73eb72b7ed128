"""Draws scenes. Every renderer that shows a `Scene` does so through this."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import moderngl
import numpy as np

from sensepipe import Mesh, Model, Scene, Text, View, rgb
from sensepipe.geometry import Floats
from sensepipe_plugins.render.programs import program, set_uniforms
from sensepipe_plugins.render.shadows import Shadows
from sensepipe_plugins.render.uploads import Upload
from sensepipe_plugins.scene import linear, load_surface, model_matrix

if TYPE_CHECKING:
    from sensepipe_plugins.render.lettering import Lettering


class _Placed(NamedTuple):
    upload: Upload
    matrix: Floats
    normal_matrix: Floats
    paint: tuple[float, ...]
    casts_shadow: bool


class Painter:
    """`say` tells the user of textures that could not be found."""

    def __init__(self, ctx: moderngl.Context, say: Callable[[str], None]) -> None:
        self._ctx = ctx
        self._say = say
        self._shadows = Shadows(ctx)
        self._plain = program(ctx, "model", "model")
        self._textured = program(ctx, "model", "model", "TEXTURED")
        self._named: dict[str, Upload] = {}
        self._made: list[tuple[Mesh, Upload]] = []
        self._scenes: list[Scene] = []
        self._models: list[_Placed] = []
        self._texts: list[Text] = []

    def draw(self, scenes: Iterable[Scene | None], view: View, lit_background: bool) -> None:
        """`lit_background` is whether a shadow would show on the background."""
        current = [scene for scene in scenes if scene is not None]
        if list(map(id, current)) != list(map(id, self._scenes)):
            self._arrange(current)
        if lit_background:
            self._shadows.darken_tabletop(view)
        eye = -view.view[:3, :3].T @ view.view[:3, 3]
        shared = {"room_to_clip": view.projection @ view.view, "eye": eye, **self._shadows.bind()}
        for shader in (self._plain, self._textured):
            set_uniforms(shader, **shared)
        for upload, matrix, normal_matrix, paint, _ in self._models:
            low, high = upload.bounds
            local_eye = (eye - matrix[:3, 3]) @ normal_matrix
            from_outside = (local_eye < low).any() or (local_eye > high).any()
            for part in upload.parts:
                shader = self._plain
                if part.texture and not paint[3]:
                    shader = self._textured
                    part.texture.use(0)
                set_uniforms(shader, model=matrix, normal_matrix=normal_matrix, paint=paint)
                culling = moderngl.CULL_FACE if part.closed and from_outside else 0
                self._ctx.enable_only(moderngl.DEPTH_TEST | culling)
                part.draw(shader)
        self._ctx.enable_only(moderngl.DEPTH_TEST)
        if self._texts:
            self._lettering.draw(self._texts, view)

    @cached_property
    def _lettering(self) -> "Lettering":
        from sensepipe_plugins.render.lettering import Lettering  # most scenes need no fonts

        return Lettering(self._ctx)

    def _arrange(self, scenes: list[Scene]) -> None:
        """All the work that depends on the scenes alone."""
        objects = [thing for scene in scenes for thing in scene.objects.values()]
        earlier, self._made = self._made, []
        self._scenes = scenes
        self._texts = [thing for thing in objects if isinstance(thing, Text)]
        models = [thing for thing in objects if isinstance(thing, Model) and _is_drawable(thing)]
        self._models = [_place(model, self._upload(model.mesh, earlier)) for model in models]
        for _, upload in earlier:
            upload.release()
        self._shadows.cast([(m.upload, m.matrix) for m in self._models if m.casts_shadow])

    def _upload(self, mesh: str | Mesh, earlier: list[tuple[Mesh, Upload]]) -> Upload:
        if isinstance(mesh, Mesh):
            same = next((index for index, (old, _) in enumerate(earlier) if old == mesh), None)
            upload = Upload(self._ctx, load_surface(mesh)) if same is None else earlier.pop(same)[1]
            self._made.append((mesh, upload))
            return upload
        if mesh not in self._named:
            surface = load_surface(mesh)
            if surface.missing_files:
                self._say(f"{mesh} is drawn without {', '.join(surface.missing_files)}: not found.")
            self._named[mesh] = Upload(self._ctx, surface)
        return self._named[mesh]


def _is_drawable(model: Model) -> bool:
    """A model whose tracker has lost it must not spoil the others' shadows."""
    is_empty = isinstance(model.mesh, Mesh) and not model.mesh.triangles.size
    numbers = np.hstack(
        [model.position, model.orientation, 1 if model.size is None else model.size]
    )
    return not is_empty and bool(np.isfinite(numbers).all() and model.orientation.any())


def _place(model: Model, upload: Upload) -> _Placed:
    matrix = model_matrix(model, upload.bounds)
    normal_matrix = np.linalg.pinv(matrix[:3, :3]).T.astype(np.float64)
    paint = (0, 0, 0, 0) if model.color is None else (*linear(rgb(model.color)), 1)
    return _Placed(upload, matrix, normal_matrix, paint, model.shadow)
