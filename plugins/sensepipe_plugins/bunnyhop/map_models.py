"""What a map looks like. A cell is a metre across; east is +x, and south +z."""

from collections.abc import Iterator

import numpy as np

from sensepipe import Model, vec
from sensepipe.assets import merged, tree
from sensepipe.geometry import Floats, rotation_matrix, yaw_pitch_roll
from sensepipe_plugins.bunnyhop.rules import WATER, Cell, items

LAWNS = ("#8bc95c", "#7fbf52")
POND, HEDGE, CARROT, STAR = "#4aa8e0", "#2f7a44", "#ff8019", "#ffd91a"


def place_of(cell: Cell, up: float = 0) -> Floats:
    """The middle of a cell, `up` metres above the ground."""
    return vec(cell[0], up, cell[1])


def ground_color(kind: str, cell: Cell) -> str:
    """Water, or a chessboard of two greens."""
    return POND if kind in WATER else LAWNS[sum(cell) % 2]


def terrain_models(rows: tuple[str, ...]) -> dict[str, Model]:
    """The ground, the hedges and the trees, merged into few meshes."""
    rng, tiles, standing = np.random.default_rng(0), [], []
    for y, row in enumerate(rows):
        for x, kind in enumerate(row):
            foot, sunk = place_of((x, y)), 0.06 * (kind in WATER)
            tiles.append(_piece("box", (1, 0.2, 1), foot, -0.1 - sunk, ground_color(kind, (x, y))))
            if kind == "#":
                standing.append(_piece("box", (0.9, 0.26, 0.9), foot, 0.13, HEDGE))
            elif kind == "T":
                standing += tree(foot, rng.uniform(0.8, 0.9), rng)  # the camera sees over these
    middle = vec(len(rows[0]) - 1, 0, len(rows) - 1) / 2
    tiles.append(_piece("disc", (160, 1, 160), middle, -0.12, "#6fae4d"))
    for angle in np.linspace(0, 2 * np.pi, 22, endpoint=False):
        away = (np.linalg.norm(middle) + rng.uniform(4, 10)) * vec(np.sin(angle), 0, np.cos(angle))
        tiles += tree(middle + away - vec(0, 0.12, 0), rng.uniform(2.5, 4), rng)
    things = {"ground": Model(mesh=merged(tiles), shadow=False)}
    return things | ({"standing": Model(mesh=merged(standing))} if standing else {})


def item_models(rows: tuple[str, ...]) -> dict[str, Model]:
    """The carrots and stars that are left, as one mesh."""
    pieces = [p for cell, kind in items(rows).items() for p in _item(kind, place_of(cell))]
    return {"items": Model(mesh=merged(pieces), shadow=False)} if pieces else {}


def _item(kind: str, foot: Floats) -> Iterator[Model]:
    yield _piece("disc", (0.6, 1, 0.6), foot, 0.004, "#3f9f5a" if kind == "o" else "#a5d977")
    if kind == "*":
        for yaw in (0, np.pi / 2):  # crossed, to be seen from any side
            for arm in range(5):
                turn = yaw_pitch_roll([yaw, 0, arm * 2 * np.pi / 5])
                ray = _piece("cone", (0.2, 0.28, 0.1), foot, 0.42, STAR).replace(orientation=turn)
                yield ray.replace(position=ray.position + rotation_matrix(turn)[:, 1] * 0.14)
        return
    root = _piece("cone", (0.2, 0.45, 0.2), foot, 0.26, CARROT)
    yield root.replace(orientation=yaw_pitch_roll([0, np.pi, 0]))
    for yaw in (0, 2.1, 4.2):
        leaf = _piece(
            "sphere",
            (0.06, 0.24, 0.06),
            foot + 0.04 * vec(np.sin(yaw), 0, np.cos(yaw)),
            0.58,
            "#2e9e3f",
        )
        yield leaf.replace(orientation=yaw_pitch_roll([yaw, 0.4, 0]))


def _piece(
    mesh: str, size: tuple[float, float, float], foot: Floats, up: float, color: str
) -> Model:
    return Model(mesh=mesh, size=size, position=foot + vec(0, up, 0), color=color)
