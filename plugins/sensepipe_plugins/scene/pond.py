"""`scene.pond`.

It is one unlit mesh of few triangles, with its shading in its colours, so it costs little in
software. Places below are in metres from the middle of the island, on the water.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from sensepipe import Color, Mesh, Model, Out, Scene, Source, Vec3, computed, rgb, vec
from sensepipe.geometry import ZERO, Floats, unit

Triangles = Floats
"""N by 3 corners by 6: a position, and then an sRGB colour from 0 to 1."""

_TOWARD_SUN = unit(vec(-0.55, 1, 0.3))
_BED_DEPTH, _FISH_DEPTH = 0.075, 0.035
_PADS = [  # x, z, radius, and whether it has a flower
    *[(0.46, -0.17, 0.044, True), (0.55, -0.11, 0.027, False), (0.3, -0.27, 0.022, False)],
    *[(0.54, 0.16, 0.036, True), (-0.225, 0.2, 0.028, False), (-0.17, 0.24, 0.018, False)],
]
_FISH = [  # x, z, heading, length, and colour
    *[(0.3, 0.07, 2.3, 0.13, "#f59a42"), (0.39, -0.02, 1.8, 0.1, "#e4e6dc")],
    (0.27, -0.12, 0.7, 0.085, "#eebb55"),
]
_REEDS = [(0.085, -0.115), (0.135, -0.06), (-0.12, -0.085)]
_STONES = [(-0.115, 0.105, 0.022), (-0.08, 0.137, 0.013), (0.143, 0.062, 0.017)]


class Pond(Source):
    """A lily pond for a table, a metre wide: reeds rise from it, and fish lie under it.

    The water is the renderer's `background`. The shore fits round a disc 0.27 m across.
    """

    scene: Out[Scene] = computed()
    position: Vec3 = ZERO
    """The middle of the island, at the level of the water."""
    water: Color = "#12304a"
    """What its ripples fade into. Give the renderer the same `background`."""

    def start(self) -> None:
        corners = np.concatenate(list(_pond(np.array(rgb(self.water)), self.rng))).reshape(-1, 6)
        corners, triangles = np.unique(corners, axis=0, return_inverse=True)
        mesh = Mesh(
            vertices=corners[:, :3].astype(np.float32),
            triangles=triangles.reshape(-1, 3).astype(np.uint32),
            colors=np.rint(255 * corners[:, 3:].clip(0, 1)).astype(np.uint8),
        )
        pond = Model(mesh=mesh, position=self.position, lit=False, shadow=False, solid=False)
        self.scene.send(Scene(objects={"pond": pond}))


def _pond(water: Floats, rng: "np.random.Generator") -> Iterator[Triangles]:
    yield from _shore(water)
    for x, z, radius, has_flower in _PADS:
        yield from _pad(vec(x, 0, z), radius, rng.uniform(0, math.tau), water)
        if has_flower:
            yield from _flower(vec(x, 0.002, z), 0.7 * radius)
    for x, z, heading, length, color in _FISH:
        yield from _fish(vec(x, -_FISH_DEPTH, z), heading, length, _mix(color, water, 0.12), water)
    for x, z in _REEDS:
        yield from _reeds(vec(x, 0, z), rng)
    for x, z, radius in _STONES:
        yield _stone(vec(x, 0, z), radius, rng)


def _shore(water: Floats) -> Iterator[Triangles]:
    angles = np.linspace(0, math.tau, 33)
    uneven = 1 + 0.05 * np.sin(2 * angles + 1) + 0.035 * np.sin(3 * angles + 4)

    def ring(radius: ArrayLike, color: ArrayLike, height: float = -0.001) -> Floats:
        return _colored(_round(vec(0, height, 0), radius, angles), color)

    yield _strip(ring(0.133, rgb("#e6d6a4")), ring(0.153 * uneven, rgb("#cdb884")))
    shallows = _mix("#5fc0c0", water, 0.3)
    yield _strip(ring(0.153 * uneven, shallows), ring(0.177 * uneven, water, -0.012))


def _pad(middle: Floats, radius: float, notch: float, water: Floats) -> Iterator[Triangles]:
    angles = notch + np.linspace(0.2, math.tau - 0.2, 17)
    yield _fan(middle, rgb("#86b562"), _round(middle, radius, angles), rgb("#4c8a52"))
    below = _on_the_bed(middle)
    yield _fan(below, 0.66 * water, _round(below, radius, angles), 0.76 * water)


def _flower(foot: Floats, radius: float) -> Iterator[Triangles]:
    for count, reach, rise, tip in [(8, 1, 0.45, "#f09ab8"), (6, 0.6, 1, "#f8c4d6")]:
        for angle in np.arange(count) * math.tau / count + rise:
            reaches, heights = np.array([0.6, 1, 0.6]), np.array([0.45, 1, 0.45])
            rim = _round(foot, radius * reach * reaches, angle + np.array([-0.42, 0, 0.42]))
            rim[:, 1] += radius * rise * heights
            yield _fan(foot, rgb("white"), rim, [rgb("#fbe6ee"), rgb(tip), rgb("#e9c3d3")])
    heart = foot + vec(0, 0.5 * radius, 0)
    rim = _round(heart, 0.2 * radius, np.linspace(0, math.tau, 9))
    yield _fan(heart, rgb("#ffe680"), rim, rgb("#f0b93a"))


def _fish(
    middle: Floats, heading: float, length: float, color: Floats, water: Floats
) -> Iterator[Triangles]:
    along = np.array([0.5, 0.47, 0.4, 0.28, 0.12, -0.05, -0.2, -0.32, -0.42, -0.52])
    widths = np.array([0.015, 0.055, 0.09, 0.115, 0.11, 0.085, 0.05, 0.022, 0.075, 0.13])
    ahead, aside = _round(ZERO, length, heading + np.array([0, math.pi / 2]))
    spine = middle + np.outer(along, ahead) + np.outer(0.5 * (along - 0.2) ** 2, aside)
    fading = np.clip(-1.4 * along - 0.25, 0, 1)[:, None]
    back = _mix(color, water, fading)
    for side in (aside, -aside):
        flank = spine + np.outer(widths, side)
        ridge = spine + np.outer(np.eye(len(along))[-1], 0.09 * ahead)  # which forks the tail
        yield _strip(_colored(ridge, back), _colored(flank, _mix(back, water, 0.25)))
        fin = flank[3] + np.array([0.1 * side - 0.07 * ahead, 0.05 * side - 0.14 * ahead])
        yield _fan(flank[3], _mix(color, water, 0.25), fin, _mix(color, water, 0.55))
        yield _strip(*(_colored(_on_the_bed(line), 0.72 * water) for line in (ridge, flank)))


def _reeds(foot: Floats, rng: "np.random.Generator") -> Iterator[Triangles]:
    up = np.linspace(0, 1, 4)[:, None]
    for blade, angle in enumerate(np.linspace(0, math.tau, 6, endpoint=False) + rng.random()):
        outward = _round(ZERO, 1, np.array([angle]))[0]
        height, has_head = rng.uniform(0.05, 0.085), blade % 3 == 0
        height, lean = (height + 0.03, 0.012) if has_head else (height, rng.uniform(0.02, 0.045))
        stem = foot + (0.008 + lean * up**2) * outward + up * vec(0, height, 0)
        half = vec(0.001 if has_head else 0.003, 0, 0) * (1.05 - (not has_head) * up**2)
        colors = _mix("#35663f", rgb("#b5d67a"), up * rng.uniform(0.6, 1))
        yield _strip(_colored(stem - half, colors), _colored(stem + half, 0.85 * colors))
        if has_head:
            head = stem[-1] + np.outer([-0.03, -0.026, -0.002, 0.002], unit(stem[-1] - stem[-2]))
            half = np.outer([0.001, 0.0035, 0.0035, 0.001], vec(1, 0, 0))
            head[:, 2] += 0.001
            yield _strip(
                _colored(head - half, rgb("#b98a5e")), _colored(head + half, rgb("#6f5038"))
            )


def _stone(foot: Floats, radius: float, rng: "np.random.Generator") -> Triangles:
    angles = np.linspace(0, math.tau, 8) + rng.random()
    radii = radius * np.resize(rng.uniform(0.8, 1.1, 7), 8)
    base, shoulder = _round(foot, radii, angles), _round(foot, 0.65 * radii, angles + 0.3)
    shoulder[:, 1] += 0.6 * radius
    grey = rgb("#b9bec2")
    top = _fan(foot + vec(0, 0.8 * radius, 0), grey, shoulder, grey)
    faces = np.concatenate([top, _strip(_colored(base, grey), _colored(shoulder, grey))])
    normals = np.cross(faces[:, 1, :3] - faces[:, 0, :3], faces[:, 2, :3] - faces[:, 0, :3])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) * np.sign(normals[:, 1:2])
    faces[..., 3:] *= 0.5 + 0.5 * (normals @ _TOWARD_SUN).clip(0)[:, None, None]
    return faces


def _on_the_bed(points: Floats) -> Floats:
    """Where their shadows fall."""
    return np.asarray(points - (points[..., 1:2] + _BED_DEPTH) * _TOWARD_SUN / _TOWARD_SUN[1])


def _round(middle: Floats, radius: ArrayLike, angles: Floats) -> Floats:
    outward = np.column_stack([np.cos(angles), np.zeros(len(angles)), -np.sin(angles)])
    return np.asarray(middle + np.reshape(radius, (-1, 1)) * outward)


def _mix(color: str | Floats, other: ArrayLike, t: float | Floats) -> Floats:
    start = np.array(rgb(color)) if isinstance(color, str) else color
    return np.asarray(start + t * np.subtract(other, start))


def _colored(points: Floats, colors: ArrayLike) -> Floats:
    return np.hstack([points, np.broadcast_to(colors, points.shape)])


def _strip(left: Floats, right: Floats) -> Triangles:
    """Between two lines of coloured points."""
    halves = (left[:-1], right[:-1], right[1:]), (left[:-1], right[1:], left[1:])
    return np.concatenate([np.stack(half, axis=1) for half in halves])


def _fan(middle: Floats, color: ArrayLike, rim: Floats, rim_colors: ArrayLike) -> Triangles:
    around = _colored(rim, rim_colors)
    hub = np.broadcast_to(_colored(middle[None], color), around[1:].shape)
    return np.stack([hub, around[:-1], around[1:]], axis=1)
