"""Timed and labelled scenes, and what a renderer's `shown` tells of them."""

from itertools import groupby

import numpy as np
import pytest

from sensepipe import Frame, In, Key, Model, Out, Renderer, Scene
from sensepipe.testing import Rig

PERIOD = 1 / 60


class Paper:
    """A display as a released plugin has it, with no OpenGL."""

    ctx, rate = None, 60

    def __init__(self, renderer):
        self.renderer = renderer

    def begin(self):
        return Frame(self.renderer.now + PERIOD, (1, 1))

    def targets(self, views):
        return iter(views)

    def picture(self):

        return np.zeros((1, 1, 3), np.uint8)

    activate = present = close = lambda self: None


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
            rig.send("scene", scene("ab"[step >= 8], label="target", at=0.1, frames=6))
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
