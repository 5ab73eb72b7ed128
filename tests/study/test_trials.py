"""What a trial can do, and that messages' own times decide it."""

import numpy as np
import pytest

from sensepipe import (
    BadFile,
    Controller,
    DeviceError,
    In,
    Key,
    Marker,
    Model,
    Picture,
    Played,
    Pose,
    Sound,
    Study,
    Stylus,
    Tone,
    vec,
)
from sensepipe_plugins.haptics import Spring
from support.paper import PERIOD
from support.studies import Lab, pilot, rows_in

BOX = Model(mesh="box")
ONSET = 32 * PERIOD
"""Of the discs: the study hears of the first frame, is seen in the second, and fixates for 30."""


def study_of(trial, **ports):
    return type("Mine", (Study,), {"trial": trial, "__annotations__": ports})


class Depth(Study):
    def trial(self, gap: float = 1):
        yield self.show({"cross": BOX}, seconds=0.5)
        onset = yield self.show({"discs": BOX}, frames=12, marker="discs")
        key = yield self.key("left", "right", within=2)
        return {"answer": key and key.name, "seconds": key and key.time - onset.time}


@pytest.mark.wine
def test_a_stimulus_follows_fixation_for_its_frames_and_its_marker_has_its_onset(tmp_path):
    with Lab(Depth, tmp_path) as lab:
        lab.press("left", ONSET + 0.4321)
        lab.run(5)
        cross, discs = lab.frames_with("cross"), lab.frames_with("discs")
        assert (len(cross), len(discs)) == (30, 12)
        assert discs[0] == pytest.approx(cross[-1] + PERIOD) == pytest.approx(ONSET)
        assert lab.study.sent("markers") == [Marker(time=discs[0], text="discs")]
        assert lab.study.finished
    (row,) = lab.rows
    assert (row["answer"], row["seconds"]) == ("left", pytest.approx(0.4321))
    assert (row["wrong_frames"], row["late_frames"], row["pilot"]) == (0, 0, False)


@pytest.mark.parametrize(
    ("presses", "answer"),
    [
        ([("left", -0.001, 0)], None),
        ([("left", -0.001, 0.2), ("right", 1, 0)], "right"),
        ([("left", 0.05, 0)], "left"),  # while the discs are still up
        ([("left", 1.999, 0.24)], "left"),
        ([("left", 2.001, 0)], None),
        ([("up", 0.3, 0), ("right", 0.4, 0), ("left", 0.5, 0)], "right"),
    ],
)
def test_a_press_counts_by_its_own_time_and_not_by_its_arrival(tmp_path, presses, answer):
    with Lab(Depth, tmp_path) as lab:
        for name, after, late in presses:
            lab.press(name, ONSET + after, late)
        lab.run(3)
        assert len(lab.frames_with("discs")) == 12
    assert lab.rows[0]["answer"] == answer


def test_an_answer_that_arrives_too_late_is_told_of_and_answers_no_other_trial(tmp_path):
    with Lab(Depth, tmp_path, repeats=2) as lab:
        lab.press("left", ONSET + 1.9, late=1.2)
        lab.run(6)
        assert any("took 1.20 s to arrive" in text for text in lab.study.said)
    assert [row["answer"] for row in lab.rows] == [None, None]
    assert lab.study.said[-2].startswith('trial 1 lacks an answer: "left" was pressed in time')


def test_a_stimulus_that_overstays_marks_its_trial_and_may_spoil_it(tmp_path):
    with Lab(Depth, tmp_path, spoilt_by=["wrong_frames"]) as lab:
        lab.run(6, skips=[44])  # the frame that should take the discs away
    flaws = [(r["wrong_frames"], r["late_frames"], r["spoilt"], r["attempt"]) for r in lab.rows]
    assert flaws == [(1, 1, "wrong_frames", 1), (0, 0, None, 2)]
    assert not [text for text in lab.study.said if "wrong_frames in" in text]


def test_a_flaw_that_spoils_nothing_is_counted_at_the_end_and_beside_its_threshold(tmp_path):
    class Levels(Depth):
        def trial(self, level: float):
            yield from super().trial()
            return {"correct": True}

    stairs = {"s": {"varies": "level", "range": [1, 9], "trials": 2}}
    with Lab(Levels, tmp_path, staircases=stairs) as lab:
        lab.study.send("tracked", Pose(position=vec(0, 0, 1)))
        lab.run(9, skips=[44])
    assert "some have flaws: late_frames in 1, wrong_frames in 1" in lab.study.said[-2]
    (found,) = rows_in(lab.folder / "thresholds.csv")
    assert (found["trials"], found["flawed"]) == ("2", "1")


def test_scenes_that_are_yielded_together_follow_with_no_gap(tmp_path):
    def trial(self):
        target, _ = yield self.show({"target": BOX}, frames=1), self.show({"mask": BOX}, frames=6)
        key = yield self.key()
        return {"seconds": key.time - target.time}

    with Lab(study_of(trial), tmp_path) as lab:
        lab.press("j", 2.5 * PERIOD)
        lab.run(1)
        frames = lab.frames_with("target") + lab.frames_with("mask")
    assert frames == pytest.approx(np.arange(2, 9) * PERIOD)
    assert lab.rows[0]["seconds"] == pytest.approx(PERIOD / 2)
    assert lab.rows[0]["wrong_frames"] == 0


def test_a_force_and_a_marker_come_at_the_end_of_fixation_and_delay_no_stimulus(tmp_path):
    def trial(self):
        yield self.show({"cross": BOX}, seconds=0.5)
        yield self.push(Spring(anchor=vec(0, 0, 0), stiffness=50))
        yield self.mark("go")
        yield self.show({"target": BOX}, frames=3)

    with Lab(study_of(trial), tmp_path) as lab:
        lab.run(1)
        assert lab.frames_with("target")[0] == pytest.approx(ONSET)
        on, off = lab.study.sent("forces")
        assert (on.time, lab.study.sent("markers")[0].time) == pytest.approx((ONSET, ONSET))
        assert not off.effects and off.time == pytest.approx(ONSET + 3 * PERIOD)


def reach(lab, seconds, late=0.0, **fields):
    """The hand sets off at 1 s, and moves at 0.1 m/s."""
    for time in np.arange(0, seconds, 0.01).round(2).tolist():
        own = {name: value(time) for name, value in fields.items()}
        state = Stylus(time=time, position=vec(max(time - 1, 0) / 10, 0, 0), **own)
        lab.arrive("stylus", state, late)


@pytest.mark.parametrize("late", [0, 0.1])
def test_a_reach_is_followed_pushed_and_timed_the_same_however_late_it_arrives(tmp_path, late):
    def cursor(self):
        state = self.stylus.latest()
        return {"cursor": BOX.replace(position=state.position)} if state else None

    def hold_still(self):
        return (yield self.until(self.stylus, lambda s: s.position[0] == 0, hold=0.3))

    def trial(self):
        yield self.show(lambda: cursor(self))
        still = yield from hold_still(self)
        yield self.push(Spring(anchor=vec(0, 0, 0), stiffness=50))
        arrived = self.until(self.stylus, lambda s: s.position[0] > 0.0495)
        how, state = yield self.first(arrived=arrived, slow=self.pause(3))
        path = [each.position[0] for each in self.stylus]
        return {"still": still.time, "how": how, "at": state.time, "now": self.now, "far": path[-1]}

    with Lab(study_of(trial), tmp_path, farewell="") as lab:
        reach(lab, 2, late, limited=lambda time: 1.1 < time <= 1.2)
        lab.run(2)
        forces = lab.study.sent("forces")
        xs = [t["cursor"].position[0] for t in lab.screen.node.drawn.values() if "cursor" in t]
    (row,) = lab.rows
    assert (row["still"], row["how"], row["at"], row["now"]) == (0.34, "arrived", 1.5, 1.5)
    assert (row["far"], row["limited_forces"]) == (0.05, 0.01)
    assert [len(each.effects) for each in forces] == [1, 0]
    assert len(set(xs)) > 25 and xs == sorted(xs)


def test_the_first_of_several_is_the_earliest_and_not_the_first_to_arrive(tmp_path):
    def trial(self):
        moved = self.until(self.stylus, lambda state: state.position[0] > 0.01)
        how, _ = yield self.first(moved=moved, key=self.key("q"), slow=self.pause(5))
        return {"how": how}

    with Lab(study_of(trial), tmp_path) as lab:
        reach(lab, 2)
        lab.press("q", 1.05, late=0.2)
        lab.run(2)
    assert lab.rows[0]["how"] == "key"


def test_lost_tracking_is_the_time_untracked_or_silent(tmp_path):
    def trial(self):
        yield self.pause(2)
        return {"x": self.head.at(0.505).position[0]}

    with Lab(study_of(trial, head=In[Pose]), tmp_path) as lab:
        for step in [*range(100), *range(150, 220)]:
            pose = Pose(time=step / 100, position=vec(step, 0, 0), tracked=not 20 <= step < 30)
            lab.arrive("head", pose)
            lab.arrive("tracked", pose)
        lab.run(2.2)
    assert (lab.rows[0]["lost_tracking"], lab.rows[0]["x"]) == pytest.approx((0.61, 50.5))


def test_a_sound_is_sent_ahead_for_the_end_of_fixation_and_marked_when_it_began(tmp_path):
    def trial(self):
        yield self.show({"cross": BOX}, seconds=0.5)
        beep = yield self.play(Tone(frequency=880), marker=7)
        return {"beep": beep.time}

    with Lab(study_of(trial), tmp_path) as lab:
        lab.run(0.5)
        ((name, tone),) = [each for each in lab.scenes[-1].objects.items() if each[0] != "cross"]
        assert tone.at == pytest.approx(ONSET) and lab.scenes[-1].time < ONSET - 0.09
        lab.arrive("played", Played(time=0.54, name=name, at=tone.at, late=True))
        lab.run(1)
        assert lab.study.sent("markers") == [Marker(time=0.54, code=7)]
    assert (lab.rows[0]["beep"], lab.rows[0]["late_sounds"]) == (0.54, 1)


def test_a_click_has_its_place_and_is_no_key(tmp_path):
    def trial(self):
        how, click = yield self.first(key=self.key(), click=self.click())
        return {"how": how, "x": click.x}

    with Lab(study_of(trial), tmp_path) as lab:
        lab.arrive("keys", Key(time=0.2, name="mouse_right", x=0.5, y=0))
        lab.run(0.6)
    assert (lab.rows[0]["how"], lab.rows[0]["x"]) == ("click", 0.5)


def rate(self):
    return {"rating": (yield self.ask("How sure?", ends=("not", "very")))}


@pytest.mark.parametrize(
    ("keys", "rating"),
    [("enter right right enter", 5), ("left left left left left space", 1), ("6 left enter", 5)],
)
def test_a_scale_is_answered_with_keys(tmp_path, keys, rating):
    with Lab(study_of(rate), tmp_path) as lab:
        for number, name in enumerate(keys.split()):
            lab.press(name, 0.1 + number * 0.005)  # faster than frames
        lab.run(1)
    assert lab.rows[0]["rating"] == rating


def test_instructions_and_a_scale_are_answered_with_a_controller_or_a_stylus(tmp_path):
    hand = [{}, {"buttons": 1}, {}, {"stick": (1, 0)}, {"stick": (0.5, 0)}, {"stick": (0.9, 0)}]
    hand += [{}, {"stick": (1, 0)}, {"buttons": 1}]
    pen = [{"buttons": bits} for bits in (0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 2)]
    for port, kind, states, rating in [
        ("controllers", Controller, hand, 5),
        ("stylus", Stylus, pen, 1),
    ]:
        with Lab(study_of(rate), tmp_path / port, instructions="Hello") as lab:
            for number, state in enumerate(states):
                lab.arrive(port, kind(time=0.4 + number / 10, position=vec(0, 0, 0), **state))
            lab.run(2)
        assert lab.rows[0]["rating"] == rating


def test_escape_lets_go_and_asks_and_the_trial_is_run_again(tmp_path):
    def trial(self):
        yield self.push(Spring(anchor=vec(0, 0, 0), stiffness=50))
        yield self.show({"box": BOX})
        return {"key": (yield self.key()).name, "random": self.rng.random()}

    with Lab(study_of(trial), tmp_path, repeats=2) as lab:
        lab.press("escape", 0.2)
        lab.run(0.4)
        assert "End the study here?" in lab.texts() and not lab.study.finished
        assert [len(each.effects) for each in lab.study.sent("forces")] == [1, 0]
        for name, time in [("n", 0.5), ("j", 0.7), ("escape", 0.9), ("y", 1)]:
            lab.press(name, time)
        lab.run(2)
        assert lab.study.finished and not lab.study.sent("forces")[-1].effects
    assert [(row["key"], row["interruptions"]) for row in lab.rows] == [("j", 1)]
    assert lab.rows[0]["random"] == pilot(study_of(trial), tmp_path, repeats=2)[0]["random"]


def test_pages_come_at_the_start_before_blocks_and_at_breaks(tmp_path):
    def trial(self):
        yield self.show("trial", frames=1)

    blocks = [{"name": "a"}, {"name": "b", "instructions": "Now b"}, {"name": "c", "repeats": 1}]
    design = {"blocks": blocks, "repeats": 3, "break_every": 2, "practice": 1}
    design |= {"instructions": "One\n---\nTwo", "break_text": "{done}/{total}"}
    with Lab(study_of(trial), tmp_path, **design) as lab:
        for number in range(1, 9):
            lab.press("space", 0.6 * number)
        lab.run(5)
        drawn = lab.screen.node.drawn.values()
    pages = dict.fromkeys(things["text"].text for things in drawn if "text" in things)
    assert list(pages) == ["One", "Two", "The practice is over.", "3/8", "Now b", "6/8", "7/8"]


def forgets(self):
    self.show(BOX)
    yield self.pause(1)


def yields_a_number(self):
    yield 0.5


def returns_our_column(self):
    yield self.pause()
    return {"trial": 1}


def returns_a_function(self):
    yield self.pause()
    return {"answer": print}


@pytest.mark.parametrize(
    ("trial", "words"),
    [
        (forgets, r"self.show\(...\) in forgets, line \d+ did nothing"),
        (yields_a_number, r"self.pause\(0.5\), and not 0.5"),
        (returns_our_column, '"trial", which is a column already'),
        (returns_a_function, "answer is a builtin_function_or_method"),
    ],
)
def test_a_slip_in_a_trial_is_named(tmp_path, trial, words):
    with pytest.raises(TypeError, match=words):
        pilot(study_of(trial), tmp_path)


@pytest.mark.parametrize(
    ("name", "words"),
    [("rigth", "Did you mean right"), ("return", '"enter"'), ("escape", "Escape")],
)
def test_a_key_that_would_never_come_is_refused(tmp_path, name, words):
    def trial(self):
        yield self.key("left", "ö", name, within=1)

    with pytest.raises(ValueError, match=words):
        pilot(study_of(trial), tmp_path)


@pytest.mark.parametrize(
    "thing",
    [Model(mesh="shpere"), Model(mesh="a.obj"), Picture(file="a.png"), Sound(file="a.wav")],
)
def test_a_pilot_loads_each_file_from_the_pipelines_folder(tmp_path, thing):
    def trial(self):
        yield self.show({"good": Model(mesh="good.obj"), "ball": Model(mesh="sphere")})
        yield self.play(thing) if isinstance(thing, Sound) else self.show(thing)

    name = thing.mesh if isinstance(thing, Model) else thing.file
    (tmp_path / "good.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n", "utf-8")
    (tmp_path / name).write_text("not what its name says", "utf-8")
    with pytest.raises(BadFile, match=name):
        pilot(study_of(trial), tmp_path)


def test_a_scripted_participant_sees_the_condition_and_may_move_miss_or_choose(tmp_path):
    class Reach(Study):
        hand: In[Pose]

        def trial(self, far: float):
            onset = yield self.show(BOX)
            end = yield self.until(self.hand, lambda hand: hand.position[0] >= far)
            key = yield self.key("j", within=1)
            effort = yield self.ask("Effort?", ["low", "some", "high"])
            return {"seconds": end.time - onset.time, "key": key, "effort": effort}

        def simulate(self, asked, far):
            if asked.kind == "until":
                return [Pose(time=asked.time + n / 10, position=vec(n, 0, 0)) for n in range(9)]
            if asked.kind == "choice":
                return "high" if far > 4 else "low"
            return asked.press("j", after=0.25) if far > 4 else None

    near, far = pilot(Reach, tmp_path, factors={"far": [2, 7]}, order="fixed")
    assert (near["seconds"], near["key"], near["effort"]) == (pytest.approx(0.2), None, "low")
    assert (far["seconds"], far["key_name"], far["effort"]) == (pytest.approx(0.7), "j", "high")
    del Reach.simulate
    assert len(pilot(Reach, tmp_path / "guessing", factors={"far": [2, 7]})) == 2
    Reach.simulate = lambda self, asked: None
    with pytest.raises(DeviceError, match="trial 1 would never end"):
        pilot(Reach, tmp_path / "idle", factors={"far": [2]})
