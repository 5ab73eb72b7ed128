"""`scene.drag`, against lines from the eye to the table."""

import numpy as np
import pytest

from sensepipe import Group, Model, Pose, Scene, SurfaceTouch, SurfaceTouches, vec
from sensepipe.geometry import rotation_matrix
from sensepipe.testing import Rig

TOP = {"lower_left": [-0.5, 0, 0.4], "lower_right": [0.5, 0, 0.4], "upper_left": [-0.5, 0, -0.4]}
EYE = vec(0.1, 0.5, 0.6)
THINGS = {
    "card": Model(mesh="box", size=(0.1, 0.001, 0.1), position=vec(0, 0.15, 0.2)),
    "raft": Group(position=vec(0.3, 0, 0.2)),
    "deck": Model(mesh="box", size=(0.2, 0.001, 0.1), parent="raft"),
}


def picture(point, eye=EYE):
    return eye + (point - eye) * eye[1] / (eye[1] - point[1])


class Table(Rig):
    def __init__(self, things=THINGS, **settings):
        super().__init__("scene.drag", **TOP | settings)
        self.things = things

    def __enter__(self):
        super().__enter__()
        self.send("eye", Pose(position=EYE))
        self.send("scene", Scene(objects=self.things))
        return self

    def touch(self, *places):
        """The touches' ids are their places in the list, in which None is a finger that is up."""
        touches = [SurfaceTouch(id=i, position=p) for i, p in enumerate(places) if p is not None]
        self.send("touches", SurfaceTouches(touches=tuple(touches)))
        self.things = [Scene(objects=self.things), *self.sent("scene")][-1].objects

    def drag(self, start, end):
        for places in ([start], [end], []):
            self.touch(*places)


@pytest.mark.wine
def test_a_finger_takes_a_raised_thing_by_its_picture_which_stays_under_it():
    card, shift = THINGS["card"].position, vec(-0.2, 0, 0.1)
    with Table() as table:
        table.drag(card * (1, 0, 1), shift)  # right under it, where it is not seen
        assert table.things["card"].position == pytest.approx(card)
        table.drag(picture(card), picture(card) + shift)
    assert picture(table.things["card"].position) == pytest.approx(picture(card) + shift, abs=1e-3)
    assert table.things["card"].position[1] == pytest.approx(0.15)


def test_a_held_thing_stays_put_as_the_head_moves():
    finger = picture(THINGS["card"].position)
    with Table() as table:
        table.touch(finger)
        table.send("eye", Pose(position=vec(-0.4, 0.4, 0.5)))
        table.touch(finger + vec(1e-6, 0, 0))
    assert table.things["card"].position == pytest.approx(THINGS["card"].position, abs=1e-5)


def test_the_nearer_of_two_is_taken_unless_it_is_not_movable():
    finger = picture(THINGS["card"].position)
    things = THINGS | {"raft": Group(position=finger)}
    for movable, moved in [(None, "card"), (["raft", "rfat", "deck"], "raft")]:
        with Table(things, **({"movable": movable} if movable else {})) as table:
            table.drag(finger, finger + vec(0.1, 0, 0))
        assert [n for n in things if any(table.things[n].position != things[n].position)] == [moved]
    assert "no such thing" in table.said[0] and 'its parent is "raft"' in table.said[1]


def test_two_fingers_turn_one_thing_while_a_third_moves_another():
    card = picture(THINGS["card"].position)
    with Table() as table:
        table.touch(vec(0.25, 0, 0.2), vec(0.35, 0, 0.2), card)
        table.touch(vec(0.2, 0, 0.15), vec(0.2, 0, 0.05), card - vec(0.1, 0, 0))
        assert len(table.things["finger rings"].positions) == 3
        table.touch(None, vec(0.2, 0, 0.05), None)
        table.touch(None, vec(0.2, 0, 0), None)
    raft = table.things["raft"]
    assert raft.position == pytest.approx([0.2, 0, 0.05], abs=1e-3)
    assert rotation_matrix(raft.orientation) @ [1, 0, 0] == pytest.approx([0, 0, -1], abs=1e-6)
    assert picture(table.things["card"].position) == pytest.approx(card - vec(0.1, 0, 0), abs=1e-3)


@pytest.mark.parametrize("way", [(3, 0, 0), (-3, 0, 3), (0, 0, -3), (-3, 0, -3)])
def test_a_thing_cannot_be_lost_off_the_table(way):
    with Table() as table:
        for _ in range(2):
            finger = picture(table.things["card"].position)
            table.drag(finger, finger + way)
        place = table.things["card"].position
        assert (abs(place) <= (0.451, 1, 0.351)).all()
        assert (abs(picture(place)) <= (0.501, 1, 0.401)).all()
        table.drag(picture(place), vec(0, 0, 0))
    assert picture(table.things["card"].position) == pytest.approx([0, 0, 0], abs=1e-3)


def test_a_users_own_model_slides_on_a_wall_with_no_eye(tmp_path):
    (tmp_path / "sail.obj").write_text("v 0 1.2 0\nv 0.3 1.2 0\nv 0 1.5 0\nf 1 2 3\n", "utf-8")
    wall = {"lower_left": [-1, 1, 0], "lower_right": [1, 1, 0], "upper_left": [-1, 2, 0]}
    with Table({"sail": Model(mesh=str(tmp_path / "sail.obj"))}, **wall) as table:
        table.send("eye", Pose(position=vec(np.nan, 0, 0)))
        table.drag(vec(0.25, 1.45, 0), vec(0.5, 1.5, 0))  # in its box, but not on it
        table.drag(vec(0.1, 1.3, 0), vec(-0.4, 1.6, 0))
    assert table.things["sail"].position == pytest.approx([-0.5, 0.3, 0])
