"""`paint.studio`."""

import math
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Annotated

import numpy as np

from sensepipe import (
    BadFile,
    Color,
    Filter,
    In,
    Key,
    Length,
    Model,
    Out,
    OutputPath,
    Pose,
    Problem,
    Queue,
    Scene,
    Stylus,
    Text,
    Vec3,
    between,
    optional,
    rgb,
    vec,
)
from sensepipe.assets import Shape, Surface, load_surface
from sensepipe.geometry import UNROTATED, Floats, rotation_matrix, yaw_pitch_roll
from sensepipe_plugins.haptics import Forces, Workspace
from sensepipe_plugins.paint.autosave import PaintingSaver
from sensepipe_plugins.paint.controller import PaintController
from sensepipe_plugins.paint.navigation import RateControl
from sensepipe_plugins.paint.painting import Painting
from sensepipe_plugins.paint.ply import PlyEncoder, saved_orientation
from sensepipe_plugins.paint.tools import Brush, Fader, Spray
from sensepipe_plugins.paint.widgets import Widgets

KEYS = {"s": "save", "z": "undo", "m": "move"}
PULL, PULLED_PEAK = 70.0, 8.5
"""The spring to the middle, in N/m, on a device of that peak force. Others' are in proportion."""
BATCH_SECONDS, AUTOSAVE_EVERY, STATUS_SECONDS = 0.016, 1.0, 5.0
RABBIT_FACING_YOU = yaw_pitch_roll(np.radians([-120, 0, 0]))


class MeshPainter(Filter):
    """Paints a mesh's vertices with a brush, a fader and a spray, all worked by a stylus."""

    state: Queue[Stylus]
    workspace: In[Workspace]
    keys: Queue[Key] = optional()
    model: Out[Scene]
    """The painted mesh, for the stylus and the renderer. It is sent only when it changes."""
    tools: Out[Scene]
    """Everything else that there is to see."""
    forces: Out[Forces]
    eye: Out[Pose]
    """For a camera whose `fov_deg` is 22.6, to see the whole workspace."""

    rate = 70
    mesh: Shape | Path
    """A shape, a mesh file, or an earlier painting. It is never written to."""
    output: OutputPath = Path("painting.ply")
    size: Length | None = None
    """The longest side, in metres. Without it, three quarters of the workspace's height."""
    rotation_deg: Vec3 | None = None
    """The model's first yaw, pitch and roll. Without it, a painting faces as when it was saved."""
    color: Color = "crimson"
    """To begin with."""
    fader_radius: Annotated[float, between(1e-4, 0.1, "metres")] = 0.008
    weight: Annotated[float, between(0, 0.8, "newtons")] = 0.23
    """Of the device's arm, which a steady force cancels."""
    text_size: Annotated[float, between(0.01, 0.1)] = 0.028
    """Of its instructions: a line's height, as a share of the picture's."""

    def check_settings(self) -> Iterator[Problem]:
        if self.output.suffix.lower() != ".ply":
            yield Problem("output", "paintings are PLY files, so end it in .ply.")
        try:
            if isinstance(self.mesh, Path):
                self._first_orientation(self._load())
        except BadFile as error:
            yield Problem("mesh", str(error))

    def start(self) -> None:
        self._surface = self._load()
        self._saver = PaintingSaver(PlyEncoder(self._surface), self.output, self._report)
        self._controller: PaintController | None = None
        self._shown: object = None
        self._status, self._status_at = "", -math.inf
        self._written_version, self._written_at = 0, -math.inf
        self._autosaved_orientation: Floats | None = None
        for autosave in self._saver.earlier_autosaves():
            if autosave != self.mesh:
                self.say(f"{autosave} holds unsaved work. Give it as the mesh, or delete it.")

    def warm_up(self) -> None:
        if workspace := self.workspace.latest():
            self._controller = self._set_up(workspace)
            self._show(self._controller)

    def step(self) -> None:
        if self._controller is None:
            self.warm_up()
        if not (controller := self._controller):
            return
        for _, batch in groupby(
            self.state, lambda state: (state.buttons, state.time // BATCH_SECONDS)
        ):
            controller.follow(list(batch))
        for key in self.keys:
            if key.pressed and key.name in KEYS:
                controller.command(KEYS[key.name])
        if self.now > self._written_at + AUTOSAVE_EVERY and not self._saver.busy:
            self._autosave()
        if self.run.virtual:
            self._saver.wait()
        self._show(controller)

    def stop(self) -> None:
        if self._controller:
            self._autosave()
        self._saver.close()

    def _load(self) -> Surface:
        surface = load_surface(str(self.mesh))
        if not surface.parts:
            raise BadFile(self.mesh, "has only points or lines, and painting needs triangles.")
        return surface

    def _set_up(self, workspace: Workspace) -> PaintController:
        widgets = Widgets(workspace)
        self._size = size = self.size or 0.75 * widgets.size[1]
        self._pull = PULL * workspace.peak / PULLED_PEAK
        try:
            self._painting = painting = Painting(self._surface, size)
        except ValueError:
            raise BadFile(self.mesh, "cannot be painted, as it has no area.") from None
        orientation = self._first_orientation(self._surface)
        # Just behind the workspace's middle, so that a stylus there is in front of it.
        front = (painting.places @ rotation_matrix(orientation)[2]).max()
        model = Pose(position=vec(0, 0, -front - 0.003), orientation=orientation)
        self._navigator = navigator = RateControl(
            model, np.maximum(widgets.size / 2 + size / 4, size)
        )
        tools = (
            Brush(painting),
            Fader(painting, self.rng, self.fader_radius),
            Spray(painting, self.rng),
        )
        self.eye.send(widgets.eye)
        return PaintController(
            painting, widgets, navigator, tools, np.rint(255 * vec(*rgb(self.color))), self._save
        )

    def _first_orientation(self, surface: Surface) -> Floats:
        if self.rotation_deg is not None:
            return yaw_pitch_roll(np.radians(self.rotation_deg))
        if isinstance(self.mesh, Path) and (saved := saved_orientation(self.mesh)) is not None:
            return saved
        return RABBIT_FACING_YOU if _is_rabbit(surface) else UNROTATED

    def _show(self, controller: PaintController) -> None:
        painting, things = self._painting, controller.things(self.text_size)
        if (state := (painting.version, controller.moving, painting.pose)) != self._shown:
            self._shown = state
            model = Model(
                mesh=str(self.mesh),
                size=self._size,
                position=painting.pose.position,
                orientation=painting.pose.orientation,
                colors=painting.colors,
                solid=not controller.moving,
            )
            self.model.send(Scene(objects={"painting": model}))
        if self.now < self._status_at + STATUS_SECONDS:
            place = vec(0, 4 * self.text_size - 0.98, 0)  # above two lines of a stylus's hint
            things["status"] = Text(
                text=self._status,
                position=place,
                size=self.text_size,
                valign="bottom",
                color="gold",
                overlay=True,
            )
        self.tools.send(Scene(objects=things))
        self.forces.send(controller.forces(self.weight, self._pull))

    def _save(self) -> None:
        self._written_version, self._autosaved_orientation = self._painting.version, None
        self._saver.save(self._painting.colors, self._navigator.model.orientation)

    def _autosave(self) -> None:
        """A turn alone is not unsaved work, but an autosave that there is follows it."""
        orientation, autosaved = self._navigator.model.orientation, self._autosaved_orientation
        has_turned = autosaved is not None and not np.array_equal(autosaved, orientation)
        if self._painting.version != self._written_version or has_turned or self._saver.failing:
            self._written_version, self._written_at = self._painting.version, self.now
            self._autosaved_orientation = orientation
            self._saver.autosave(self._painting.colors, orientation)

    def _report(self, status: str) -> None:
        self._status, self._status_at = status, self.now
        self.say(status.replace("\n", " "))


def _is_rabbit(surface: Surface) -> bool:
    """By its vertices, so as to know it in a painting that was saved with no orientation."""
    vertices, rabbit = surface.joined()[0], load_surface("rabbit").joined()[0]
    return vertices.shape == rabbit.shape and np.allclose(vertices, rabbit, atol=1e-5)
