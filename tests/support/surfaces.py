"""Depth pictures of a surface at y = 0 with hands on it, traced from exact shapes."""

import math
from typing import NamedTuple

import numpy as np

from sensepipe import DepthFrame, Intrinsics, Pose, vec
from sensepipe.geometry import rotation_matrix, yaw_pitch_roll
from sensepipe.testing import Rig

UP = vec(0, 1, 0)
BASELINE = 0.075
"""From a Kinect's camera to its projector, which casts shadows and sets the steps of its depth."""


class Capsule(NamedTuple):
    start: np.ndarray
    end: np.ndarray
    radius: float

    def hull(self):
        corners = np.array(np.meshgrid(*[[-1, 1]] * 3)).reshape(3, -1).T * self.radius
        return np.concatenate([self.start + corners, self.end + corners])

    def depths(self, origin, rays):
        axis, offset = self.end - self.start, origin - self.start
        length = np.linalg.norm(axis)
        axis = axis / max(length, 1e-12)
        side = _entry(offset - offset @ axis * axis, rays - (rays @ axis)[..., None] * axis, self)
        along = offset @ axis + side * (rays @ axis)
        side[~((along > 0) & (along < length))] = np.nan
        return np.fmin(
            side, np.fmin(_entry(offset, rays, self), _entry(origin - self.end, rays, self))
        )


def _entry(offset, rays, ball):
    a, b = (rays * rays).sum(-1), rays @ offset
    with np.errstate(invalid="ignore", divide="ignore"):
        return (-b - np.sqrt(b * b - a * (offset @ offset - ball.radius**2))) / a


class Strip(NamedTuple):
    """A flat rectangle, with no thickness, about the line from `start` to `end`."""

    start: np.ndarray
    end: np.ndarray
    radius: float
    hull = Capsule.hull

    def depths(self, origin, rays):
        axis = self.end - self.start
        side = np.cross(axis, UP)
        side /= np.linalg.norm(side)
        normal = np.cross(axis, side)
        depths = (self.start - origin) @ normal / (rays @ normal)
        hits = origin + depths[..., None] * rays - self.start
        along = hits @ axis / (axis @ axis)
        return np.where(
            (along > 0) & (along < 1) & (abs(hits @ side) < self.radius), depths, np.nan
        )


class Box(NamedTuple):
    """It stands on the surface."""

    middle: np.ndarray
    size: tuple

    def hull(self):
        corners = np.array(np.meshgrid([-0.5, 0.5], [0, 1], [-0.5, 0.5])).reshape(3, -1).T
        return self.middle + corners * self.size

    def depths(self, origin, rays):
        with np.errstate(divide="ignore"):
            walls = [(bound(self.hull(), axis=0) - origin) / rays for bound in (np.min, np.max)]
        near, far = np.minimum(*walls).max(-1), np.maximum(*walls).min(-1)
        return np.where(near < far, near, np.nan)


def way(heading, pitch=0.0):
    return vec(math.sin(heading), math.tan(pitch), math.cos(heading)) * math.cos(pitch)


def finger(spot, heading=0.0, pitch=0.5, width=0.016, up=0.0, length=0.08):
    """Its lowest point is `up` over the spot. `heading` is the way from there to the knuckle."""
    tip = spot + UP * (up + width / 2)
    return Capsule(tip, tip + length * way(heading, pitch), width / 2)


def hand(spot, heading=0.0, pitch=0.5, width=0.016, up=0.0, fingers=1, spread=0.028):
    """Shapes, with an arm that leaves the picture, and the spot under each outstretched finger."""
    back, side = way(heading), way(heading + math.pi / 2)
    knuckle = finger(spot, heading, pitch, width, up).end
    shapes, spots = [], []
    for index, shorter in enumerate([0, -0.008, 0, 0.018]):
        base = knuckle + side * 0.019 * index
        if index < fingers:
            spots.append(spot + side * spread * index + back * shorter)
            shapes.append(finger(spots[-1], heading, pitch, width, up)._replace(end=base))
        else:
            curled = base - back * 0.025 + UP * max(0, up + 0.04 - base[1])
            shapes.append(Capsule(curled, base, width / 2))
        wrist = knuckle + side * 0.028 + back * 0.09 + UP * 0.025
        shapes.append(Capsule(base + UP * 0.005 + back * 0.005, wrist, 0.012))
    shapes.append(Capsule(wrist + UP * 0.008, wrist + way(heading, 0.12) * 1.1, 0.028))
    return shapes, spots


class Camera:
    """It looks at the room's origin from `distance`, `slant` off the vertical."""

    def __init__(
        self,
        distance=1.0,
        slant=0.0,
        yaw=0.0,
        size=(640, 480),
        noise=0.0015,
        flaws=(),
        seed=0,
        focal_length=560,
    ):
        """`flaws` are any of "shadows", "steps", "blur" and "dropouts"."""
        self.noise, self.flaws, self.rng = noise, flaws, np.random.default_rng(seed)
        self.lens = Intrinsics(fx=focal_length, fy=focal_length, cx=size[0] / 2, cy=size[1] / 2)
        u, v = np.meshgrid(np.arange(size[0]), np.arange(size[1]))
        self._own_rays = self.lens.point(u, v, np.ones(u.shape))
        self._normals = self.rng.standard_normal(3 * u.size, np.float32)
        orientation = yaw_pitch_roll([yaw, math.pi / 2 - slant, 0])
        self.pose = Pose(position=-distance * rotation_matrix(orientation)[:, 2])
        self.turn_to(orientation)

    def turn_to(self, orientation):
        self.pose = self.pose.replace(orientation=orientation)
        self.rays = self._own_rays @ rotation_matrix(orientation).T
        self.shape_ground(None)

    def shape_ground(self, height):
        """`height(x, z)` is the sand's, or None for a plane."""
        self.ground = -self.pose.position[1] / np.minimum(self.rays[..., 1], -0.15)
        for _ in range(8 if height else 0):
            x, _, z = np.moveaxis(self.pose.position + self.ground[..., None] * self.rays, -1, 0)
            self.ground = (height(x, z) - self.pose.position[1]) / self.rays[..., 1]

    def see(self, shapes=()):
        """Exact depths, in metres."""
        depths = self.ground.copy()
        for shape in shapes:
            corners = self.pose.from_room(shape.hull())
            corners[:, 2] = np.maximum(corners[:, 2], 0.05)
            pixels = np.maximum(self.lens.pixel(corners), 0).astype(int)
            (left, top), (right, bottom) = pixels.min(axis=0), pixels.max(axis=0) + 2
            window = np.s_[top:bottom, left:right]
            hits = shape.depths(self.pose.position, self.rays[window])
            depths[window] = np.fmin(depths[window], np.where(hits > 0.05, hits, np.nan))
        lit = np.ones(depths.shape, bool)
        if "shadows" in self.flaws:
            columns = np.arange(depths.shape[1]) + self.lens.fx * BASELINE / depths
            lit = columns > np.maximum.accumulate(columns, axis=1) - 0.5
        if "blur" in self.flaws:
            depths[1:-1] = (depths[:-2] + 2 * depths[1:-1] + depths[2:]) / 4
            depths[:, 1:-1] = (depths[:, :-2] + 2 * depths[:, 1:-1] + depths[:, 2:]) / 4
        return (depths * lit).astype(np.float32)

    def frame(self, depths):
        """With fresh noise."""
        noisy = depths + self.noise * self._noise(depths.shape)
        if "steps" in self.flaws:
            eighths = np.float32(8 * self.lens.fx * BASELINE)
            noisy = eighths / np.round(eighths / noisy)
        known = depths > 0
        if "dropouts" in self.flaws:
            known &= self._noise(depths.shape) < 2
        depth = (np.clip(noisy * 1000 + 0.5, 0, 65535) * known).astype(np.uint16)
        return DepthFrame(depth=depth, scale=0.001, intrinsics=self.lens, pose=self.pose)

    def _noise(self, shape):
        start = self.rng.integers(2 * math.prod(shape))
        return self._normals[start : start + math.prod(shape)].reshape(shape)


class Table(Rig):
    """`track.surface`, shown frames at 30 Hz. It keeps the newest of each output."""

    def __init__(self, camera=None, /, **settings):
        super().__init__("track.surface", **settings)
        self.camera, self.pose = camera, camera and camera.pose
        self.heights = self.blobs = None

    def give(self, frame, seconds=1 / 30):
        """The touches that the frame leaves."""
        self.send("frame", frame.replace(time=self.now))
        self.run(seconds)
        self.heights = [self.heights, *self.sent("heights")][-1]
        self.blobs = self.sent("blobs")[-1].blobs
        return self.sent("touches")[-1].touches

    def show(self, shapes=(), frames=1, seconds=1 / 30):
        """Each frame's touches. The frames bear `pose`, which a bump does not change."""
        depths = self.camera.see(shapes)
        made = (self.camera.frame(depths).replace(pose=self.pose) for _ in range(frames))
        return [self.give(frame, seconds) for frame in made]
