"""`track.surface` follows sand and things, and leaves hands out."""

import math

import numpy as np
import pytest

from sensepipe import Heights, vec
from support.surfaces import UP, Box, Camera, Capsule, Table, hand

SMALL = (240, 180)
MIDDLE = vec(0, 0, 0)


def dunes(x, z):
    return 0.02 * np.sin(15 * x) * np.cos(12 * z) + 0.05 * x


def mound(height):
    return lambda x, z: height * np.exp(-(x**2 + z**2) / 0.07**2)


def worst_error(heights, truth, within=0.12):
    x, y, z = np.moveaxis(heights.points(), -1, 0)
    return np.abs(y - truth(x, z))[np.hypot(x, z) < within].max()


@pytest.mark.parametrize("slant", [0, 0.5])
def test_heights_are_a_steady_grid_in_the_room_with_holes_filled(slant):
    camera = Camera(slant=slant, yaw=0.7, size=SMALL, flaws=["steps", "dropouts"])
    camera.shape_ground(dunes)
    camera.ground[80:92, 100:112] = 0
    with Table(camera, level=-0.1, cell=0.005) as table:
        table.show(frames=40)
        before = table.heights
        table.show(frames=20)
    assert worst_error(table.heights, dunes) < 0.003
    assert table.heights.at(MIDDLE) == pytest.approx(0.1, abs=0.002)
    assert table.heights.across == pytest.approx([0.005, 0, 0], abs=1e-4)
    assert table.heights.down == pytest.approx([0, 0, 0.005], abs=1e-4)
    assert np.isfinite(before.heights).all()
    assert np.mean(table.heights.heights == before.heights) > 0.9


@pytest.mark.parametrize("height", [0.06, 0.008, -0.06])
def test_sand_is_followed_as_it_is_heaped_and_dug(height):
    with Table(Camera(size=SMALL)) as table:
        table.show(frames=12)
        table.camera.shape_ground(mound(height))
        assert not any(table.show(frames=20))
        assert table.heights.at(MIDDLE) == pytest.approx(height, abs=0.003)
        assert worst_error(table.heights, mound(height)) < 0.005
        assert table.blobs == () and table.said == []


def test_a_heap_is_followed_beside_the_finger_that_rests_on_it():
    with Table(Camera(size=SMALL)) as table:
        table.show(frames=12)
        table.camera.shape_ground(mound(0.06))
        table.show(hand(0.06 * UP)[0], 20)
    beside = vec(0, 0, -0.06)
    assert table.heights.at(beside) == pytest.approx(mound(0.06)(0, -0.06), abs=0.003)
    assert table.heights.heights.max() < 0.06


@pytest.mark.parametrize("up", [0, 0.2])
def test_a_hand_held_still_stays_out_of_the_heights_and_is_a_blob(up):
    with Table(Camera(size=(320, 240), flaws=["shadows"])) as table:
        table.show(frames=12)
        table.show(hand(vec(-0.08, 0, 0), math.pi / 2, 0.2, up=up, fingers=4)[0], 50, seconds=0.4)
    assert np.abs(table.heights.heights).max() < 0.003
    (blob,) = table.blobs
    assert not blob.settled and blob.height == pytest.approx(up + 0.06, abs=0.03)
    assert blob.hand == pytest.approx([0, up + 0.045, -0.03], abs=0.03)


def test_a_thing_is_a_blob_from_when_it_is_put_down_until_it_is_taken():
    corners = {
        "lower_left": [-0.2, 0, 0.2],
        "lower_right": [0.2, 0, 0.2],
        "upper_left": [-0.2, 0, -0.2],
    }
    with Table(Camera(size=SMALL), **corners) as table:
        table.show(frames=12)
        box = Box(vec(0.04, 0, 0), (0.06, 0.05, 0.12))
        table.show([box], 10, seconds=0.1)
        (new,) = table.blobs
        assert not new.settled and abs(table.heights.at(box.middle)) < 0.002
        table.show([box], 20, seconds=0.1)
        (left,) = table.blobs
        assert left.settled and left.id == new.id and left.hand is None
        assert table.heights.at(box.middle) == pytest.approx(0.05, abs=0.002)
        assert not any(table.show(frames=20))
        assert table.blobs == () and np.abs(table.heights.heights).max() < 0.005
    assert left.position == pytest.approx([0.04, 0.05, 0], abs=0.005)
    assert left.height == pytest.approx(0.05, abs=0.003)
    assert left.area == pytest.approx(0.06 * 0.12, rel=0.15)
    assert left.uv == pytest.approx((0.6, 0.5), abs=0.01)
    assert left.uv_angle == pytest.approx(math.pi / 2, abs=0.05)
    assert left.uv_size[0] / left.uv_size[1] == pytest.approx(2, rel=0.15)


def test_people_who_cross_a_floor_keep_their_ids():
    camera = Camera(distance=4, size=SMALL, noise=0.02, focal_length=210)
    with Table(camera) as table:
        table.show(frames=15)
        ids = set()
        for x in np.arange(-0.6, 0.6, 0.05):
            places = [vec(x, 0, 0.4), vec(-x, 0, -0.4)]
            table.show([Capsule(at + 0.2 * UP, at + 1.5 * UP, 0.2) for at in places])
            ids |= {(blob.id, blob.position[2] > 0) for blob in table.blobs}
    assert len(ids) == 2 and table.said == []
    for blob, place in zip(sorted(table.blobs, key=lambda b: -b.position[2]), places, strict=True):
        assert blob.position[::2] == pytest.approx(place[::2], abs=0.12)
        assert blob.height == pytest.approx(blob.position[1], abs=0.05)


def test_a_level_that_cannot_apply_to_a_wall_is_said():
    with Table(Camera(size=SMALL), level=0.5) as table:
        table.pose = table.pose.replace(orientation=np.array([0.0, 0, 0, 1]))
        table.show(frames=12)
    assert "level is not used" in table.said[0]
    assert table.heights.normal == pytest.approx([0, 0, -1], abs=0.01)


def test_heights_are_interpolated_and_held_beyond_the_grid():
    grid = np.array([[0, 1], [2, 3]], np.float32)
    heights = Heights(heights=grid, origin=vec(1, 5, 1), across=vec(2, 0, 0), down=vec(0, 0, 1))
    assert heights.at(np.array([[2, 0, 1.5], [3, 9, 1], [-7, 0, 9]])) == pytest.approx([1.5, 1, 2])
    assert heights.points()[1, 1] == pytest.approx([3, 8, 2])
