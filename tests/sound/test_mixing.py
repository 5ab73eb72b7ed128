"""What is in the WAV."""

import numpy as np
import pytest

from sensepipe import Group, Pose, Sound, Tone, vec
from sensepipe.geometry import yaw_pitch_roll
from support.sounds import RATE, encode, fit_sine, onsets, sine

LAST_BIT = 1 / 32767


def part(frames, start, end):
    return frames[round(start * RATE) : round(end * RATE)]


@pytest.mark.wine
def test_tones_start_on_their_sample_and_are_pure(hear):
    firsts = [0, 9_601, 20_031, 30_016, 40_063]
    tones = {f"{n}": Tone(frequency=880, seconds=0.1, at=n / RATE) for n in firsts}
    frames, played = hear([(0, tones)])
    assert len(frames) == RATE
    assert list(onsets(frames[:, 0]) - 1) == firsts  # a sine's own first sample is 0
    assert [each.time * RATE for each in played] == pytest.approx(firsts)
    assert {(each.late, each.simulated, each.source) for each in played} == {
        (False, True, "test.scene")
    }
    for first in firsts:
        tone = frames[first : first + 4800]
        expected = 0.2 * np.sin(2 * np.pi * 880 * np.arange(4800) / RATE)
        assert abs(tone - expected[:, None])[150:-150].max() < LAST_BIT
        assert abs(tone[:12]).max() < 0.04 and abs(tone[-12:]).max() < 0.04
        assert not frames[first + 4800 : first + 5800].any()


def test_fades_last_as_long_as_they_are_asked_to(hear):
    frames, _ = hear([(0, {"a": Tone(frequency=1000, seconds=1, fade_in=0.2, fade_out=0.5)})])
    levels = abs(frames[:, 0]).reshape(10, -1).max(axis=1)
    assert levels[0] < 0.17 and levels[2:5] == pytest.approx(0.2, abs=1e-4)
    assert (np.diff(levels[5:]) < 0).all() and levels[-1] < 0.08


@pytest.mark.parametrize(("rate", "count"), [(48_000, 4_801), (44_100, 4_411), (96_000, 9_001)])
def test_a_loop_has_no_seam(hear, tmp_path, rate, count):
    cycles = 0.5 * np.cos(2 * np.pi * 50 * np.arange(count) / count)
    file = encode(tmp_path / "loop.wav", cycles[:, None], rate=rate)
    frames, played = hear([(0, {"hum": Sound(file=file, loop=True)})])
    amplitude, rest = fit_sine(
        part(frames, 0.01, 0.99)[:, 1], 50 * RATE / round(count * RATE / rate)
    )
    assert abs(amplitude) == pytest.approx(0.5, abs=1e-3)
    assert rest < 2 * LAST_BIT
    assert len(played) == 1


@pytest.mark.parametrize("seconds", [0.5, 88])
def test_a_file_at_another_rate_keeps_its_pitch_its_time_and_its_sides(hear, tmp_path, seconds):
    file = encode(tmp_path / "a.wav", sine(5000, seconds), "pcm_s16le")
    frames, _ = hear([(0, {"a": Sound(file=file, at=0.25)})])
    for channel, level in zip(part(frames, 0.3, 0.7).T, (0.5, 0.25), strict=True):
        amplitude, rest = fit_sine(channel, 5000)
        assert amplitude == pytest.approx(level, abs=1e-3)
        assert rest < 2e-4


@pytest.mark.parametrize(("hertz", "volume"), [(30, 5), (440, 1), (440, 1e300)])
def test_the_limiter_turns_a_loud_tone_down_without_clipping_it(hear, hertz, volume):
    frames, _ = hear([(0, {"a": Tone(frequency=hertz, volume=volume, seconds=0.9)})], limit=0.5)
    assert abs(frames).max() <= 0.5 + LAST_BIT
    amplitude, rest = fit_sine(part(frames, 0.2, 0.8)[:, 0], hertz)
    assert abs(amplitude) == pytest.approx(0.5, abs=0.01)
    assert rest < 0.005


def test_a_crowd_is_limited_and_refused_past_256_and_leaves_no_mark(hear):
    crowd = {f"{n}": Tone(frequency=200 + 7 * n, volume=1, seconds=0.05) for n in range(260)}
    frames, played = hear([(0.1, crowd), (1.2, {"after": Tone(frequency=500)})], 1.5)
    assert 0.8 < abs(frames).max() <= 0.9 + LAST_BIT
    assert [each.name for each in played if each.failure] == ["256", "257", "258", "259"]
    assert hear.said == ['"256" is not played: the limit of 256 at once is reached.']
    assert abs(frames[round(1.2 * RATE) :]).max() == pytest.approx(0.2, abs=1e-3)


def test_more_sounds_may_wait_than_may_play(hear):
    tones = {f"{n}": Tone(frequency=2000, seconds=0.002, at=n * 0.005) for n in range(700)}
    frames, played = hear([(0, tones)], 3.6)
    assert list(onsets(frames[:, 0], quiet=100) - 1) == list(range(0, 700 * 240, 240))
    assert len(played) == 700


def ears(hear, hertz, listener=None, **place):
    things = {"a": Tone(frequency=hertz, loop=True, **place), "fox": Group(position=vec(-1, 0, 0))}
    frames, _ = hear([(0, listener or Pose(position=vec(0, 0, 0))), (0, things)], 0.2)
    return np.array([fit_sine(ear, hertz)[0] for ear in part(frames, 0.1, 0.19).T])


def test_a_sound_on_the_left_is_louder_sooner_and_brighter_there(hear):
    left, right = ears(hear, 200, position=vec(-1, 0, 0))
    assert abs(left) > 1.5 * abs(right)
    lag = np.angle(left / right) / (2 * np.pi * 200)
    assert 0.6e-3 < lag < 0.95e-3  # as measured on people, at low pitches
    high_left, high_right = abs(ears(hear, 6000, position=vec(-1, 0, 0)))
    assert high_left / high_right > 2 * abs(left / right)
    assert ears(hear, 200, position=vec(1, 0, 0)) == pytest.approx([right, left], abs=1e-4)
    assert ears(hear, 200, parent="fox") == pytest.approx([left, right], abs=1e-4)


def test_it_is_heard_from_where_the_listener_is_and_faces(hear):
    ahead = ears(hear, 200, position=vec(0, 0, -2))
    assert ahead[0] == pytest.approx(ahead[1])
    assert ears(hear, 200, position=vec(0, 0, -4)) == pytest.approx(ahead / 2, abs=1e-4)
    facing_west = Pose(position=vec(5, 0, 0), orientation=yaw_pitch_roll([np.pi / 2, 0, 0]))
    assert ears(hear, 200, facing_west, position=vec(3, 0, 0)) == pytest.approx(ahead, abs=1e-4)
    left, right = abs(ears(hear, 200, facing_west, position=vec(5, 0, -1)))
    assert right > 1.5 * left
    assert ears(hear, 200, facing_west) == pytest.approx([0.2, 0.2], abs=1e-4)  # with no place


def test_movement_in_steps_and_changes_of_volume_make_no_clicks(hear):
    def hum(step):
        place = vec(np.sin(step), 0, np.cos(step)) * (step % 7 != 3)
        return {"a": Tone(frequency=300, loop=True, position=place, volume=0.1 + 0.3 * (step % 2))}

    frames, played = hear([(step / 20, hum(step)) for step in range(20)])
    for channel in frames.T:
        spectrum = abs(np.fft.rfft(channel * np.hanning(RATE)))
        assert spectrum[1500:].max() < 1e-4 * spectrum.max()
    assert len(played) == 1


def test_a_place_that_is_not_a_number_is_harmless(hear):
    nowhere, lost = vec(np.nan, 0, 0), Pose(position=vec(np.inf, 0, 0))
    script = [
        (time, {"a": Tone(frequency=500, loop=True, position=place)})
        for time, place in [(0, nowhere), (0.2, vec(0, 0, -1)), (0.5, nowhere)]
    ]
    frames, _ = hear([*script, (0.6, lost)])
    assert not part(frames, 0, 0.19).any()
    amplitude, rest = fit_sine(part(frames, 0.45, 0.99)[:, 0], 500)
    assert abs(amplitude) > 0.15 and rest < 2 * LAST_BIT
