"""Draws through the real nodes, and finds things in pictures."""

import numpy as np

from sensepipe import Points, Pose, Scene
from sensepipe.testing import Rig


def views_of_screen(corners, eye, stereo=False, **pose):
    keys = dict(zip(["lower_left", "lower_right", "upper_left"], corners, strict=True))
    with Rig("project.screen", **keys) as rig:
        rig.send("eye", Pose(position=np.asarray(eye, float), **pose))
        rig.frame(stereo=stereo)
        return rig.sent("views")[-1]


def views_of_camera(size=(200, 200), stereo=False, **settings):
    with Rig("project.camera", **settings) as rig:
        rig.frame(size=size, stereo=stereo)
        return rig.sent("views")[-1]


def draw(objects, views, size=(200, 200), node="render.window", **settings):
    with Rig(node, size=size, **settings) as rig:
        rig.send("views", views)
        rig.send("scene", Scene(objects=objects))
        rig.run(0.001)
        return rig.node.display.picture().astype(int)


def pixel_where_line_meets_screen(corners, eye, point, size):
    """By a ray and a plane, with no matrix: (column, row), from the top left corner."""
    origin, right, up = np.asarray(corners, float)
    system = np.column_stack([right - origin, up - origin, np.subtract(eye, point)])
    across, upward, _ = np.linalg.solve(system, eye - origin)
    return np.array([across * size[0], (1 - upward) * size[1]])


def middle_of(mask):
    rows, columns = np.nonzero(mask)
    assert len(rows), "nothing was drawn"
    return np.array([columns.mean(), rows.mean()]) + 0.5


def is_red(picture):
    picture = np.asarray(picture, int)
    return picture[..., 0] > 2 * picture[..., 1:].max(axis=-1) + 30


def dot(position, color="red", size=5):
    return Points(positions=np.array([position], np.float32), color=color, size=size)


def pixel_in_eye(point, eye, turn, tangents, size):
    """Where an eye, turned by a scipy Rotation, sees a point: (column, row) from the top left."""
    x, y, z = turn.inv().apply(np.subtract(point, eye))
    left, right, bottom, top = tangents
    return np.array([(x / -z - left) / (right - left), (top - y / -z) / (top - bottom)]) * size
