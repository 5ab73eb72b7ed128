"""With the run's clock a year on, what is shown and sent is as good as on the first day."""

import math

import numpy as np
import pytest

from sensepipe import Bodies, Body, Model, Scene, Tone, Video, vec
from sensepipe.geometry import rotation
from sensepipe.testing import Rig
from sensepipe_plugins.drawing import compiling
from sensepipe_plugins.drawing.shader_clock import WRAP_PERIOD
from support.canvas import number_of, write_video
from support.gltf import slider
from support.pictures import views_of_screen
from support.touch import FLOOR, run_out, write_path

YEAR = 365 * 86400
WRAP = WRAP_PERIOD * (YEAR // WRAP_PERIOD)
SCREEN, EYE, SIZE = [[-1, -1, 0], [1, -1, 0], [-1, 1, 0]], [0, 0, 3], 64
UPRIGHT = rotation(vec(np.pi / 2, 0, 0))
SHADER = """
#extension GL_ARB_explicit_attrib_location : enable
#define SWAY(rate) sin(time * (rate))
uniform float time;
uniform float k = 1.375;
in vec2 uv;
out vec4 pixel;
float of_its_own(float time) { return sin(time); }
void main() {
    float t = time, value = 0.5 + 0.499 * (%s);
    pixel = vec4(floor(value * 255.0) / 255.0, fract(value * 255.0), 0, 1);
}
"""


def aged(seconds, node, **settings):
    """A node that starts then, as one does that is restarted."""
    rig = Rig(node, **settings)
    rig._clock.advance(seconds)
    return rig


@pytest.fixture(scope="module")
def window():
    with aged(WRAP - 0.1, "render.window", size=(SIZE, SIZE), rate=50, samples=1) as rig:
        rig.send("views", views_of_screen(SCREEN, EYE))
        yield rig


def frames(rig, thing, count=10):
    """When each is seen, and its picture."""
    rig.send("scene", Scene(objects={"thing": thing}))
    for _ in range(count):
        rig.run(0.02)
        yield rig.node.next_frame.time, rig.node.display.picture().astype(int)


def value_in(picture):
    high, low, _ = picture[SIZE // 2, SIZE // 2]
    return ((high + low / 255) / 255 - 0.5) / 0.499


def errors_of(tmp_path, expression, expected):
    """In a last pass, over the frames on both sides of a wrap."""
    (file := tmp_path / "own.glsl").write_text(SHADER % expression)
    with aged(WRAP - 0.1, "render.window", size=(SIZE, SIZE), rate=50, shader=str(file)) as rig:
        rig.send("views", views_of_screen(SCREEN, EYE))
        shown = list(frames(rig, Model(mesh="plane", size=1e-3)))
    assert shown[0][0] < WRAP < shown[-1][0]
    return np.array([value_in(picture) - expected(time) for time, picture in shown])


def test_a_shader_has_the_true_phase_at_any_rate(tmp_path):
    def expected(t):
        waves = math.sin(1.375 * t) + math.cos(2 * (t + 0.25)) + math.sin(0.8125 * t)
        return (waves + 0.34375 * t % 1 + t % 3 / 3 + math.sin(t) + math.sin(2)) / 7

    expression = """(
        sin(time * k) + cos (vec2(2, 3) * (time + 0.25)).x + SWAY(0.8125) + fract(0.34375 * time)
        + mod(time, 3.0) / 3.0 + of_its_own(time) + of_its_own(2.0)) / 7.0"""
    assert abs(errors_of(tmp_path, expression, expected)).max() < 1e-4


def test_a_time_that_wraps_is_smooth_at_round_rates_even_with_no_doubles(tmp_path, monkeypatch):
    def is_smooth(expression, rate):
        phase = -rate * (WRAP % math.tau if rate < 6 else 0)  # each wrap slips by 0.1 ms
        errors = errors_of(tmp_path, expression, lambda t: math.sin(rate * t + phase))
        return abs(errors).max() < 3e-4 * rate

    assert is_smooth("sin(t * 3.0)", 3)
    built_in = compiling.built_in
    monkeypatch.setattr(compiling, "built_in", lambda n: built_in(n).replace("_fp64", "_absent"))
    assert is_smooth("sin(6.2831853 * fract(time * 2.0))", 2 * math.tau)


def test_floor_and_fract_of_one_time_agree(tmp_path):
    errors = errors_of(tmp_path, "floor(time * k) + fract(time * k) - t * k", lambda _: 0)
    assert abs(errors).max() < 1e-3


def test_a_models_shader_has_the_true_phase(window, tmp_path):
    (file := tmp_path / "own.glsl").write_text(SHADER % "sin(time * k)")
    plane = Model(mesh="plane", size=2, orientation=UPRIGHT, shader=file)
    for time, picture in frames(window, plane):
        assert value_in(picture) == pytest.approx(math.sin(1.375 * time), abs=1e-4)


def test_an_animation_that_has_looped_all_year_is_where_it_should_be(window, tmp_path):
    file = str(slider().save(tmp_path / "slider.glb"))  # from x = -0.8 to 0.8, each second
    for time, picture in frames(window, Model(mesh=file, animation="slide", animation_start=0.7)):
        x = (np.flatnonzero(picture[SIZE // 2].any(axis=1)).mean() + 0.5) * 2 / SIZE - 1
        assert (x + 0.8) / 1.6 == pytest.approx((time - 0.7) % 1, abs=1 / SIZE)


def test_a_video_that_has_looped_all_year_shows_each_frame_in_turn(window, tmp_path):
    file = str(write_video(tmp_path / "film.mp4", range(0, 500, 100)))
    for time, picture in frames(window, Video(file=file, loop=True, size=2, start_time=0.01), 30):
        assert number_of(picture) == int((time - 0.01) % 0.5 * 10)


def test_ticks_and_times_are_good_to_a_microsecond():
    with aged(YEAR, "scene.turntable", rate=1000, speed_deg=90) as rig:
        rig.run(0.1)
        poses = rig.sent("pose")
    assert np.array([p.time for p in poses]) - YEAR == pytest.approx(np.arange(100) / 1e3, abs=1e-6)
    ahead = np.array([pose.to_room(vec(0, 0, 1)) for pose in poses])
    turns = np.diff(np.unwrap(np.arctan2(ahead[:, 0], ahead[:, 2])))
    assert turns == pytest.approx(math.pi / 2000, abs=1e-6)


def test_a_viewer_is_filtered_as_on_the_first_day():
    def followed(start):
        with aged(start, "track.viewer") as rig:
            for frame in range(40):
                head = vec(0.3 * math.sin(frame / 8), 0, 1)
                rig.send(
                    "bodies", Bodies(time=rig.now, bodies=(Body(id=1, joints={"head": head}),))
                )
                rig.run(1 / 32)
            return np.array([[p.time - start, *p.position, *p.velocity] for p in rig.sent("pose")])

    first_day = followed(0)
    assert np.ptp(first_day[:, 1]) > 0.3 and followed(YEAR) == pytest.approx(first_day, abs=1e-5)


def test_a_stylus_feels_a_floor_as_on_the_first_day(tmp_path):
    def forces(start):
        rows = [(0, 0, 0.004, 0), (start + 0.01, 0, 0.004, 0), (start + 0.5, 0.02, -0.002, 0)]
        path = write_path(tmp_path / f"{start}.csv", rows, "time_s,x,y,z")
        with aged(start, "sim.stylus", path=path, hand="rigid") as rig:
            rig.send("scene", Scene(objects={"floor": FLOOR}))
            return run_out(rig).force[:490]

    first_day = forces(0)
    assert first_day[:, 1].max() > 0.5 and forces(YEAR) == pytest.approx(first_day, abs=0.03)


def test_a_tone_begins_on_its_sample():
    with aged(YEAR, "sim.sound") as rig:
        beep = Tone(frequency=880, seconds=0.05, at=YEAR + 0.1234)
        rig.send("scene", Scene(objects={"beep": beep}))
        rig.run(0.3)
        assert rig.sent("played")[0].time == pytest.approx(YEAR + 0.1234, abs=3e-5)
