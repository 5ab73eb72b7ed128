"""Effects that start and end in the tick, at a time or at a boundary."""

import numpy as np
import pytest

from sensepipe import vec
from sensepipe.geometry import ZERO
from sensepipe_plugins.haptics import Field, Forces, Plane, Push, Sphere, curl_matrix
from support.reaching import feel_effects, reach_to

OUT_AND_BACK = [(0, 0, 0, 0, 1), (0.4, 0, 0, 0, 1), (0.6, 0.02, 0, 0, 1), (0.8, 0, 0, 0, 1)]
OUT_AND_BACK += [(1, 0.02, 0, 0, 1)]
"""From tick 400, it goes 1 mm in each ten ticks."""


def wall_at(x, facing=1):
    return Plane(position=vec(x, 5, 0), normal=vec(3 * facing, 0, 0))


def nudge(**keys):
    """So slight that it comes and goes in one tick."""
    return Push(force=vec(0, 0.02, 0), fade=0, **keys)


def spans(touch):
    """The ticks at which the force comes or goes."""
    return (np.flatnonzero(np.diff(touch.newtons > 0)) + 1).tolist()


@pytest.mark.parametrize(
    ("keys", "ticks"),
    [
        ({"starts_at": 0.457, "ends_at": 0.533}, [457, 533]),
        ({"starts_at": 0.457, "lasts": 0.02}, [457, 477]),
        ({"starts_on": wall_at(0.00505)}, [451]),
        ({"starts_on": wall_at(0.00505), "lasts": 0.05}, [451, 501]),
        ({"starts_on": wall_at(0.00505), "ends_on": wall_at(0.01505)}, [451, 551]),
        ({"starts_on": wall_at(0.01505), "ends_on": wall_at(0.00505, -1)}, [551, 750]),
        ({"starts_on": wall_at(0.00505, -1), "starts_at": 0.6}, [750]),
        ({"starts_on": Sphere(position=ZERO, radius=0.01005)}, [501]),
        ({"starts_on": Sphere(position=vec(0.02, 0, 0), radius=0.00205, entering=True)}, [580]),
        ({"starts_on": wall_at(0.01), "ends_at": 0.45}, []),
    ],
)
def test_an_effect_starts_and_ends_once_on_the_very_tick(keys, ticks):
    assert spans(feel_effects(OUT_AND_BACK, nudge(**keys), hand="rigid")) == ticks


def test_sending_it_again_does_not_rearm_it_but_leaving_it_out_does():
    pulse = nudge(starts_on=wall_at(0.00505), lasts=0.05)

    def ticks_with(is_sent):
        def send(rig, time):
            rig.send("forces", Forces(effects={"0": pulse} if is_sent(time) else {}))

        return spans(feel_effects(OUT_AND_BACK, each_frame=send, hand="rigid"))

    assert ticks_with(lambda time: True) == [451, 501]
    assert ticks_with(lambda time: not 0.7 < time < 0.8) == [451, 501, 851, 901]


def test_a_curl_that_is_switched_at_full_speed_gives_no_kick():
    field = Field(damping=curl_matrix(13), fade=0, starts_on=wall_at(0.04), ends_at=1)
    touch = feel_effects([(0, -0.1, 0, 0, 1), (1.3, 0.29, 0, 0, 1)], field, hand="rigid")
    assert spans(touch)[0] == 467
    assert touch.newtons[[600, 999, 1140]] == pytest.approx([3.9, 3.9, 0])
    assert touch.steps.max() < 0.031


def test_an_effect_that_is_waiting_takes_nothing_from_the_others():
    waiting = Field(damping=curl_matrix(100), starts_at=10)
    touch = feel_effects(reach_to((0.1, 0, 0)), Field(damping=curl_matrix(13)), waiting)
    alone = feel_effects(reach_to((0.1, 0, 0)), Field(damping=curl_matrix(13)))
    assert np.array_equal(touch.force, alone.force)
    assert not touch.limited[400:].any()


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: nudge(starts_at=2, ends_at=1), "ends_at must be after starts_at"),
        (lambda: nudge(starts_at=np.nan), "starts_at must be finite"),
        (lambda: Plane(position=ZERO, normal=ZERO), "normal must not be zero"),
        (lambda: Sphere(position=ZERO, radius=0), "radius must be"),
    ],
)
def test_a_trigger_that_could_never_act_is_refused(make, reason):
    with pytest.raises(ValueError, match=reason):
        make()
