"""When a scene starts and ends a sound."""

import numpy as np
import pytest

from sensepipe import Scene, Sound, Tone
from support.sounds import RATE, fit_sine, onsets

BEEP = Tone(frequency=1000, seconds=0.1)
HUM = Tone(frequency=200, loop=True)


def starts(frames):
    return pytest.approx(onsets(frames[:, 0]) / RATE, abs=1e-4)


def end(frames):
    return np.flatnonzero(frames[:, 0])[-1] / RATE


def test_a_scene_sent_again_restarts_nothing(hear):
    wavering = [{"a": BEEP, "b": BEEP.replace(at=0.5 + 1e-5 * n)} for n in range(10)]
    frames, played = hear([(n / 10, things) for n, things in enumerate(wavering)])
    assert starts(frames) == [0, 0.5]
    assert [(each.name, each.at) for each in played] == [("a", None), ("b", 0.5)]


def test_a_new_time_or_pitch_or_a_return_plays_it_again(hear):
    other = BEEP.replace(at=0.3, frequency=500)
    script = [(0, {"a": BEEP.replace(at=0.1)}), (0.25, {"a": BEEP.replace(at=0.3)})]
    frames, played = hear([*script, (0.5, {"a": other}), (0.7, {}), (0.8, {"a": BEEP})])
    assert starts(frames) == [0.1, 0.3, 0.5, 0.8]
    assert [each.late for each in played] == [False, False, True, False]
    assert played[2].time == pytest.approx(0.5)


def test_a_looped_tone_glides_to_a_new_pitch(hear):
    frames, played = hear([(0, {"a": HUM}), (0.3, {"a": HUM.replace(frequency=300)})])
    assert fit_sine(frames[RATE * 3 // 4 : -100, 0], 300)[1] < 1e-3
    assert abs(np.diff(frames[:-100, 0])).max() < 0.01
    assert len(played) == 1


def test_a_short_sound_outlasts_its_scene(hear):
    frames, played = hear([(0.2, {"a": BEEP, "b": BEEP.replace(at=0.3)}), (0.2, {})])
    assert end(frames) == pytest.approx(0.4, abs=1e-3)
    assert len(played) == 2


@pytest.mark.parametrize("sound", [HUM, BEEP.replace(frequency=200, seconds=5)])
def test_a_long_sound_fades_when_it_is_removed(hear, sound):
    frames, _ = hear([(0, {"a": sound}), (0.5012, {})])
    assert end(frames) == pytest.approx(0.52, abs=0.003)
    assert abs(np.diff(frames[:, 0])).max() < 0.006


def test_one_that_is_removed_or_put_off_in_good_time_never_begins(hear):
    later = BEEP.replace(at=0.5)
    frames, played = hear([(0, {"a": later, "b": later}), (0.3, {"b": later.replace(at=0.8)})])
    assert starts(frames) == [0.8]
    assert [each.name for each in played] == ["b"]


def test_one_from_before_the_run_begins_part_of_the_way_in(hear):
    things = {"over": BEEP.replace(at=-1), "under way": BEEP.replace(at=-1, seconds=1.5)}
    frames, played = hear([(0, things)])
    assert end(frames) == pytest.approx(0.5, abs=1e-3)
    assert played == []


def test_a_timed_scene_times_its_new_sounds_alone(hear):
    first, second = (Scene(objects={"a": BEEP}, at=at) for at in (0.25, 0.75))
    frames, _ = hear([(0, first), (0.5, second)])
    assert starts(frames) == [0.25]


def test_what_cannot_be_played_is_reported_and_the_rest_goes_on(hear, tmp_path):
    things = {"gone": Sound(file=tmp_path / "gone.ogg"), "beep": BEEP}
    scene = Scene(objects=things, frames=1, then=(Scene(objects={"later": BEEP}),))
    frames, played = hear([(0, scene), (0.5, scene)])
    assert starts(frames) == [0]
    failures = {each.name: each.failure for each in played}
    assert len(played) == 3 and failures["beep"] is None
    assert "gone.ogg: cannot be read" in failures["gone"] and "`then`" in failures["later"]
    assert len(hear.said) == 2


@pytest.mark.parametrize(
    "fields",
    [{"volume": np.nan}, {"volume": -1}, {"at": np.inf}, {"seconds": 0}, {"frequency": 30_000}],
)
def test_a_slip_fails_where_it_is_made(fields):
    with pytest.raises(ValueError, match="must be"):
        Tone(**{"frequency": 440} | fields)
