"""`scene.garden`."""

import math
from collections.abc import Iterator

import numpy as np

from sensepipe import Model, Out, Pose, Scene, Source, computed, vec
from sensepipe.assets import merged, tree
from sensepipe.geometry import Floats, yaw_pitch_roll

WOOD, STONE = "#b5824c", "#d9d2c0"
PETALS = ("#e8505b", "#f9d56e", "#ffffff", "#b07fe0", "#ff9a5a")
TABLE, TABLE_HEIGHT = vec(0, 0, -1.3), 0.74


class Garden(Source):
    """A terrace in a garden, at true scale. The floor is at y = 0, with a table toward -z."""

    scene: Out[Scene] = computed()

    def start(self) -> None:
        rng = np.random.default_rng(3)  # the same garden in every pipeline
        near = [*_table(), *_pergola(), *_flowers(rng)]
        near += [piece for degrees in (-75, 75, 180) for piece in _bench(degrees)]
        for degrees in (-150, -100, -48, -12, 35, 95, 140):
            near += tree(_out(degrees, rng.uniform(5.5, 6.5)), rng.uniform(3.5, 5), rng)
        far = [*_paving(rng), *_hills(rng), _piece("disc", (180, 1, 180), (0, -0.06, 0), "#79b356")]
        for degrees in range(0, 360, 15):
            far += tree(_out(degrees, rng.uniform(14, 30)), rng.uniform(5, 8), rng)
        rabbit = Model(
            mesh="rabbit",
            size=0.32,
            position=TABLE + vec(-0.2, TABLE_HEIGHT + 0.16, 0),
            orientation=yaw_pitch_roll([-2.2, 0, 0]),
            color="wheat",
        )
        things = {"near": Model(mesh=merged(near)), "far": Model(mesh=merged(far), shadow=False)}
        self.scene.send(Scene(objects={**things, "rabbit": rabbit}))


def _out(degrees: float, metres: float, up: float = 0) -> Floats:
    """To the left of straight ahead."""
    angle = math.radians(degrees)
    return vec(-metres * math.sin(angle), up, -metres * math.cos(angle))


def _piece(
    mesh: str,
    size: tuple[float, float, float],
    at: Floats | tuple[float, float, float],
    color: str,
    degrees: float = 0,
) -> Model:
    turn = yaw_pitch_roll([math.radians(degrees), 0, 0])
    return Model(mesh=mesh, size=size, position=np.array(at, float), orientation=turn, color=color)


def _table() -> Iterator[Model]:
    top = TABLE + vec(0, TABLE_HEIGHT, 0)
    yield _piece("box", (1.2, 0.04, 0.7), top - vec(0, 0.02, 0), WOOD)
    for x, z in [(-0.53, -0.28), (-0.53, 0.28), (0.53, -0.28), (0.53, 0.28)]:
        yield _piece("box", (0.06, 0.7, 0.06), TABLE + vec(x, 0.35, z), WOOD)
    yield _piece("cylinder", (0.08, 0.1, 0.08), top + vec(0.42, 0.05, 0.18), "#3a7bd5")
    yield _piece("cylinder", (0.26, 0.02, 0.26), top + vec(0.22, 0.01, -0.05), "white")
    for x, z, color in [(0.17, -0.02, "#d62828"), (0.26, 0, "#f77f00"), (0.22, -0.1, "#80b918")]:
        yield _piece("sphere", (0.08, 0.08, 0.08), top + vec(x, 0.06, z), color)


def _bench(degrees: float) -> Iterator[Model]:
    place = Pose(
        position=_out(degrees, 2.5), orientation=yaw_pitch_roll([math.radians(degrees), 0, 0])
    )
    yield _piece("box", (1.4, 0.06, 0.42), place.to_room(vec(0, 0.42, 0)), WOOD, degrees)
    for x in (-0.55, 0.55):
        yield _piece("box", (0.12, 0.39, 0.36), place.to_room(vec(x, 0.195, 0)), STONE, degrees)


def _pergola() -> Iterator[Model]:
    for degrees in range(18, 360, 36):
        yield _piece("cylinder", (0.22, 2.6, 0.22), _out(degrees, 3.4, 1.3), STONE)
        yield _piece("box", (0.34, 0.14, 0.34), _out(degrees, 3.4, 0.05), STONE, degrees)
        yield _piece("box", (2.3, 0.14, 0.16), _out(degrees + 18, 3.23, 2.67), WOOD, degrees + 18)


def _flowers(rng: np.random.Generator) -> Iterator[Model]:
    for degrees in np.arange(0, 360, 12.0):
        bush = _out(degrees, rng.uniform(4.1, 4.4), 0.12)
        yield _piece("sphere", (0.8, 0.6, 0.8), bush, "#3f8f4a")
        color = str(rng.choice(PETALS))
        for around in rng.uniform(0, 360, 4):
            yield _piece("cone", (0.1, 0.08, 0.1), bush + _out(around, 0.22, 0.28), color)


def _paving(rng: np.random.Generator) -> Iterator[Model]:
    """Slabs half a metre across, by which to judge distances."""
    for x, z in np.mgrid[-3.5:4:0.5, -3.5:4:0.5].reshape(2, -1).T:
        if math.hypot(x, z) < 3.7:
            red = rng.integers(195, 220)
            color = f"rgb({red}, {red - 14}, {red - 36})"
            yield _piece("box", (0.48, 0.04, 0.48), (x, -0.02, z), color)


def _hills(rng: np.random.Generator) -> Iterator[Model]:
    for degrees in range(0, 360, 30):
        size = (rng.uniform(40, 60), rng.uniform(10, 26), 30)
        yield _piece("sphere", size, _out(degrees, rng.uniform(58, 68)), "#86b47e", degrees)
