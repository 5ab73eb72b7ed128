"""`track.jumps` and `track.player`."""

import numpy as np
import pytest
from scipy.signal import find_peaks

from sensepipe import Bodies, Body, Key, vec
from sensepipe.testing import Rig

PARTS = ("head", "left_hand", "right_hand", "hip")


def jumps_in(messages):
    with Rig("track.jumps") as rig:
        for message in messages:
            rig.send("bodies", message)
        return rig.sent("jumps")


def bodies_of(rows, id=1, parts=PARTS):
    places = [dict(zip(PARTS, row[1:13].reshape(4, 3), strict=True)) for row in rows]
    return [
        Bodies(time=row[0], bodies=(Body(id=id, **{part: own[part] for part in parts}),))
        for row, own in zip(rows, places, strict=True)
    ]


def read(clip):
    return np.loadtxt(clip, delimiter=",", skiprows=1)


def test_each_real_jump_is_one_event_before_its_top_and_nothing_else_is(data):
    clips, wrong, leads = sorted(data.glob("skeletons/*/*.csv")), [], []
    for clip in clips:
        times, hips = (rows := read(clip))[:, 0], rows[:, 11]
        jumps = jumps_in(bodies_of(rows))
        wrong += [clip.stem] * (bool(jumps) != ("jump" in clip.stem))
        if "jump" in clip.stem:
            apart = round(0.3 / np.median(np.diff(times)))
            tops = times[find_peaks(hips, np.median(hips[:10]) + 0.05, distance=apart)[0]]
            follows = [np.searchsorted(tops, jump.time) for jump in jumps]
            assert follows == list(range(len(tops))), clip.stem
            leads += [top - jump.time for top, jump in zip(tops, jumps, strict=True)]
    print(f"{len(clips) - len(wrong)} of {len(clips)} clips are right; wrong: {wrong}")
    print(f"{len(leads)} jumps; ms before the top: {np.percentile(leads, [0, 50]).round(3) * 1000}")
    assert len(wrong) <= 0.02 * len(clips)
    assert 0 < min(leads) <= max(leads) < 0.4


@pytest.mark.parametrize("parts", [("head",), ("hip",), ("head", "hip")])
def test_it_makes_do_with_the_parts_that_are_seen(data, parts):
    rows = read(data / "skeletons/mocap/ten-jumps.csv")[::4]
    assert len(jumps_in(bodies_of(rows, parts=parts))) == 10


def exaggerated(rows, size=1.0, duration=1.0):
    return rows[0] + (rows - rows[0]) * [duration, *[size] * (rows.shape[1] - 1)]


@pytest.mark.parametrize(
    "move, change", [("touch-your-toes", {"duration": 2}), ("run-in-place", {"size": 1.4})]
)
def test_a_longer_stoop_or_a_livelier_run_is_still_no_jump(data, move, change):
    clips = sorted(data.glob(f"skeletons/kinect/*{move}*.csv"))
    wrong = [clip.stem for clip in clips if jumps_in(bodies_of(exaggerated(read(clip), **change)))]
    assert clips and not wrong


def bouncing(ankles):
    """Someone with still arms, who stands and then bounces twice a second, up to 0.12 m."""
    for time in np.arange(0, 3, 1 / 30):
        phase = 2 * max(time - 1, 0)
        wave = -np.sin(2 * np.pi * phase)
        rise = wave * (0.12 if wave > 0 else 0.06)
        parts = {
            "head": (0, 1.6),
            "hip": (0, 1),
            "left_hand": (-0.3, 0.8),
            "right_hand": (0.3, 0.8),
        }
        joints = {name: vec(x, y + rise, 2) for name, (x, y) in parts.items()}
        for side, height in zip(("left", "right"), ankles(phase, max(rise, 0)), strict=False):
            joints[f"{side}_ankle"] = vec(0, 0.08 + height, 2)
        yield Bodies(time=time, bodies=(Body(id=1, joints=joints),))


def lifting_each_in_turn(phase, flight):
    swing = 0.3 * np.sin(np.pi * phase)
    return flight + max(swing, 0), flight + max(-swing, 0)


@pytest.mark.parametrize(
    "ankles, jumps",
    [
        pytest.param(lambda _, flight: (flight, flight), 4, id="both feet leave the floor"),
        pytest.param(lambda _, flight: (flight, flight + 0.25), 4, id="hopping on one leg"),
        pytest.param(lambda *_: (), 4, id="no feet are seen"),
        pytest.param(lambda *_: (0, 0), 0, id="the feet stay down"),
        pytest.param(lambda _, flight: (0, 2 * flight), 0, id="one foot stays down"),
        pytest.param(lifting_each_in_turn, 0, id="running"),
    ],
)
def test_the_feet_decide_what_the_trunk_cannot(ankles, jumps):
    assert len(jumps_in(bouncing(ankles))) == jumps


def test_a_jump_is_its_own_persons(data):
    jumper, squatter = (
        read(data / f"skeletons/mocap/{n}.csv")[:480] for n in ("one-jump", "squats")
    )
    pairs = zip(bodies_of(squatter, 4), bodies_of(jumper, 7), strict=True)
    (jump,) = jumps_in([one.replace(bodies=one.bodies + two.bodies) for one, two in pairs])
    assert jump.id == 7
    assert jump.strength == pytest.approx(jumper[:, 11].max() - jumper[0, 11], abs=0.13)


def test_a_slip_of_the_tracker_is_no_jump():
    rows = np.tile([0, 0, 1.6, 2, -0.3, 0.8, 2, 0.3, 0.8, 2, 0, 0.9, 2], (120, 1))
    rows[:, 0] = np.arange(120) / 30
    rows[30:40, 11] += 0.3
    rows[60:70, [2, 11]] += 0.3
    rows[90, 1:] = np.nan
    assert jumps_in(bodies_of(rows)) == []


@pytest.mark.parametrize(
    "clip", ["jog-1", "jog-3", "squat-1", "squat-2", "stand-up-1", "stand-up-4"]
)
def test_real_depth_of_other_moves_gives_none(data, clip):
    with (
        Rig("files.depth", folder=str(data / "depth/utd" / clip)) as camera,
        Rig("track.bodies") as tracker,
    ):
        camera.run()
        for frame in camera.sent("frame"):
            tracker.send("frame", frame)
        assert jumps_in(tracker.sent("bodies")) == []


def test_the_simulated_person_jumps_on_a_key():
    seen = []
    with (
        Rig("sim.camera", position=[0, 1.1, 0], head=[0, 1.64, 2.8]) as camera,
        Rig("track.bodies") as tracker,
    ):
        for frame in range(165):
            if key := {30: "space", 70: "up", 115: "space", 125: "space"}.get(frame):
                camera.send("keys", Key(name=key))
            camera.run(1 / 30)
            for picture in camera.sent("frame"):
                tracker.send("frame", picture)
            seen += tracker.sent("bodies")
    jumps = jumps_in(seen)
    assert [jump.strength > 0.3 for jump in jumps] == [False, True, False, False]
    assert 1.1 < jumps[0].time < 1.35


def test_the_player_stays_the_player():
    def see(time, **places):
        bodies = tuple(Body(id=int(id[1:]), hip=vec(x, 1, z)) for id, (x, z) in places.items())
        rig.send("bodies", Bodies(time=time, bodies=bodies))
        player = rig.sent("player")[-1]
        return player.body and player.body.id, pytest.approx(player.place, abs=0.01)

    with Rig("track.player") as rig:
        assert see(0, p1=(-1, 2.5), p2=(0.4, 2.7)) == (2, (0.4, 0.2))
        assert see(1, p1=(0, 2.5), p2=(0.8, 2.5)) == (2, (0.8, 0))
        assert see(2, p1=(0.7, 2.5)) == (None, (0.8, 0))
        assert see(2.5, p1=(0, 2.5), p3=(0.9, 2.5)) == (3, (0.9, 0))  # the tracker's new id for 2
        assert see(5, p1=(0, 2.5)) == (1, (0, 0))


@pytest.mark.parametrize("clip", ["kinect/p734-run-in-place", "mocap/run"])
def test_running_with_unseen_hands_is_no_jump(data, clip):
    assert jumps_in(bodies_of(read(data / f"skeletons/{clip}.csv"), parts=("head", "hip"))) == []
