"""Many small things as one mesh, which is drawn far sooner than they would be apart."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from sensepipe import Mesh, Model, rgb, vec
from sensepipe.assets import shapes
from sensepipe.assets.surface import Surface, model_matrix
from sensepipe.geometry import Floats

_LEAVES = ("#3f8f4a", "#57a04e", "#2f7a52", "#7fae45")


def merged(models: Iterable[Model]) -> Mesh:
    """Of boxes, cones, cylinders, discs and spheres, each with a colour. Round ones are coarse."""
    vertices, triangles, colors, count = [], [], [], 0
    for model in models:
        surface = _coarse(str(model.mesh))
        (part,), matrix = surface.parts, model_matrix(model, surface.bounds)
        vertices.append(part.vertices @ matrix[:3, :3].T + matrix[:3, 3])
        triangles.append(part.triangles + count)
        colors.append(np.tile(rgb(model.color or "white"), (len(part.vertices), 1)))
        count += len(part.vertices)
    return Mesh(
        vertices=np.concatenate(vertices).astype(np.float32),
        triangles=np.concatenate(triangles).astype(np.uint32),
        colors=np.rint(255 * np.concatenate(colors)).astype(np.uint8),
    )


def tree(foot: Floats, height: float, rng: "np.random.Generator") -> list[Model]:
    """A fir or a broad tree, for `merged`."""

    def piece(mesh: str, width: float, tall: float, at: Floats, color: str) -> Model:
        size = (width * height, tall * height, width * height)
        return Model(mesh=mesh, size=size, position=foot + at * height, color=color)

    leaves = str(rng.choice(_LEAVES))
    trunk = piece("cylinder", 0.07, 0.5, vec(0, 0.25, 0), "#7a5636")
    if rng.random() < 0.5:
        tiers = [(0.5, 0.42), (0.4, 0.62), (0.28, 0.8)]
        return [trunk, *(piece("cone", wide, 0.4, vec(0, y, 0), leaves) for wide, y in tiers)]
    boughs = [vec(0, 0.78, 0), *rng.uniform((-0.16, 0.52, -0.16), (0.16, 0.66, 0.16), (3, 3))]
    return [trunk, *(piece("sphere", 0.44, 0.4, at, leaves) for at in boughs)]


@cache
def _coarse(shape: str) -> Surface:
    return Surface((shapes.box() if shape == "box" else getattr(shapes, shape)(around=12),))
