"""`track.surface` finds fingers that are down, and nothing else."""

import math
from collections import Counter

import numpy as np
import pytest

from sensepipe import BadMessage, BadPipeline, Pose, vec
from sensepipe.geometry import compose, rotation
from support.surfaces import UP, Box, Camera, Capsule, Strip, Table, finger, hand
from support.touch_trials import empty_rooms, score_empty, score_fingers

SMALL = (240, 180)
SPOT = vec(0.03, 0, -0.02)
CORNERS = {
    "lower_left": [-0.1, 0, 0.1],
    "lower_right": [0.1, 0, 0.1],
    "upper_left": [-0.1, 0, -0.1],
}


@pytest.fixture
def table():
    with Table(Camera(size=SMALL, flaws=["shadows"])) as table:
        table.show(frames=12)
        yield table


def miss(touches, spot):
    (touch,) = touches
    return np.linalg.norm(touch.position - spot)


@pytest.mark.wine
def test_a_finger_touches_while_it_is_down_and_has_a_new_id_each_time(table):
    heights = [0.025] * 4 + [0] * 5 + [0.025] * 3 + [0] * 3
    seen = [table.show(hand(SPOT, up=up)[0])[0] for up in heights]
    assert [[touch.id for touch in touches] for touches in seen] == (
        [[]] * 5 + [[seen[5][0].id]] * 4 + [[]] * 4 + [[seen[-1][0].id]] * 2
    )
    assert seen[5][0].id != seen[-1][0].id
    assert miss(seen[8], SPOT) < 0.005


@pytest.mark.parametrize("side", [-1, 1])
def test_a_level_finger_under_a_raised_palm_touches_with_its_free_end(table, side):
    spot, back = vec(0.1, 0, 0), vec(side, 0, 0)
    shapes = [
        Capsule(spot + 0.008 * UP, spot + 0.008 * UP + 0.1 * back, 0.008),
        Strip(spot + 0.05 * UP + 0.06 * back, spot + 0.05 * UP + back, 0.04),
    ]
    assert miss(table.show(shapes, 3)[-1], spot) < 0.008


@pytest.mark.parametrize("is_mirrored", [False, True])
def test_mirrored_corners_are_reported(is_mirrored):
    corners = {key: [x, y, -z if is_mirrored else z] for key, (x, y, z) in CORNERS.items()}
    with Table(Camera(size=(80, 60)), **corners) as table:
        table.show()
        assert any("upside down" in line for line in table.said) == is_mirrored


def test_random_fingers_are_found_and_none_that_hovers():
    counts, _ = score_fingers(range(100, 106), trials=6, size=(320, 240))
    total = sum(counts.values(), Counter())
    assert total["found"] >= 0.95 * total["fingers"] > 30
    assert total["hovering"] == total["extra"] == 0


def test_two_fingers_that_swipe_past_each_other_keep_their_ids(table):
    ids = set()
    for x in np.arange(-0.12, 0.12, 0.02):
        shapes = hand(vec(x, 0, 0.02), heading=0)[0] + hand(vec(-x, 0, -0.02), math.pi)[0]
        touches = table.show(shapes)[0]
        ids |= {(touch.id, touch.position[2] > 0) for touch in touches}
    assert len(ids) == 2
    near = max(touches, key=lambda touch: touch.position[2])
    assert near.velocity == pytest.approx([0.6, 0, 0], abs=0.08)
    assert near.position == pytest.approx([x, 0, 0.02], abs=0.008)


def test_a_finger_held_for_twenty_seconds_is_one_steady_touch(table):
    seen = table.show(hand(SPOT)[0], frames=100, seconds=0.2)[2:]
    assert len({touch.id for (touch,) in seen}) == 1
    assert np.std([touch.position for (touch,) in seen], axis=0).max() < 0.001


def test_a_wall_is_touched_though_the_camera_has_no_pose():
    camera = Camera(slant=0.5, size=SMALL)
    with Table(camera) as table:
        table.pose = Pose(position=vec(0, 0, 0))
        table.show(frames=12)
        touches = table.show(hand(SPOT, heading=2)[0], 3)[-1]
    assert miss(touches, camera.pose.from_room(SPOT)) < 0.008
    assert np.abs(table.heights.heights).max() < 0.003


def test_corners_give_a_touch_its_place_and_leave_out_the_rest():
    with Table(Camera(size=SMALL, yaw=1), **CORNERS) as table:
        table.show(frames=12)
        (touch,) = table.show([finger(vec(0.05, 0, -0.06)), finger(vec(-0.125, 0, 0))], 3)[-1]
    assert touch.uv == pytest.approx((0.75, 0.2), abs=0.03)


@pytest.mark.parametrize("size", [(0.2, 0.02, 0.14), (0.07, 0.009, 0.14), (0.04, 0.012, 0.06)])
def test_flat_things_are_not_fingers(table, size):
    assert not any(table.show([Box(SPOT, size)], 10))


def test_a_pen_stops_touching_when_the_hand_lets_go_of_it(table):
    pen = Capsule(SPOT + 0.006 * UP, SPOT + vec(0.1, 0.006, 0), 0.006)
    table.show([pen, *hand(SPOT + vec(0.09, 0.012, 0))[0]], 5)
    assert not any(table.show([pen], 30)[3:])


def test_a_finger_touches_the_top_of_a_thing_that_was_left(table):
    book = Box(SPOT, (0.15, 0.03, 0.12))
    table.show([book], 36, seconds=0.1)
    top = SPOT + 0.03 * UP
    assert miss(table.show([book, *hand(top)[0]], 3)[-1], top) < 0.008


def test_a_hand_that_is_there_at_the_start_leaves_no_trace():
    with Table(Camera(size=SMALL)) as table:
        drifting = [table.show(hand(SPOT + vec(n / 500, 0, 0), up=0.025)[0]) for n in range(20)]
        assert not any(touches for (touches,) in drifting) and not any(table.show(frames=24))
        assert np.abs(table.heights.heights).max() < 0.005
        assert table.blobs == () and table.said == []
        spot = SPOT + vec(0.02, 0, 0)
        assert miss(table.show(hand(spot)[0], 3)[-1], spot) < 0.008


def test_a_noisy_patch_is_learnt_and_the_rest_stays_sensitive():
    camera = Camera(size=SMALL)
    camera.noise = np.where(np.arange(SMALL[0]) < 70, 0.012, 0.001).astype(np.float32)
    with Table(camera) as table:
        for _ in range(60):
            assert table.show() == [()] and table.blobs == ()
        assert miss(table.show([finger(-SPOT, width=0.012)], 3)[-1], -SPOT) < 0.008


@pytest.mark.parametrize("degrees, frames", [(0.8, 50), (2, 20), (12, 20)])
def test_a_bump_is_said_gives_no_touches_and_is_made_good(degrees, frames):
    camera, clutter = Camera(size=(320, 240), slant=0.4), [Box(vec(-0.12, 0, 0), (0.1, 0.015, 0.1))]
    with Table(camera) as table:
        table.show(clutter, 12)
        camera.turn_to(compose(rotation(vec(math.radians(degrees), 0, 0)), camera.pose.orientation))
        assert not any(table.show(clutter, frames))
        (said,) = table.said
        assert "the camera has moved" in said
        assert miss(table.show(clutter + hand(SPOT)[0], 3)[-1], SPOT) < 0.008
        assert abs(table.heights.at(SPOT)) < 0.002


@pytest.mark.parametrize("cover", [0, 0.4])
def test_a_covered_camera_is_said_and_goes_on_when_uncovered(table, cover):
    assert table.show(hand(SPOT)[0], 3)[-1]
    covered = table.camera.frame(np.full(SMALL[::-1], cover, np.float32))
    assert not any(table.give(covered, 0.1) for _ in range(20))
    assert miss(table.show(hand(SPOT)[0], 3)[-1], SPOT) < 0.008
    assert ["covered" in table.said[0], "again" in table.said[1], len(table.said)] == [1, 1, 2]


def test_a_camera_that_starts_under_a_cover_learns_the_surface_later():
    with Table(Camera(size=SMALL)) as table:
        for cover in [0] * 3 + [0.4] * 12:
            table.give(table.camera.frame(np.full(SMALL[::-1], cover, np.float32)))
        assert not any(table.show(frames=20))
        assert miss(table.show(hand(SPOT)[0], 3)[-1], SPOT) < 0.008


def test_touches_end_when_frames_stop(table):
    assert table.show(hand(SPOT)[0], 20)[-1]
    table.run(1)
    assert [message.touches for message in table.sent("touches")] == [()]


def test_a_camera_may_come_back_with_another_size(table):
    table.camera = Camera(size=(200, 150))
    table.show(frames=12)
    assert miss(table.show(hand(SPOT)[0], 3)[-1], SPOT) < 0.008


def test_real_empty_rooms_are_never_touched(data):
    scores = {name: score_empty(frames, 20)[0] for name, frames in empty_rooms(data)}
    assert len(scores) >= 8 and not any(scores.values())


def test_bad_settings_and_frames_are_refused(table):
    with pytest.raises(BadPipeline, match="all three corners"):
        Table(lower_left=[0, 0, 0])
    with pytest.raises(BadPipeline, match="one line"):
        Table(**CORNERS | {"upper_left": [0.3, 0, 0.1]})
    with pytest.raises(BadPipeline, match="metres"):
        Table(touch_height=20)
    with pytest.raises(BadMessage, match="scale"):
        table.give(table.camera.frame(table.camera.see()).replace(scale=0.0))


def test_corners_that_the_camera_cannot_see_are_said():
    far = {name: [x + 5, y, z] for name, (x, y, z) in CORNERS.items()}
    with Table(Camera(size=SMALL), **far) as table:
        table.show(frames=12)
    assert "between the corners" in table.said[0]
