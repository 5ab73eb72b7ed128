"""`scene.showcase`."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sensepipe import (
    In,
    Key,
    Model,
    Out,
    Pointer,
    Problem,
    Projector,
    Queue,
    Scene,
    Vec3,
    Views,
    optional,
    vec,
)
from sensepipe.assets import Shape, Surface, load_surface
from sensepipe.geometry import Floats, compose, rotation, rotation_matrix, unit, yaw_pitch_roll
from sensepipe_plugins.scene.models import model_problems
from sensepipe_plugins.scene.screens import ScreenFinder

FILLED = 0.88
"""The share of the picture's shorter side that a sphere round the model takes."""
ZOOM_PER_CLICK, LEAST_ZOOM, MOST_ZOOM = 1.12, 0.1, 30.0


class Showcase(Projector):
    """One model, fitted to the middle of a screen. Dragging turns it, and the wheel zooms."""

    views: In[Views]
    """From `project.screen`."""
    pointer: Queue[Pointer] = optional()
    keys: Queue[Key] = optional()
    """R undoes all turning and zooming."""
    scene: Out[Scene]
    mesh: Shape | Path
    """A shape, or an OBJ, PLY, STL, OFF or glTF file."""
    animation: str | int | None = None
    """The clip that it plays: a name, or a number from 0. By default its first, if it has any."""
    rotation_deg: Vec3 = vec(-30, 0, 0)
    """How it is turned at first: yaw about y, then pitch about x, then roll about z."""

    def check_settings(self) -> Iterator[Problem]:
        return model_problems(str(self.mesh), self.animation)

    def start(self) -> None:
        surface = load_surface(str(self.mesh), textures=False)
        has_clips = bool(surface.rig and surface.rig.clips)
        self._clip = 0 if self.animation is None and has_clips else self.animation
        self._sides = _sides_per_diameter(surface)
        self._screen = ScreenFinder(self.views, self.say)
        self._mouse: Pointer | None = None
        self._shown: Model | None = None
        self._reset()
        self._show(1.0, vec(0, 0, 0))  # so that the renderer loads it before the clock starts

    def step(self) -> None:
        if (corners := self._screen.corners()) is None:
            return
        across, up = corners[1:] - corners[0]
        for pointer in self.pointer:
            self._follow(pointer, across, up)
        if [key for key in self.keys if key.pressed and key.name == "r"]:
            self._reset()
        fitted = FILLED * min(math.hypot(*across), math.hypot(*up))
        diameter, outward = fitted * self._zoom, unit(np.cross(across, up))
        reach = (
            diameter / 2 * float(abs(outward @ rotation_matrix(self._orientation)) @ self._sides)
        )
        # Far enough in, it grows away from the viewer, or it would swallow the eye.
        self._show(diameter, corners[1:].mean(axis=0) - outward * max(reach - fitted, 0))

    def _show(self, diameter: float, middle: Floats) -> None:
        model = Model(
            mesh=str(self.mesh),
            size=float(diameter * self._sides.max()),
            position=middle,
            orientation=self._orientation,
            animation=self._clip,
        )
        if model != self._shown:
            self._shown = model
            self.scene.send(Scene(objects={"model": model}))

    def _reset(self) -> None:
        self._orientation, self._zoom = yaw_pitch_roll(np.radians(self.rotation_deg)), 1.0

    def _follow(self, pointer: Pointer, across: Floats, up: Floats) -> None:
        """A drag from the bottom of the picture to its top is half a turn."""
        last, self._mouse = self._mouse, pointer
        clicks = np.clip(pointer.wheel - (last.wheel if last else 0), -100, 100)
        self._zoom = float(np.clip(self._zoom * ZOOM_PER_CLICK**clicks, LEAST_ZOOM, MOST_ZOOM))
        if last and last.buttons and pointer.buttons:
            width, height = math.hypot(*across), math.hypot(*up)
            rightward, upward = (pointer.x - last.x) * width / height, pointer.y - last.y
            turn = math.pi / 2 * (rightward * up / height - upward * across / width)
            self._orientation = compose(rotation(turn), self._orientation)


def _sides_per_diameter(surface: Surface) -> Floats:
    """The sides of its box, over the diameter of the sphere about that box's middle."""
    low, high = surface.bounds
    vertices = [part.vertices for part in surface.parts] + [own.vertices for own in surface.lines]
    offsets = np.concatenate(vertices + [own.vertices for own in surface.points]) - (low + high) / 2
    diameter = 2 * np.linalg.norm(offsets, axis=1).max()
    return np.asarray((high - low) / diameter if diameter else np.ones(3))
