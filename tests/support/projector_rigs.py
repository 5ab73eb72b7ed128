"""Random rigs of a projector and a depth camera, ray-traced independently of the product.

Both devices are modelled as in computer vision: x right, y down and z forward, in pixels.
"""

import math
from collections import deque
from dataclasses import dataclass, field

import numpy as np
from scipy.ndimage import center_of_mass, gaussian_filter, label, map_coordinates
from scipy.spatial.transform import Rotation

from sensepipe import DepthFrame, Intrinsics, Points, Pose
from sensepipe.testing import Rig
from sensepipe_plugins.calibrate.capture import FringeCapture
from sensepipe_plugins.calibrate.projector_fit import measure_projector, projector_settings
from support.pictures import draw

FINE = 2  # rays to a camera's pixel, each way


@dataclass
class Pinhole:
    position: np.ndarray
    axes: np.ndarray  # its rows are right, down and forward
    focal: float
    centre: np.ndarray
    size: tuple

    @classmethod
    def aimed(cls, position, target, roll, focal, centre, size):
        """With the middle of its picture on the target."""
        middle = np.append((np.array(size) / 2 - centre) / focal, 1)
        top = [math.sin(roll), 0, -math.cos(roll)]
        turn = Rotation.align_vectors([target - position, top], [middle, [0, -1, 0]], [np.inf, 1])
        return cls(position, turn[0].as_matrix().T, focal, np.array(centre), size)

    def pixels_of(self, points):
        """From the picture's top left corner."""
        own = (points - self.position) @ self.axes.T
        return own[..., :2] / own[..., 2:] * self.focal + self.centre

    def rays(self, pixels):
        flat = (pixels - self.centre) / self.focal
        return np.concatenate([flat, np.ones_like(flat[..., :1])], axis=-1) @ self.axes


@dataclass
class World:
    """Hills or boxes on a table, whose looks and whose devices are drawn from a seed."""

    seed: int
    relief: float = 0.15
    size: tuple = (1920, 1080)
    resolution: tuple = (320, 240)
    changes: dict = field(default_factory=dict)

    def __post_init__(self):
        self.rng = rng = np.random.default_rng(self.seed)
        drawn = {
            "delay": rng.uniform(0.03, 0.6),
            "rate": rng.choice([15, 30]),
            "ambient": rng.uniform(0.05, 1.5),  # as a multiple of the projector's white
            "power": 1.0,
            "blur": rng.uniform(0.3, 1.0),  # in the camera's pixels
            "noise": rng.uniform(1, 4),  # in levels
            "bow": 0.0,  # metres by which the camera bends a plane, at its corners
            "mirrored": False,
            "cover": 0.0,  # the share of the picture that something blocks
            "has_boxes": rng.random() < 0.5,
        }
        vars(self).update(drawn | self.changes)
        self._shape_ground(rng)
        self._place_devices(rng)
        self._trace(rng)
        self._shown, self._exposure = deque([(-math.inf, 0.01)]), None

    def _shape_ground(self, rng):
        x, z = np.mgrid[-1:1:401j, -1:1:401j]
        ground = np.zeros_like(x)
        for height in [1, 0.6] if self.has_boxes else rng.uniform(0.3, 1, 6):
            (east, south), wide = rng.uniform(-0.25, 0.25, 2), rng.uniform(0.08, 0.14)
            if self.has_boxes:
                is_top = np.maximum(abs(x - east), abs(z - south)) < wide
                ground = np.maximum(ground, height * is_top)
            else:
                ground += height * np.exp(-((x - east) ** 2 + (z - south) ** 2) / (2 * wide**2))
        self._ground = ground / ground.max() * self.relief

    def _place_devices(self, rng):
        width, height = self.size
        throw, offset = rng.uniform(0.7, 1.8), rng.choice([0, 0.5, 0.6])
        distance, bearing = throw * rng.uniform(1.0, 1.3), rng.uniform(0, math.tau)
        aside = rng.uniform(0.15, 0.5) * np.array([math.sin(bearing), 0, math.cos(bearing)])
        centre = [width * rng.uniform(0.45, 0.55), height * (0.5 + offset)]
        place, roll = np.add(aside, (0, distance, 0)), rng.uniform(0, math.tau)
        self.projector = Pinhole.aimed(place, np.zeros(3), roll, throw * width, centre, self.size)
        place = rng.uniform([-0.1, 1.0, -0.1], [0.1, 1.6, 0.1]) - aside / 2
        lens = 0.9 * self.resolution[0], np.array(self.resolution) / 2, self.resolution
        self.camera = Pinhole.aimed(place, np.zeros(3), roll + rng.uniform(-0.3, 0.3), *lens)

    def height_at(self, points):
        cells = np.moveaxis(points[..., ::2] * 200 + 200, -1, 0)
        return map_coordinates(self._ground, cells, order=1)

    def hits(self, start, rays):
        """Where falling rays first meet the ground: by marching, and then by halving."""
        upper = (self.relief + 1e-6 - start[1]) / rays[..., 1]
        step = (self.relief + 2e-6) / -rays[..., 1] / 10

        def advance():
            ahead = start + (upper + step)[..., None] * rays
            return upper + step * (ahead[..., 1] > self.height_at(ahead))

        for halves in [False] * 10 + [True] * 9:
            step = step / 2 if halves else step
            upper = advance()
        return start + upper[..., None] * rays

    def _trace(self, rng):
        camera, (columns, rows) = self.camera, self.resolution
        grid = np.stack(np.meshgrid(np.arange(columns * FINE), np.arange(rows * FINE)), axis=-1)
        points = self.hits(camera.position, camera.rays((grid + 0.5) / FINE))
        toward = self.projector.position - points
        is_lit = np.ones(points.shape[:2], bool)
        for rise in np.linspace(0.01, self.relief + 0.01, 6):
            on_way = points + toward * (rise / toward[..., 1:2])
            is_lit &= on_way[..., 1] > self.height_at(on_way)
        self.points, self.pixels = points, self.pixels_of(points)
        shares = self.pixels / self.size
        self.is_lit = (
            is_lit & (abs(shares - 0.5) < 0.5).all(axis=-1) & (shares[..., 0] > self.cover)
        )
        self._light_from = self.pixels.copy()
        shiny = self._blobs(rng, 0.04)  # these reflect another part of the picture
        self._light_from[shiny] = (self.size - self.pixels[shiny] * 0.8) % self.size
        patches = rng.uniform(0.1, 1, (12, 16, 3)) * rng.choice([1, 1, 1, 0.1], (12, 16, 1))
        self._albedo = patches[np.arange(rows) * 12 // rows][:, np.arange(columns) * 16 // columns]
        self._albedo = self._albedo.astype(np.float32)
        depth = _binned((points - camera.position) @ camera.axes[2])  # edges get flying pixels
        from_middle = np.linalg.norm(_binned(grid / FINE / self.resolution - 0.5), axis=-1)
        depth += self.bow * 2 * from_middle**2 + rng.normal(0, 0.001, depth.shape) * depth**2
        self._depth = (depth * ~self._blobs(rng, 0.05)[::FINE, ::FINE]).astype(np.float32)
        self._noise = rng.standard_normal(4 * self._albedo.size, np.float32)

    def _blobs(self, rng, share):
        smooth = gaussian_filter(rng.random(self.points.shape[:2]), self.resolution[0] / 60)
        return smooth > np.quantile(smooth, 1 - share)

    def pixels_of(self, points):
        """Which of the window's pixels the light at each point comes from."""
        pixels = self.projector.pixels_of(points)
        return pixels * (-1, 1) + (self.size[0], 0) if self.mirrored else pixels

    def show(self, time, brightness_at):
        """From `time`, the window gives `brightness_at(x, y)`, from 0 to 1, in its pixels."""
        x, y = np.moveaxis(self._light_from[self.is_lit], -1, 0)
        light = np.zeros(self.is_lit.shape, np.float32)
        light[self.is_lit] = self.power * (0.01 + brightness_at(x, y) ** 2.2)
        light = gaussian_filter(_binned(light), self.blur)
        bounced = 0.15 * gaussian_filter(light[::4, ::4], self.resolution[0] / 80)
        self._shown.append((time + self.delay, light + bounced.repeat(4, 0).repeat(4, 1)))

    def frame(self, time):
        """Taken by a rolling shutter, under flickering lamps, with automatic exposure."""
        while len(self._shown) > 1 and self._shown[1][0] < time - 0.03:
            self._shown.popleft()
        light = self._shown[0][1]
        if len(self._shown) > 1 and (late := time - self._shown[1][0]) > 0:
            is_new = np.linspace(0.03, 0, len(self._depth))[:, None] < late
            light = np.where(is_new, self._shown[1][1], light)
        ambient = np.float32(self.ambient * (1 + 0.03 * math.sin(17 * time)))
        radiance = self._albedo * np.asarray(light + ambient)[..., None]
        wanted = 0.25 / radiance[::4, ::4].mean() * (1 + 0.15 * math.sin(2 * time))
        self._exposure = 0.8 * (self._exposure or wanted) + 0.2 * wanted
        levels = 255 * np.sqrt(radiance * np.float32(self._exposure))
        color = (levels + np.float32(self.noise) * self._some_noise(levels.shape)).clip(0, 255)
        depth = self._depth + 0.0015 * self._depth**2 * self._some_noise(self._depth.shape)
        camera = self.camera
        turn = Rotation.from_matrix((camera.axes * [[-1], [-1], [1]]).T).as_quat()
        cx, cy = (camera.centre - 0.5).tolist()
        return DepthFrame(
            time=time,
            depth=np.rint(1000 * depth).astype(np.uint16),
            scale=0.001,
            intrinsics=Intrinsics(fx=camera.focal, fy=camera.focal, cx=cx, cy=cy),
            pose=Pose(position=camera.position, orientation=turn),
            color=color.astype(np.uint8),
        )

    def _some_noise(self, shape):
        return self._noise[self.rng.integers(3 * self._albedo.size) :][: math.prod(shape)].reshape(
            shape
        )

    def targets(self):
        """Points on the ground, all over the picture, that the camera sees too."""
        shares = np.stack(np.meshgrid(*[np.linspace(0.03, 0.97, n) for n in (12, 8)]), axis=-1)
        rays = self.projector.rays(shares.reshape(-1, 2) * self.size)
        points = self.hits(self.projector.position, rays)
        return points[
            (abs(self.camera.pixels_of(points) / self.resolution - 0.5) < 0.5).all(axis=1)
        ]

    def misses(self, picture):
        """In pixels, between a picture's dots and where they must be to land on the targets."""
        is_dot = picture.max(axis=2) > 20
        labels, count = label(is_dot)
        dots = np.array(center_of_mass(picture.max(axis=2), labels, range(1, count + 1)))
        wanted = self.pixels_of(self.targets())
        assert len(wanted) > 30
        return np.linalg.norm(wanted[:, None] - (dots[:, ::-1] + 0.5), axis=2).min(axis=1)


def _binned(fine):
    return sum(fine[row::FINE, column::FINE] for row, column in np.ndindex(FINE, FINE)) / FINE**2


def film(world):
    """The `Footage` of a calibration, with no window: fringes are worked out where they land."""
    capture, (width, height), shown = FringeCapture(), world.size, None
    for number in range(10_000):
        now = number / world.rate
        capture.keep(world.frame(now))
        if (fringe := capture.pattern_at(now)) is None:
            return capture.footage(world.size)
        if fringe != shown:
            (across, up), phase = shown = fringe

            def brightness_at(x, y, across=across, up=up, phase=phase):
                turns = across * (x // 1 + 0.5) / width + up * (1 - (y // 1 + 0.5) / height)
                return 0.5 + 0.5 * np.cos(np.float32(math.tau * (turns - phase)))

            world.show(now, brightness_at)
    raise AssertionError("the patterns never ended")


def calibrated_misses(world):
    """Calibrates, and then really draws a dot at each target with the settings that were found."""
    found = measure_projector(film(world), 2)
    settings = projector_settings(found.matrix, found.distance)
    with Rig(
        "project.projector", **{k: np.round(v, 5).tolist() for k, v in settings.items()}
    ) as rig:
        rig.frame(size=world.size)
        (views,) = rig.sent("views")
    dots = Points(positions=np.float32(world.targets()), size=5)
    return world.misses(draw({"dots": dots}, views, world.size))
