"""What lies around the model: the colour cube, and the pads that are pressed with the button."""

import numpy as np

from sensepipe import Mesh, Model, Pose, Text, vec
from sensepipe.assets import grid_triangles
from sensepipe.geometry import Floats
from sensepipe_plugins.haptics import Workspace
from sensepipe_plugins.paint.tools import scene_color

# All is laid out for an Omni, and grows with a larger workspace.
OMNI = vec(0.16, 0.12, 0.07)
EYE = vec(0, 0, 0.3)
CUBE, CUBE_SIDE, CUBE_MARGIN = vec(-0.058, 0.028, 0), 0.028, 0.003
SWATCH = vec(-0.058, -0.002, 0)
PADS = {"move": vec(0.066, 0.035, 0), "undo": vec(0.066, 0.015, 0), "save": vec(0.066, -0.005, 0)}
PAD_SIZE = vec(0.02, 0.014, 0.001)


class Widgets:
    """The colour cube, the swatch and the pads, laid out in a workspace."""

    def __init__(self, workspace: Workspace) -> None:
        self.pose = workspace.pose
        self.scale = float((workspace.size / OMNI).min())
        self.size = OMNI * self.scale
        self.eye = self.pose.carrying(Pose(position=EYE * self.scale))
        self._cube = self._model(_rgb_cube(), CUBE, CUBE_SIDE).replace(opacity=0.5)

    def from_room(self, pose: Pose) -> Pose:
        return self.pose.undone().carrying(pose)

    def color_at(self, place: Floats) -> Floats | None:
        """In the cube, red grows to the right, green upward, and blue toward the user."""
        offset = self.pose.from_room(place) / self.scale - CUBE
        if abs(offset).max() > CUBE_SIDE / 2 + CUBE_MARGIN:
            return None
        return np.rint(255 * np.clip(offset / CUBE_SIDE + 0.5, 0, 1))

    def pad_at(self, place: Floats) -> str | None:
        """The pad that a place is seen over, at whatever depth."""
        local = self.pose.from_room(place) / self.scale
        seen = local[:2] * EYE[2] / max(EYE[2] - local[2], 1e-6)
        near = (
            name for name, pad in PADS.items() if (abs(seen - pad[:2]) < PAD_SIZE[:2] / 2).all()
        )
        return next(near, None)

    def things(self, color: Floats, lit_pad: str | None) -> dict[str, Model | Text]:
        things: dict[str, Model | Text] = {
            "cube": self._cube,
            "swatch": self._model("sphere", SWATCH, 0.01).replace(color=scene_color(color)),
        }
        for name, place in PADS.items():
            width, height, depth = (PAD_SIZE * self.scale).tolist()
            things[name] = self._model("box", place, 1).replace(
                size=(width, height, depth),
                color="gold" if name == lit_pad else "lightsteelblue",
                opacity=0.35,
            )
            front = self.pose.to_room((place + vec(0, 0, 0.001)) * self.scale)
            things[f"{name} label"] = Text(
                text=name,
                position=front,
                orientation=self.pose.orientation,
                facing="fixed",
                size=0.008 * self.scale,
            )
        return things

    def _model(self, mesh: str | Mesh, place: Floats, size: float) -> Model:
        return Model(
            mesh=mesh,
            size=size * self.scale,
            position=self.pose.to_room(place * self.scale),
            orientation=self.pose.orientation,
            shadow=False,
            solid=False,
        )


def _rgb_cube(steps: int = 5) -> Mesh:
    """Far faces come first, to be seen through the near ones. Each is a grid, as the colours
    between vertices are blended as light, and the picked ones are not."""
    across, up = (values.ravel() for values in np.meshgrid(*[np.linspace(0, 1, steps)] * 2))
    faces = [(2, 0), (0, 0), (1, 1), (1, 0), (0, 1), (2, 1)]
    vertices = np.concatenate(
        [np.roll(np.column_stack([0 * up + side, across, up]), axis, 1) for axis, side in faces]
    )
    triangles = [grid_triangles(steps, steps) + index * steps**2 for index in range(len(faces))]
    return Mesh(
        vertices=vertices.astype(np.float32),
        triangles=np.concatenate(triangles).astype(np.uint32),
        colors=np.rint(255 * vertices).astype(np.uint8),
    )
