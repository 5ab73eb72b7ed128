"""Whole skeletons through `pipe export`, and bodies that were recorded before they had joints."""

import shutil
from pathlib import Path

import pandas
import pytest

from sensepipe import JOINTS, BadPipeline, Bodies, Body, vec
from sensepipe.testing import Rig
from sensepipe_plugins.record import Recording
from sensepipe_plugins.track import Player
from support.exports import exported_lab

NODES = """
from sensepipe import JOINTS

class Lab(Source):
    bodies: Out[Bodies] = external()
    nobody: Out[Bodies] = external()
    rate = 10

    def is_finite(self):
        return True

    def step(self):
        n = round(10 * self.now)
        names = [*JOINTS, "-tail"][n:]
        people = [
            Body(id=id, joints={name: vec(id, k / 8, n) for k, name in enumerate(names)})
            for id in [[4, 9], [], [9, 4]][n]
        ]
        self.bodies.send(Bodies(bodies=tuple(people)))
        self.nobody.send(Bodies())
        if n == 2:
            self.finish()
"""


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    return exported_lab(tmp_path_factory.mktemp("export"), NODES)


def played(file):
    with Rig("files.bodies", file=file) as rig:
        rig.run()
        return [seen.bodies for seen in rig.sent("bodies")], " ".join(rig.said)


def test_full_skeletons_of_two_people_play_back_whole(exported):
    def person(id, n):
        names = [*JOINTS, "-tail"][n:]
        return Body(id=id, joints={name: vec(id, k / 8, n) for k, name in enumerate(names)})

    expected = [(person(4, 0), person(9, 0)), (), (person(9, 2), person(4, 2))]
    assert played(exported / "lab.bodies.csv")[0] == expected
    assert played(exported / "lab.nobody.csv")[0] == [(), (), ()]


@pytest.mark.parametrize("port", ["bodies", "nobody"])
def test_the_columns_follow_from_the_type_alone(exported, port):
    parts = [
        f"{part}_{axis}" for part in ("head", "left_hand", "right_hand", "hip") for axis in "xyz"
    ]
    assert list(pandas.read_csv(exported / f"lab.{port}.csv")) == ["time", "sent", "id", *parts]
    joints = pandas.read_csv(exported / f"lab.{port}.joints.csv")
    assert list(joints) == ["time", "sent", "row", "name", "x", "y", "z"]


def test_tables_that_were_parted_or_no_longer_match_say_so(exported, tmp_path):
    file = tmp_path / "lab.bodies.csv"
    header, *rows = (exported / file.name).read_text().splitlines()
    file.write_text("\n".join([header, *rows[1:]]))
    assert "there is no lab.bodies.joints.csv" in played(file)[1]
    joints = shutil.copy(exported / "lab.bodies.joints.csv", tmp_path)
    with pytest.raises(BadPipeline, match=r"matches no row of lab\.bodies\.csv"):
        played(file)
    with pytest.raises(BadPipeline, match=r"Play lab\.bodies\.csv"):
        played(joints)


BEFORE_JOINTS = Path(__file__).with_name("format-1-bodies.mcap")
"""Made by sensepipe 0.1. Never make it again."""
WATCH = """
class Watch(Sink):
    bodies: Queue[Bodies]

    def step(self):
        for seen in self.bodies:
            log("joints", *("+".join(body.joints) for body in seen.bodies))
"""


def test_bodies_recorded_before_they_had_joints_replay_and_export(pipe):
    first = Body(id=1, joints={"head": vec(0, 1.5, 2), "hip": vec(0, 1, 2)})
    both = (first, Body(id=2, joints={"left_hand": vec(1, 1, 3)}))
    recording = Recording(BEFORE_JOINTS)
    assert [seen.bodies for seen in recording.messages("people.bodies", Bodies)] == [both]
    assert [player.body for player in recording.messages("player.player", Player)] == [first]
    nodes = """
        nodes.people = { type = "files.bodies", file = "absent.csv" }
        nodes.watch = { type = "mine:Watch", in.bodies = "people" }
    """
    pipe.write(nodes, WATCH)
    pipe("replay", BEFORE_JOINTS, "p.toml", "--virtual-time")
    assert pipe.lines("joints") == ["head+hip left_hand"]
    pipe("export", BEFORE_JOINTS, "--to", "out")
    files = sorted((pipe.folder / "out").iterdir())
    assert [file.name for file in files] == ["people.bodies.csv", "player.player.csv"]
    assert played(files[0])[0] == [both]
