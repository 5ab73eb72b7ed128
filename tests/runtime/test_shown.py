"""Timed and labelled scenes, and what a renderer's `shown` tells of them."""

import math
from itertools import groupby, pairwise

import pytest

from sensepipe import Frame, In, Key, Model, Out, Presentation, Renderer, Scene, pack, unpack
from sensepipe.testing import Rig
from support.paper import PERIOD, Paper


class Blank(Renderer):
    def open_display(self):
        return Paper(self)


class Notes(Blank):
    """Knows nothing of timing, and notes the names in each frame's scene."""

    scene: In[Scene]

    def start(self):
        self.drawn = []

    def draw(self, ctx, view):
        scene = self.scene.latest()
        self.drawn.append("+".join(scene.objects) if scene else "")


def scene(name, **timing):
    return Scene(objects={name: Model(mesh="box")}, **{"label": name, **timing})


def runs(rig):
    return [(name, len(list(same))) for name, same in groupby(rig.node.drawn)]


def ended(frames):
    return [(each.label, each.frames, each.exact) for shown in frames for each in shown.ended]


@pytest.mark.wine
def test_a_stimulus_has_its_frames_between_fixation_and_mask():
    with Rig(Notes) as rig:
        rig.send("scene", scene("cross"))  # which the next hides before the renderer looks
        rig.send("scene", scene("target", at=0.5, frames=12, then=(scene("mask", frames=1),)))
        rig.run(1)
        assert runs(rig) == [("cross", 29), ("target", 12), ("mask", 1), ("", 18)]
        frames = rig.sent("shown")
    assert [shown.frame for shown in frames] == list(range(60))
    onsets = {label: shown.time for shown in frames for label in shown.new}
    assert onsets == pytest.approx({"cross": PERIOD, "target": 0.5, "mask": 0.7})
    assert ended(frames) == [("cross", 29, True), ("target", 12, True), ("mask", 1, True)]
    assert not any(shown.late for shown in frames)


@pytest.mark.parametrize(("at", "refresh"), [(0.108, 6), (0.109, 7), (0.092, 6)])
def test_a_scene_lands_on_the_refresh_nearest_its_time(at, refresh):
    with Rig(Notes) as rig:
        rig.send("scene", scene("a", at=at))
        rig.run(0.2)
        assert [s.time for s in rig.sent("shown") if s.new] == pytest.approx([refresh / 60])


def test_a_scene_that_is_sent_again_is_revised_and_never_shown_twice():
    with Rig(Notes) as rig:
        for step in range(20):
            at = 0.1 + step * 1e-5  # as another machine's clock drifts
            rig.send("scene", scene("ab"[step >= 8], label="target", at=at, frames=6))
            rig.run(PERIOD - 1e-6)
        assert runs(rig)[:3] == [("", 5), ("a", 3), ("b", 3)] and len(runs(rig)) == 4
        assert ended(rig.sent("shown")) == [("target", 6, True)]


def test_each_sending_of_frames_with_no_time_is_a_showing_of_its_own():
    with Rig(Notes) as rig:
        for _ in range(2):
            rig.send("scene", scene("flash", frames=2))
            rig.run(0.1)
        assert runs(rig) == [("flash", 2), ("", 4)] * 2


def test_a_newer_scene_cuts_in_and_what_it_displaced_is_told():
    with Rig(Notes) as rig:
        rig.send("scene", scene("target", frames=12, then=(scene("mask"),)))
        rig.run(0.1)
        rig.send("scene", scene("unseen"))
        rig.send("scene", scene("question"))
        rig.run(0.1)
        assert runs(rig) == [("target", 6), ("question", 6)]
        told = ended(rig.sent("shown"))
    assert told == [("target", 6, False), ("mask", 0, False), ("unseen", 0, False)]


def test_a_scene_that_comes_after_its_time_is_shown_whole_and_marked():
    with Rig(Notes) as rig:
        rig.run(0.2)
        rig.send("scene", scene("target", at=0.1, frames=3))
        rig.run(0.2)
        (exposure,) = [each for shown in rig.sent("shown") for each in shown.ended]
    assert (exposure.frames, exposure.delay, exposure.exact) == (3, 7, False)


def test_plain_scenes_after_labelled_ones_are_drawn_as_they_come():
    with Rig(Notes) as rig:
        for each in scene("a", label=None), scene("b"), scene("c", label=None), scene("b"):
            rig.send("scene", each)
            rig.run(0.05)
        assert runs(rig) == [("a", 3), ("b", 3), ("c", 3), ("b", 3)]
        assert [label for shown in rig.sent("shown") for label in shown.new] == ["b", "b"]


@pytest.mark.parametrize(
    "timing",
    [
        {"frames": 0},
        {"frames": 1.5},
        {"at": float("nan")},
        {"then": (Scene(),)},
        {"frames": 1, "then": Scene()},
        {"frames": 1, "then": (Scene(frames=1, then=(Scene(),)),)},
    ],
)
def test_timing_that_cannot_be_met_is_refused(timing):
    with pytest.raises(ValueError, match=r"frames|at|then"):
        Scene(**timing)


def test_all_the_times_of_a_sequence_move_with_it_to_another_clock():
    later = Scene(objects={"fox": Model(mesh="box", animation_start=3.0)}, at=2.0)
    moved = unpack(pack(scene("a", time=0.0, at=1.0, then=(later,))).replace(time=10.0), Scene)
    (later,) = moved.then
    assert (moved.at, later.at, later.objects["fox"].animation_start) == (11, 12, 13)


def test_a_subclass_keeps_whatever_it_calls_shown():
    class Counts(Blank):
        shown = 0

        def draw(self, ctx, view):
            self.shown += 1

    class Sends(Blank):
        shown: Out[Key]

        def draw(self, ctx, view):
            self.shown.send(Key(name="a"))

    class Sets(Blank):
        shown: str

    with Rig(Counts) as rig:
        rig.run(0.1)
        assert rig.node.shown == len(rig.sent("shown")) == 6
    with Rig(Sends) as rig:
        rig.run(0.1)
        assert [key.name for key in rig.sent("shown")] == ["a"] * 6
    with Rig(Sets, shown="all") as rig:
        rig.run(0.1)
        assert rig.node.shown == "all"


class Monitor(Paper):
    """Refreshes at its own rate. It notes what each refresh shows, for the test to count."""

    period = 1 / 59.94

    def __init__(self, renderer, is_synced):
        super().__init__(renderer)
        self.changes, self.is_synced = [], is_synced
        self.sleep = renderer._sensepipe_host._context.clock.advance

    def next_refresh(self):
        return (math.floor(self.renderer.now / self.period + 1e-6) + 1) * self.period

    def begin(self):
        return Frame(self.next_refresh(), (1, 1))

    def present(self):
        if self.is_synced:
            self.sleep(self.next_refresh() - self.renderer.now)
        self.changes.append((self.renderer.now, self.renderer.drawn[-1]))

    def presented(self):
        return Presentation(self.renderer.now, "swap", self.period if self.is_synced else None)


def test_frames_that_are_each_a_little_slow_are_marked_for_what_they_lose_together():
    class Lags(Notes):
        def open_display(self):
            self.run.virtual = False
            return Monitor(self, is_synced=False)

        def step(self):
            self.display.sleep(1.2 * PERIOD)

    with Rig(Lags) as rig:
        rig.send("scene", scene("target", frames=12))
        rig.run(0.5)
        (exposure,) = (each for shown in rig.sent("shown") for each in shown.ended)
        drawn = rig.node.drawn.count("target")
    assert drawn < 12 and exposure.missed == exposure.frames - drawn and not exposure.exact


@pytest.mark.parametrize("is_synced", [True, False])
def test_with_slow_frames_a_stimulus_has_its_frames_or_is_marked(is_synced):
    class Stumbles(Notes):
        def open_display(self):
            self.run.virtual = False
            return Monitor(self, is_synced)

        def step(self):
            is_slow = self.rng.random() < 0.03
            self.display.sleep(
                self.rng.uniform(0.02, 0.06) if is_slow else self.rng.uniform(0, 0.015)
            )

    with Rig(Stumbles) as rig:
        for trial in range(100):
            rig.send(
                "scene", scene(f"{trial}", at=rig.now + 0.15, frames=12, then=(scene("mask"),))
            )
            rig.run(0.55)
        display, frames = rig.node.display, rig.sent("shown")
    changes = [next(same) for _, same in groupby(display.changes, lambda change: change[1])]
    seen = {name: (start, end - start) for (start, name), (end, _) in pairwise(changes)}
    told = [each for shown in frames for each in shown.ended if each.label != "mask"]
    assert len(told) == 100 and 40 < sum(each.exact for each in told) < 90
    for each in told:
        began, seconds = seen[each.label]
        assert each.began == began and each.frames == round(seconds / display.period) >= 12
        assert not each.exact or seconds == pytest.approx(0.2, abs=0.001 if is_synced else 0.008)
    # A refresh that is missed in the middle does not make it last longer.
    assert any(each.missed and each.frames == 12 for each in told)


def test_a_renderer_that_restarts_does_not_show_a_spent_stimulus_again():
    with Rig(Notes) as rig:
        rig.send("scene", scene("target", at=0.1, frames=3, then=(scene("mask"),)))
        rig.run(0.3)
        rig._task.stop()
        rig._task.start()
        rig.sent("shown")
        rig.run(0.1)
        assert runs(rig) == [("mask", 6)]
        assert ended(rig.sent("shown")) == [("target", 0, False)]


def test_a_renderer_that_restarts_keeps_the_scene_before_one_that_waits():
    with Rig(Notes) as rig:
        for each in scene("old", frames=1), scene("cross"), scene("target", at=0.5, frames=3):
            rig.send("scene", each)
            rig.run(0.1)
        rig._task.stop()
        rig._task.start()
        rig.sent("shown")
        rig.run(0.3)
        assert runs(rig) == [("cross", 11), ("target", 3), ("", 4)]
        assert ended(rig.sent("shown")) == [("cross", 11, True), ("target", 3, True)]
