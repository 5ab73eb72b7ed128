"""Video projectors as pinholes before a wall, by which to judge warped and blended pictures."""

import json

import numpy as np
from scipy.ndimage import map_coordinates, minimum_filter
from scipy.spatial.transform import Rotation

from sensepipe import Renderer
from sensepipe.testing import Rig
from sensepipe.tools import check, read


def light_of(levels, gamma=None):
    coded = np.asarray(levels) / 255
    srgb = np.where(coded <= 0.04045, coded / 12.92, ((coded + 0.055) / 1.055) ** 2.4)
    return coded**gamma if gamma else srgb


def photo(node, **settings):
    with Rig(node, **settings) as rig:
        rig.sent("photos")
        rig.run(0.001)
        return rig.sent("photos")[-1].pixels.copy()


class Swatches(Renderer):
    """Fills each frame with the next of its colours."""

    colors: list[tuple[int, int, int]] = []
    _count = -1

    def draw(self, ctx, view):
        self._count += 1
        ctx.clear(*np.divide(self.colors[self._count % len(self.colors)], 255), 1)


class VideoProjector:
    """It stands at `place`, and shines on the wall z = 0. `throw` is distance over width."""

    def __init__(self, place, turn_deg, size, throw=1.2):
        self.place, self.size = np.array(place, float), size
        self._turn = Rotation.from_euler("YXZ", turn_deg, degrees=True)
        self._focal = throw * np.array([1, size[0] / size[1]])

    def shares_at(self, points):
        """Which of its pixels lights each x and y of the wall, as shares across and up."""
        rays = np.column_stack([points, np.zeros(len(points))]) - self.place
        rays = self._turn.inv().apply(rays)
        return 0.5 + self._focal * rays[:, :2] / -rays[:, 2:]

    def light_at(self, points, light):
        """`light` is its picture, in rows from the top."""
        across, up = self.shares_at(points).T
        places = [(1 - up) * self.size[1] - 0.5, across * self.size[0] - 0.5]
        channels = np.moveaxis(light, -1, 0)
        return np.column_stack(
            [map_coordinates(c, places, order=1, mode="grid-constant") for c in channels]
        )


def blend_errors(folder, projectors, screens, colors, gamma=None, masks=(), margin=3):
    """For each colour, how far the summed light is from even, at points that several light.

    Each screen is four corners on the wall. `masks` are the first projector's. Points within
    about `margin` pixels of the rim of all that is lit are left out.
    """
    names = [f"p{number}" for number in range(len(projectors))]
    lines = [f"edge_blend.renderers = {names}", 'nodes.eye.type = "sim.head"']
    for name, projector, screen in zip(names, projectors, screens, strict=True):
        a, b, _, d = ([*corner, 0] for corner in np.asarray(screen, float).tolist())
        lines += [
            f'nodes.{name}-view = {{ type = "project.screen", in.eye = "eye", lower_left = {a},'
            f" lower_right = {b}, upper_left = {d} }}",
            f'nodes.{name} = {{ type = "render.window", in.views = "{name}-view", warp.corners ='
            f" {projector.shares_at(screen).tolist()}{f', warp.gamma = {gamma}' * bool(gamma)},"
            f" warp.masks = {json.dumps(masks if name == names[0] else [])} }}",
        ]
    (file := folder / "blend.toml").write_text("\n".join(lines), "utf-8")
    check(graph := read(file))

    low, high = np.min(screens, axis=(0, 1)), np.max(screens, axis=(0, 1))
    pixel = (np.ptp(screens[0], axis=0)[1]) / projectors[0].size[1]
    wall = np.stack(np.meshgrid(*map(np.arange, low, high, [pixel] * 2)), axis=-1)
    points, total, count = wall.reshape(-1, 2), 0, 0
    for name, projector, screen in zip(names, projectors, screens, strict=True):
        warp = graph.nodes[name]["warp"]
        with Rig(Swatches, size=projector.size, colors=colors, warp=warp) as rig:
            pictures = []
            rig.sent("photos")
            while len(pictures) < len(colors):
                rig.run(1 / 60)
                pictures += [light_of(each.pixels, gamma) for each in rig.sent("photos")]
        total += np.array([projector.light_at(points, p) for p in pictures[: len(colors)]])
        a, b, _, d = np.asarray(screen, float)
        shares = np.hstack(
            [(points - a) @ np.linalg.inv([b - a, d - a]), projector.shares_at(points)]
        )
        count += ((shares > 0) & (shares < 1)).all(axis=1)
    count = count.reshape(wall.shape[:2])
    is_within = minimum_filter(count, 2 * margin + 1, mode="constant") > 0
    is_shared = ~minimum_filter(count < 2, 5)  # and just beside it
    wanted = light_of(colors, gamma)[:, None]
    errors = np.abs(total - wanted).max(axis=-1) / wanted.max(axis=-1)
    return errors[:, (is_within & is_shared).ravel()]


def rectangle(left, bottom, right, top):
    return [(left, bottom), (right, bottom), (right, top), (left, top)]


def blend_rigs(size):
    """By name: projectors, and the part of the wall that each is told to fill."""
    pair = [
        VideoProjector((-1.3, 0.4, 3), (-10, -8, 2), size),
        VideoProjector((1.2, -0.5, 3.1), (8, 9, -3), size),
    ]
    near = [
        VideoProjector((-1.0, 0.3, 2.4), (-9, -7, 5), size),
        VideoProjector((0.9, -0.3, 2.5), (7, 8, -6), size),
    ]
    wide = rectangle(-2, -0.7, 2, 0.7)
    turn = Rotation.from_euler("z", 12, degrees=True).as_matrix()[:2, :2]
    turned = (np.array(rectangle(-0.85, -0.4, 0.85, 0.4)) @ turn.T + (0.6, 0.05)).tolist()
    four = [(x, y) for x in (-0.7, 0.7) for y in (-0.35, 0.35)]
    return {
        "a strip": (pair, [rectangle(-1.7, -0.5, 0.2, 0.5), rectangle(-0.2, -0.5, 1.7, 0.5)]),
        "one turned": (pair, [rectangle(-1.7, -0.5, 0.2, 0.5), turned]),
        "cut by the windows' own edges": (near, [wide, wide]),
        "two by two": (
            [VideoProjector((x, 1.5 * y, 3), (0, -10 * y, 1), size) for x, y in four],
            [rectangle(x - 0.9, y - 0.5, x + 0.9, y + 0.5) for x, y in four],
        ),
    }
