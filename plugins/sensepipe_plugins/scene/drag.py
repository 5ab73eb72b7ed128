"""`scene.drag`."""

import cmath
import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from sensepipe import (
    Filter,
    Group,
    In,
    Instances,
    Mesh,
    Model,
    Out,
    Pose,
    Problem,
    Scene,
    SceneTracker,
    SurfaceTouches,
    Thing,
    Vec3,
    optional,
    vec,
)
from sensepipe.assets import load_surface, model_matrix
from sensepipe.geometry import Floats, compose, quaternion_of, rotation, unit
from sensepipe_plugins.scene.content import TimingNotice
from sensepipe_plugins.scene.dragging import Drag, Slide, height_touched

Triangles = tuple[Floats, NDArray[np.intp]]

_FAR_ABOVE = vec(0, 0, 1000)


class DragByTouch(Filter):
    """Lets fingers slide a scene's models about a surface. Two fingers on one also turn it.

    A finger takes hold of what it seems to be on, as seen from `eye`. Nothing leaves the surface.
    """

    scene: In[Scene]
    touches: In[SurfaceTouches]
    eye: In[Pose] = optional()
    """That of the projector, if the picture is head-coupled. Without it, from straight above."""
    scene_: Out[Scene]
    lower_left: Vec3
    """The corners of the picture on the surface, as `project.screen` has them."""
    lower_right: Vec3
    upper_left: Vec3
    movable: list[str] | None = None
    """Models or groups that have no parent, by name. By default, all. Their children go along."""
    rings: bool = True
    """Whether a ring is drawn on the surface around each finger."""

    def check_settings(self) -> Iterator[Problem]:
        right, up = self.lower_right - self.lower_left, self.upper_left - self.lower_left
        if not abs(right @ up) < math.hypot(*np.cross(right, up)) * math.tan(math.radians(2)):
            yield Problem("lower_left", "the corners make no rectangle.")

    def start(self) -> None:
        right, up = self.lower_right - self.lower_left, self.upper_left - self.lower_left
        normal = unit(np.cross(right, up))
        self._axes = np.array([unit(right), np.cross(normal, unit(right)), normal])
        self._middle = (self.lower_right + self.upper_left) / 2
        self._half_size = vec(math.hypot(*right), math.hypot(*up)) / 2
        self._slides: dict[str, Slide] = {}
        self._drags: dict[str, Drag] = {}
        self._fingers: dict[int, complex] = {}
        self._reported: set[str] = set()
        self._things: dict[str, Thing] = {}
        self._notice = TimingNotice(self.say)
        self._shapes = lru_cache(64)(_triangles_of)

    def step(self) -> None:
        if scene := self.scene.fresh():
            self._things = scene.objects
            self._notice.check(scene)
            self._check_names()
        touches = self.touches.latest()
        down = touches.touches if touches and not self.touches.withdrawn else ()
        fingers = {each.id: complex(*self._on_surface(each.position)[:2]) for each in down}
        if not scene and fingers == self._fingers:
            return
        for name, drag in self._drags.items():
            drag.follow(fingers)
            self._slides[name] = drag.slide
        self._drags = {name: drag for name, drag in self._drags.items() if drag.grips}
        things = self._things | {
            name: self._slid(self._things[name], slide)
            for name, slide in self._slides.items()
            if name in self._things
        }
        for touch in sorted(fingers.keys() - self._fingers.keys()):
            self._land(touch, fingers[touch], things)
        self._fingers = fingers
        self.scene_.send(Scene(objects=things | self._rings()))

    def _check_names(self) -> None:
        for name in self.movable or ():
            if name not in self._reported and (why := _why_fixed(self._things.get(name))):
                self._reported.add(name)
                self.say(f'"{name}" cannot be moved: {why}.')

    def _land(self, touch: int, finger: complex, things: dict[str, Thing]) -> None:
        pose = self.eye.latest()
        eye = self._on_surface(pose.position) if pose and pose.is_finite() else _FAR_ABOVE
        eye = eye if eye[2] > 0 else _FAR_ABOVE
        meshes = list(self._movable_meshes(things))
        heights = [(height_touched(*mesh, eye, finger), name) for name, mesh in meshes]
        if hits := [(height, name) for height, name in heights if height is not None]:
            height, name = max(hits)
            if name not in self._drags:
                vertices = np.concatenate([mesh[0] for owner, mesh in meshes if owner == name])
                slide = self._slides.get(name, Slide())
                self._drags[name] = Drag(slide, vertices, eye, self._half_size)
            self._drags[name].take_hold(touch, finger, height, eye)

    def _movable_meshes(self, things: dict[str, Thing]) -> Iterator[tuple[str, Triangles]]:
        """In the surface's frame, each with the name of the thing that it would drag."""
        changed, positions, orientations, _ = SceneTracker().update(Scene(objects=things))
        for (name, thing), position, turn in zip(
            changed.items(), positions, orientations, strict=True
        ):
            while parent := things[name].parent:
                name = parent
            is_movable = self.movable is None or name in self.movable
            if is_movable and isinstance(thing, Model) and not thing.is_empty():
                mesh = thing.mesh
                vertices, triangles, bounds = (
                    self._shapes(mesh) if isinstance(mesh, str) else _triangles_of(mesh)
                )
                matrix = model_matrix(thing.replace(position=position, orientation=turn), bounds)
                if len(triangles) and np.isfinite(matrix).all():
                    in_room = vertices @ matrix[:3, :3].T + matrix[:3, 3]
                    yield name, (self._on_surface(in_room), triangles)

    def _on_surface(self, points: Floats) -> Floats:
        return np.asarray((points - self._middle) @ self._axes.T)

    def _slid(self, thing: Thing, slide: Slide) -> Thing:
        x, y, height = self._on_surface(thing.position)
        place = slide.of(complex(x, y))
        return thing.replace(
            position=self._middle + vec(place.real, place.imag, height) @ self._axes,
            orientation=compose(
                rotation(self._axes[2] * cmath.phase(slide.turn)), thing.orientation
            ),
        )

    def _rings(self) -> dict[str, Thing]:
        if not (self.rings and self._fingers):
            return {}
        right, up, normal = self._axes
        rings = Instances(
            mesh="torus",
            size=(0.045, 0.002, 0.045),
            color="white",
            lit=False,
            shadow=False,
            solid=False,
            position=self._middle,
            orientation=quaternion_of(np.column_stack([right, normal, -up])),
            positions=np.array(
                [(f.real, 0.003, -f.imag) for f in self._fingers.values()], np.float32
            ),
        )
        return {"finger rings": rings}


def _why_fixed(thing: Thing | None) -> str | None:
    if thing is None:
        return "the scene has no such thing"
    if thing.parent:
        return f'its parent is "{thing.parent}"'
    return None if isinstance(thing, Model | Group) else "only a model or a group can be"


def _triangles_of(mesh: str | Mesh) -> tuple[Floats, NDArray[np.intp], Floats]:
    surface = load_surface(mesh, textures=False)
    return *surface.joined(), surface.bounds
