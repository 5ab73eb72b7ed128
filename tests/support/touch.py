"""Moves the simulated stylus along paths, and gives what it felt as arrays."""

import csv
import tempfile
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import trimesh

from sensepipe import Mesh, Model, Scene, platform, vec
from sensepipe.testing import Rig
from sensepipe_plugins.haptics import INCLUDE
from support.system import IS_WINDOWS, compile_library

OMNI_PEAK, PREMIUM_PEAK = 3.3, 8.5
SUPPORT = Path(__file__).parent
FLOOR = Model(mesh="box", size=(0.3, 0.05, 0.3), position=vec(0, -0.025, 0))
"""Its top is at y = 0."""


def write_path(file, rows, columns="time,x,y,z"):
    np.savetxt(file, rows, "%.17g", ",", header=columns, comments="")
    return file


def at_speed(points, speed, start=0.0):
    """Rows of a path through the points."""
    points = np.asarray(points, float)
    lengths = np.linalg.norm(np.diff(points, axis=0, prepend=points[:1]), axis=1)
    return np.column_stack([start + np.cumsum(lengths) / speed, points])


@contextmanager
def stylus_on(
    rows, objects=None, columns="time,x,y,z", hand="rigid", node="sim.stylus", **settings
):
    with tempfile.TemporaryDirectory() as folder:
        path = write_path(Path(folder, "path.csv"), rows, columns)
        with Rig(node, path=path, hand=hand, **settings) as rig:
            rig.send("scene", Scene(objects=objects or {}))
            yield rig


def felt(states, peak=OMNI_PEAK):
    """Each field of the states as an array. Every test so also checks the peak force."""
    fields = ("time", "position", "orientation", "proxy", "force", "buttons", "touching", "limited")
    fields += ("limited_by", "requested", "velocity")
    result = SimpleNamespace(**{k: np.array([getattr(s, k) for s in states]) for k in fields})
    result.newtons = np.linalg.norm(result.force, axis=1)
    result.steps = np.linalg.norm(np.diff(result.force, axis=0, prepend=[(0, 0, 0)]), axis=1)
    assert result.newtons.max() <= peak
    return result


def run_out(rig, each_frame=None, rate=30, peak=OMNI_PEAK):
    """To the path's end. `each_frame(time)` is called `rate` times a second."""
    states = []
    while not rig.finished:
        if each_frame:
            each_frame(rig.now)
        rig.run(1 / rate)
        states += rig.sent("state")
    return felt(states, peak)


def feel(rows, objects=None, **settings):
    with stylus_on(rows, objects, **settings) as rig:
        return run_out(rig)


def as_model(vertices, triangles, **fields):
    mesh = Mesh(vertices=np.float32(vertices), triangles=np.uint32(triangles))
    return Model(mesh=mesh, **fields)


def bumpy_ball(subdivisions):
    """Its radius is 0.05 + 0.002 sin 12x sin 12y sin 12z. Six subdivisions: 81,920 triangles."""
    ball = trimesh.creation.icosphere(subdivisions)
    return ball.vertices * bumpy_radius(ball.vertices)[:, None], np.array(ball.faces)


def bumpy_radius(directions):
    return 0.05 + 0.002 * np.sin(12 * directions).prod(axis=1)


def real_meshes(data):
    with (data / "meshes/manifest.csv").open() as manifest:
        return [data / "meshes" / next(iter(row.values())) for row in csv.DictReader(manifest)]


def build_own(source, folder):
    """A user's library. As with Microsoft's compiler, only what is marked is exported."""
    hidden = "-Wl,--exclude-all-symbols" if IS_WINDOWS else "-fvisibility=hidden"
    library = folder / platform.library_file_name(source.stem)
    return compile_library(source, library, "-I", INCLUDE, hidden, "-lm")
