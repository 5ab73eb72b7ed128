"""`track.viewer`, and the gestures read from it."""

import numpy as np
import pytest

from sensepipe import Bodies, Body, Pose, vec
from sensepipe.testing import Rig
from support.scoring import jitter_ratio, prediction_errors


def test_the_eye_rests_follows_and_is_held_when_the_head_is_lost():
    with Rig("track.viewer", rest=[0, 0.2, 1]) as rig:
        for tick in range(30):
            rig.send(
                "bodies", Bodies(time=tick / 30, bodies=(Body(id=1, head=vec(tick / 60, 0, 2)),))
            )
        rig.send("bodies", Bodies(time=1))
        rig.send("bodies", Bodies(time=1.1, bodies=(Body(id=1, head=vec(np.nan, 0, 0)),)))
        rest, *_, moving, lost, still_lost = rig.sent("pose")
    assert not rest.tracked and list(rest.position) == [0, 0.2, 1]
    assert moving.tracked and moving.time == 29 / 30
    assert moving.position == pytest.approx([29 / 60, 0, 2], abs=0.002)
    assert moving.velocity == pytest.approx([0.5, 0, 0], abs=0.02)
    for pose in (lost, still_lost):
        assert not pose.tracked and (pose.predicted(9).position == moving.position).all()


def test_prediction_at_least_halves_the_error_on_real_heads(data):
    rng = np.random.default_rng(1)
    clips = sorted((data / "skeletons/mocap").glob("*.csv"))
    assert len(clips) == 6
    for clip in clips:
        predicted, held = prediction_errors(clip, rng)
        assert predicted.mean() <= 0.5 * held.mean(), clip.name


def test_a_still_head_has_at_most_half_the_jitter():
    assert jitter_ratio(np.random.default_rng(1)) <= 0.5


def test_the_viewer_is_kept_while_others_pass_and_the_eye_glides_to_the_next():
    first, second = vec(0.5, 0, 2), vec(-0.5, 0, 1.5)
    with Rig("track.viewer") as rig:
        for tick in range(180):
            heads = {3: vec(1 - tick / 30, 0, 1)} if 10 < tick < 60 else {}  # passes through rest
            heads |= {2: second} if tick > 5 else {}
            heads |= {7: first} if tick < 90 and not 30 < tick < 45 else {}  # hidden for a while
            bodies = tuple(Body(id=key, head=head) for key, head in heads.items())
            rig.send("bodies", Bodies(time=tick / 30, bodies=bodies))
        poses = rig.sent("pose")[1:]
    eyes = np.array([pose.position for pose in poses])
    assert np.allclose(eyes[:118], first) and np.allclose(eyes[140:], second)
    assert np.linalg.norm(np.diff(eyes, axis=0), axis=1).max() < 0.1
    assert [poses[tick].tracked for tick in (20, 40, 50, 100, 125)] == [
        True,
        False,
        True,
        False,
        True,
    ]
    assert poses[128].velocity == pytest.approx((eyes[129] - eyes[127]) * 15, rel=0.05)


def test_a_viewer_who_is_given_a_new_id_is_followed_at_once():
    with Rig("track.viewer") as rig:
        for tick in range(6):
            rig.send(
                "bodies", Bodies(time=tick / 30, bodies=(Body(id=tick // 3, head=vec(0, 0, 2)),))
            )
        assert all(pose.tracked for pose in rig.sent("pose")[1:])


def gestures_for(path, **settings):
    with Rig("track.gestures", **settings) as rig:
        for tick, place in enumerate(path):
            seen = place is not None
            rig.send(
                "pose", Pose(time=tick / 30, position=place if seen else vec(0, 0, 0), tracked=seen)
            )
        return [(gesture.name, gesture.began) for gesture in rig.sent("gestures")]


def there_and_back(way):
    shares = np.concatenate([np.zeros(30), np.sin(np.linspace(0, np.pi, 30)), np.zeros(30)])
    return (
        vec(0, 0.1, 0.6)
        + np.outer(shares, way)
        + np.random.default_rng(0).normal(0, 0.005, (90, 3))
    )


@pytest.mark.parametrize(
    "way, yaw, name",
    [
        ((0, 0, -0.2), 0, "lean_in"),
        ((0, 0, 0.2), 0, "lean_back"),
        ((-0.2, 0, 0), 0, "dodge_left"),
        ((0.2, 0, 0), 0, "dodge_right"),
        ((0, -0.2, 0), 0, "duck"),
        ((-0.2, 0, 0), 90, "lean_in"),
    ],
)
def test_each_move_begins_and_ends_once(way, yaw, name):
    assert gestures_for(there_and_back(way), yaw_deg=yaw) == [(name, True), (name, False)]


def test_fidgets_and_slow_drifts_are_no_gestures_and_losing_the_head_ends_one():
    assert gestures_for(there_and_back((0.06, 0, 0))) == []
    assert gestures_for(np.linspace((0, 0, 1), (0.4, 0, 1), 1800)) == []
    lost = [*there_and_back((0.2, 0, 0))[:45], *[None] * 30, vec(1, 1, 1)]
    assert gestures_for(lost) == [("dodge_right", True), ("dodge_right", False)]
