"""`track.presence`."""

import pytest

from sensepipe import (
    Blob,
    Blobs,
    Bodies,
    Body,
    Group,
    Hand,
    Hands,
    Pose,
    Scene,
    SurfaceTouch,
    SurfaceTouches,
    vec,
)
from sensepipe.testing import Rig

HERE = vec(0, 1.6, 1)
SOMEONE, NOBODY = Bodies(bodies=(Body(id=1, head=HERE),)), Bodies()


def show(rig, sighting, seconds):
    for _ in range(round(seconds * 10)):
        rig.send("people", sighting)
        rig.run(0.1)


def changes(rig):
    return [(marker.text, round(marker.time, 1)) for marker in rig.sent("markers")]


@pytest.mark.wine
def test_a_glimpse_is_no_visit_and_a_moment_out_of_sight_does_not_end_one():
    with Rig("track.presence", arrive=0.45, leave=3) as rig:
        for sighting, seconds in (SOMEONE, 0.3), (NOBODY, 1.7), (SOMEONE, 2), (NOBODY, 2):
            show(rig, sighting, seconds)
        show(rig, SOMEONE, 1)
        rig.run(5)  # as if the tracker had died
        assert changes(rig) == [("arrived", 2.5), ("left", 9.9)]
        last = rig.sent("presence")[-1]
    assert not last.present and last.seconds == pytest.approx(2)


@pytest.mark.parametrize(
    ("sighting", "arrives_at"),
    [
        (Pose(position=HERE), 0.5),
        (Pose(position=HERE, tracked=False), None),
        (Hands(hands=(Hand(id=1, side="left", position=HERE),)), 0.5),
        (SurfaceTouches(touches=(SurfaceTouch(id=1, position=HERE),)), 0),
        (Blobs(blobs=(Blob(id=1, position=HERE),)), 0.5),
        (Blobs(blobs=(Blob(id=1, position=HERE, settled=True),)), None),
        (Pose(position=vec(0, 1.6, 3)), None),
    ],
)
def test_who_counts(sighting, arrives_at):
    with Rig("track.presence", arrive=0.45, position=[0, 0, 0.5], radius=1) as rig:
        show(rig, sighting, 1)
        assert changes(rig) == ([] if arrives_at is None else [("arrived", arrives_at)])


@pytest.mark.parametrize(("between", "wanted"), [([], [("arrived", 1)]), ([NOBODY], [])])
def test_a_slow_tracker_sees_someone_arrive_unless_it_keeps_losing_them(between, wanted):
    with Rig("track.presence") as rig:
        for _ in range(3):
            for sighting in [SOMEONE, *between]:
                rig.send("people", sighting)
            rig.run(1)
        assert changes(rig) == wanted


def test_the_attract_scene_shows_while_nobody_is_there():
    with Rig("track.presence", leave=1) as rig:
        rig.send("absent", Scene(objects={"invitation": Group()}))
        rig.send("present", Scene(objects={"game": Group()}))
        show(rig, SOMEONE, 1)
        rig.send("absent", Scene(objects={"later invitation": Group()}))
        rig.send("present", Scene(objects={"level 2": Group()}))
        show(rig, NOBODY, 2)
        shown = [name for scene in rig.sent("scene") for name in scene.objects]
    assert shown == ["invitation", "game", "level 2", "later invitation"]


def test_several_trackers_and_scenes_are_wired_in_toml_alone(pipe):
    pipe.write(
        """
        [nodes.face]
        type = "mine:Face"
        [nodes.floor]
        type = "mine:Floor"
        [nodes.title]
        type = "scene.objects"
        objects.stand = {}
        objects.word = { text = "Come closer", parent = "stand" }
        [nodes.ball]
        type = "scene.objects"
        objects.word = { mesh = "sphere" }
        [nodes.visitors]
        type = "track.presence"
        leave = 1
        in.people = ["face", "floor"]
        in.absent = ["title", "ball"]
        [nodes.look]
        type = "mine:Look"
        in.scene = "visitors.scene"
        """,
        """
        class Face(Source):
            eye: Out[Pose]
            rate = 10
            def step(self):
                self.eye.send(Pose(position=vec(0, 0, 1), tracked=1 < self.now < 2))

        class Floor(Source):
            blobs: Out[Blobs]
            rate = 10
            def step(self):
                self.blobs.send(Blobs())

        class Look(Sink):
            scene: In[Scene]
            def step(self):
                log("shown", round(self.now), len(self.scene.latest().objects))
        """,
    )
    pipe.run("--virtual-time", "--for=4")
    assert (pipe.folder / "shown").read_text().splitlines()[-3:] == ["0 3", "2 0", "3 3"]
