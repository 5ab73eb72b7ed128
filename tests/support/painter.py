"""Scripts what a painter's hand does, and plays that to `paint.studio`."""

from contextlib import contextmanager

import numpy as np
import trimesh

from sensepipe import Key, Pose, Stylus, platform, vec
from sensepipe.geometry import yaw_pitch_roll
from sensepipe.testing import Rig
from sensepipe_plugins.haptics import Workspace
from support.touch import write_path

OMNI = Workspace(pose=Pose(position=vec(0, 0, 0)), size=vec(0.16, 0.12, 0.07), peak=3.3)
CANVAS_Z, ABOVE = -0.003, 0.02
"""Where a flat canvas lies at first, and a depth well clear of it."""
CUBE, CUBE_SIDE = vec(-0.058, 0.028, 0), 0.028
PADS = {"move": (0.066, 0.035, 0), "undo": (0.066, 0.015, 0), "save": (0.066, -0.005, 0)}
WHITE, CRIMSON = (255, 255, 255), (220, 20, 60)


def write_canvas(file, points=61):
    """A white square of 6 cm that faces +z."""
    x, y = np.meshgrid(*[np.linspace(-0.03, 0.03, points)] * 2)
    vertices = np.column_stack([x.ravel(), y.ravel(), np.zeros(points**2)])
    corner = np.arange(points**2).reshape(points, points)[:-1, :-1].reshape(-1, 1)
    faces = np.vstack(
        [corner + np.array([0, 1, points + 1]), corner + np.array([0, points + 1, points])]
    )
    colors = np.tile(np.uint8(WHITE), (points**2, 1))
    trimesh.Trimesh(vertices, faces, vertex_colors=colors, process=False).export(file)
    return file


def read_painting(file):
    """As another mesh tool does: its vertices, and their colours."""
    mesh = platform.retry_while_in_use(lambda: trimesh.load(file, process=False))
    return np.array(mesh.vertices), np.array(mesh.visual.vertex_colors[:, :3], int)


class Script:
    """Rows of time, x, y, z, yaw, pitch, roll and buttons."""

    def __init__(self):
        self.rows = [np.array([0, 0, 0, ABOVE, 0, 0, 0, 0], float)]

    @property
    def time(self):
        return self.rows[-1][0]

    def go(self, place=None, seconds=0.15, angles=None, buttons=None):
        row = self.rows[-1].copy()
        row[0] += seconds
        for part, value in [(slice(1, 4), place), (slice(4, 7), angles), (7, buttons)]:
            if value is not None:
                row[part] = value
        self.rows.append(row)
        return self

    def wait(self, seconds):
        return self.go(seconds=seconds)

    def click(self, seconds=0.05, button=1):
        return self.go(seconds=0.03, buttons=button).go(seconds=seconds, buttons=0).wait(0.03)

    def hop(self, place):
        """To a place, by a way that is clear of the canvas."""
        return self.go((*self.rows[-1][1:3], ABOVE), 0.06).go((*place[:2], ABOVE)).go(place, 0.06)

    def press(self, pad):
        return self.hop(PADS[pad]).click()

    def pick(self, color):
        return self.hop(CUBE + CUBE_SIDE * (np.divide(color, 255) - 0.5)).click()

    def stroke(self, start, end, seconds=0.3):
        self.hop((*start, CANVAS_Z - 0.001)).go(seconds=0.03, buttons=1)
        return self.go((*end, CANVAS_Z - 0.001), seconds).go(seconds=0.03, buttons=0)

    def twist(self, degrees=60, seconds=0.4):
        angles = self.rows[-1][4:7]
        self.wait(0.6).go(seconds=seconds / 2, angles=angles + np.radians([0, 0, degrees]))
        return self.go(seconds=seconds / 2, angles=angles).wait(0.1)

    def write(self, file):
        return write_path(file, self.rows, "time,x,y,z,yaw,pitch,roll,button")


class Painter:
    """The studio alone, with a stylus that feels nothing."""

    def __init__(self, rig):
        self.rig, self.script = rig, Script()
        self.prompts, self.models, self.forces = [], [], []
        rig.send("workspace", OMNI)
        self.play(self.script.wait(0.02))

    def play(self, _script):
        """Whatever has been added to `script`."""
        rig, rows = self.rig, np.array(self.script.rows)
        for time in np.arange(rig.now, self.script.time + 0.02, 1 / 70):
            for moment in time + np.arange(4) / 280:
                row = np.array([np.interp(moment, rows[:, 0], column) for column in rows.T])
                buttons = int(rows[np.searchsorted(rows[:, 0], moment, "right") - 1, 7])
                place = {"position": row[1:4], "proxy": row[1:4], "force": vec(0, 0, 0)}
                turn = yaw_pitch_roll(row[4:7])
                rig.send("state", Stylus(time=moment, orientation=turn, buttons=buttons, **place))
            self._step()
        self.script.wait(max(rig.now - self.script.time, 0))
        return self

    def type(self, key):
        self.rig.send("keys", Key(name=key, pressed=True))
        self.play(self.script.wait(0.02))

    @property
    def model(self):
        return self.models[-1]

    @property
    def tools_shown(self):
        names = [prompt.partition(":")[0] for prompt in self.prompts]
        names = [name for name in names if name in ("Brush", "Fader", "Spray")]
        return [name for index, name in enumerate(names) if names[index - 1 : index] != [name]]

    def _step(self):
        self.rig.run(1 / 70)
        for scene in self.rig.sent("tools"):
            self.things = scene.objects
            self.prompts.append(scene.objects["prompt"].text)
        self.models += [scene.objects["painting"] for scene in self.rig.sent("model")]
        self.forces += [forces.effects for forces in self.rig.sent("forces")]


@contextmanager
def painter_of(mesh, output, size=0.06, **settings):
    with Rig("paint.studio", mesh=mesh, output=output, size=size, **settings) as rig:
        yield Painter(rig)
