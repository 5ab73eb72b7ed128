"""`filter.impair`."""

import numpy as np
import pytest

from sensepipe import Bodies, Body, DeviceError, Key, Pose, pack, unpack, vec
from sensepipe.testing import Rig


def through(message=None, count=2000, **settings):
    message = message or Pose(position=vec(1, 2, 3))
    with Rig("filter.impair", **settings) as rig:
        for _ in range(count):
            rig.send("stream", pack(message.replace(time=rig.now)))
            rig.run(0.01)
        rig.run(1)
        return rig.sent("impaired")


def test_a_delay_keeps_the_time_of_measurement_unless_it_is_hidden():
    ages = [
        [raw.sent - raw.time for raw in through(count=5, delay=0.04, hidden=h)]
        for h in (False, True)
    ]
    assert ages == [pytest.approx([0.04] * 5), pytest.approx([0] * 5)]


@pytest.mark.parametrize(
    ("message", "settings", "notices"),
    [
        (Pose(position=vec(0, 0, 0)), {}, 1),
        (Pose(position=vec(0, 0, 0)), {"hidden": False}, 0),
        (Key(name="a"), {}, 0),
    ],
)
def test_it_says_once_that_prediction_will_undo_a_poses_delay(message, settings, notices):
    with Rig("filter.impair", delay=0.04, **settings) as rig:
        for _ in range(2):
            rig.send("stream", pack(message.replace(time=rig.now)))
    assert sum("hidden = true" in text for text in rig.said) == notices


def test_jitter_is_within_its_bounds_and_keeps_the_order():
    raws = through(delay=0.01, jitter=0.03)
    ages = np.array([raw.sent - raw.time for raw in raws])
    assert 0.01 <= ages.min() < 0.015 < 0.039 < ages.max() <= 0.04
    assert (np.diff([raw.time for raw in raws]) > 0).all()


def test_noise_is_on_every_position_or_on_the_fields_that_are_named():
    person = Bodies(bodies=(Body(id=7, head=vec(0, 1, 0)),))
    bodies = [unpack(raw, Bodies).bodies[0] for raw in through(person, noise=0.01)]
    assert np.std([body.head for body in bodies], axis=0) == pytest.approx([0.01] * 3, rel=0.1)
    assert {(body.id, body.hip) for body in bodies} == {(7, None)}
    poses = [unpack(raw, Pose) for raw in through(noise={"velocity": 2})]
    assert np.std([[p.position[0], p.velocity[0]] for p in poses], 0) == pytest.approx([0, 2], 0.1)
    for message, noise in [(Key(name="a"), 0.1), (None, {"postion": 1})]:
        with pytest.raises(DeviceError, match="field"):
            through(message, noise=noise)


def test_drop_outs_are_as_common_and_as_long_as_asked_and_repeat():
    assert len(through(loss=0.3)) == pytest.approx(1400, abs=80)
    first, second = ([raw.time for raw in through(outages=0.5, outage=0.3)] for _ in range(2))
    pauses = np.diff(first)[np.diff(first) > 0.015]
    assert first == second
    assert 3 < len(pauses) < 20
    assert np.median(pauses) == pytest.approx(0.31, abs=0.011)
