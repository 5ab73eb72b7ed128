"""Studies through the `pipe` command: wiring, folders, recordings, replays and the examples."""

import json
import shutil
import subprocess
import sys
import tomllib

import pytest

from sensepipe import Stylus
from sensepipe_plugins.record import Recording
from support.command import ROOT, eventually
from support.studies import logged, rows_in

PIPELINE = """
nodes.window.type = "mine:Screen"
nodes.window.in.scene = "study"
nodes.person = { type = "mine:Person", in.markers = "study.markers" }

[nodes.study]
type = "mine:Quick"
in.keys = "person"
in.hand = "person"
conditions = "c.csv"
repeats = 3
input_delay = 0.02
farewell = ""
"""
NODES = """
from sensepipe import Study
from support.studies import Screen

class Person(Source):
    "Answers about as late as it may, so that only the moment of arrival decides some trials."
    markers: Queue[Marker]
    keys: Out[Key] = external()
    hand: Out[Pose] = external()
    rate = 500
    _due = None

    def step(self):
        self.hand.send(Pose(position=vec(self.now, 0, 0)))
        for marker in self.markers:
            self._pressed = marker.time + self.rng.uniform(0.03, 0.05)
            self._due = self._pressed + self.rng.choice([0, 0.03])
        if self._due and self.now >= self._due:
            self.keys.send(Key(time=self._pressed, name="j"))
            self._due = None

class Quick(Study):
    hand: In[Pose]

    def trial(self, word: str):
        onset = yield self.show(word, frames=2, marker=word)
        key = yield self.key("j", within=0.05)
        seconds = key and key.time - onset.time
        return {"seconds": seconds, "x": self.hand.latest().position[0], "luck": self.rng.random()}
"""


@pytest.fixture
def quick(pipe):
    pipe.write(PIPELINE, NODES)
    (pipe.folder / "c.csv").write_text("word\na\nb\nc\nd\n", "utf-8")
    pipe.environment["PYTHONPATH"] = str(ROOT / "tests")
    return pipe


def test_a_real_sitting_is_killed_and_resumed_and_replays_to_the_same_table(quick):
    folder, whose = quick.folder / "results/007/sitting-1", "--set=study.participant=007"
    log = folder / "log.jsonl"
    with quick.start("run", "p.toml", whose):
        eventually(lambda: log.exists() and log.read_bytes().count(b"\n") > 2)
        quick.kill_all()
    eventually(lambda: not quick.processes())
    assert quick.run(whose).ended == "study: its 12 trials are done"
    table = (folder / "trials.csv").read_bytes()
    rows = rows_in(folder / "trials.csv")
    assert [row["trial"] for row in rows] == [str(number) for number in range(1, 13)]
    assert sorted(row["word"] for row in rows) == sorted("abcd" * 3)
    assert {(row["participant"], row["pilot"]) for row in rows} == {("007", "False")}

    part = folder / "part-2"
    as_run = tomllib.loads((part / "pipeline.toml").read_text("utf-8"))["nodes"]["study"]
    assert (as_run["participant"], as_run["in"]["shown"]) == ("007", "window.shown")
    assert {"mine.py", "c.csv", "p.toml"} <= {file.name for file in (part / "source").iterdir()}
    assert "sensepipe" in json.loads((part / "versions.json").read_text("utf-8"))
    for number, flags in enumerate([["--virtual-time"], ["--speed", 3]], 1):
        quick("replay", part / "recording.mcap", "p.toml", *flags)
        again = quick.folder / f"results/replays/007/sitting-1-replay-{number}/trials.csv"
        assert again.read_bytes() == table

    hands = Recording(part / "recording.mcap").trials("person.hand")
    later = [row for row in logged(folder) if row["part"] == 2]
    assert list(hands) == [row["trial"] for row in later]
    for row in later:
        assert all(row["began"] <= each["time"] <= row["ended"] for each in hands[row["trial"]])
    assert sum(map(len, hands.values())) > len(later)

    files = set(folder.rglob("*"))
    assert "never overwritten" in quick("run", "p.toml", whose, status=2).stderr
    assert (set(folder.rglob("*")), (folder / "trials.csv").read_bytes()) == (files, table)


def test_a_study_that_fails_and_restarts_within_its_run_goes_on_and_replays(quick):
    once = """
class Flaky(Quick):
    def trial(self, word: str):
        row = yield from super().trial(word)
        if self.this_trial.number == 3 and not Path("failed").exists():
            log("failed")
            raise RuntimeError("a slip")
        return row
"""
    quick.write(PIPELINE.replace('"mine:Quick"', '"mine:Flaky"\nrestart = true'), NODES + once)
    assert "a slip" in quick.run("--virtual-time").stderr
    table = quick.folder / "results/pilots/unnamed/sitting-1/trials.csv"
    assert sorted(row["word"] for row in rows_in(table)) == sorted("abcd" * 3)
    replay = ("replay", table.parent / "part-1/recording.mcap", "p.toml", "--virtual-time")
    assert "cut short" not in quick(*replay).stderr
    again = quick.folder / "results/replays/unnamed/sitting-1-replay-2/trials.csv"
    assert again.read_bytes() == table.read_bytes()
    assert "the replay was cut short" in quick(*replay, "--for", 0.1).stderr


def example(pipe, name, most_lines):
    assert len((ROOT / "examples" / name / "study.py").read_text("utf-8").splitlines()) < most_lines
    for file in (ROOT / "examples" / name).glob("study.*"):
        shutil.copy(file, pipe.folder)


PARTICIPANT = """
class Screens(Screen):
    scene: Many[Scene]

    def draw(self, ctx, view):
        for each in self.scene:
            each.latest()

class Participant(Source):
    "Presses both plates as deep, and answers by the force."
    state: Queue[Stylus]
    keys: Out[Key] = external()
    rate = 0.5

    def step(self):
        states = list(self.state)
        felt = [[s.force[1] for s in states if side * s.position[0] > 0] for side in (-1, 1)]
        if all(felt):
            left, right = map(max, felt)
            self.keys.send(Key(name="1" if left > right else "2"))
"""


def test_the_plates_are_felt_by_a_simulated_stylus_but_only_in_a_pilot(pipe):
    example(pipe, "stiffness", 30)
    pipe.write("", "from support.studies import Screen\n" + PARTICIPANT)
    pipe.environment["PYTHONPATH"] = str(ROOT / "tests")
    presses = [
        (0.8, -1, 0),
        (1, -1, -0.024),
        (1.2, -1, 0),
        (1.4, 1, 0),
        (1.6, 1, -0.024),
        (1.8, 1, 0),
    ]
    path = [f"{2 * trial + t},{0.035 * x},{y},0" for trial in range(5) for t, x, y in presses]
    (pipe.folder / "path.csv").write_text("\n".join(["time,x,y,z", *path]), "utf-8")
    settings = ["study.in.keys=someone", "someone.type=mine:Participant", "someone.in.state=stylus"]
    settings += ["stylus.fallback.path=path.csv", "stylus.fallback.hand=rigid", "study.repeats=1"]
    settings += ["window.type=mine:Screens", "study.participant=P1"]
    settings += ["study.factors.comparison=[260, 340]", "study.instructions="]
    flags = ["--virtual-time", *(f"--set={each}" for each in settings)]
    refusal = pipe.run(*flags, file="study.toml", status=1).stderr
    assert (
        "cannot stand in for a device in a real sitting" in refusal and "Traceback" not in refusal
    )
    pipe.run(*flags, "--set=study.pilot=true", file="study.toml")
    assert not (pipe.folder / "results/P1/sitting-1/trials.csv").exists()
    folder = pipe.folder / "results/pilots/P1/sitting-1"
    marks = [(row["correct"], row["pilot"], row["stand_ins"]) for row in logged(folder)]
    assert marks == [(True, True, "stylus")] * 4
    states = Recording(folder / "part-1/recording.mcap").trials("stylus.state", Stylus)
    assert [len(own) for own in states.values()] == pytest.approx([2000] * 4, abs=2)


def test_a_pilot_of_the_depth_study_finds_its_observer_and_replays(pipe):
    example(pipe, "depth", 50)
    pipe.run("--pilot", "--set=study.staircases.gap.trials=150", file="study.toml")
    folder = pipe.folder / "results/pilots/unnamed/sitting-1"
    (found,) = rows_in(folder / "thresholds.csv")
    assert float(found["threshold"]) == pytest.approx(0.005, rel=0.25)
    recording = folder / "part-1/recording.mcap"
    markers = Recording(recording).trials("study.markers")
    for row in logged(folder):
        texts = [each["text"] for each in markers[row["trial"]]]
        assert texts == [f"discs {row['nearer']}", f"answer {row['answer']}"]
    pipe("replay", recording, "study.toml", "--virtual-time")
    again = pipe.folder / "results/replays/unnamed/sitting-1-replay-1/trials.csv"
    assert again.read_bytes() == (folder / "trials.csv").read_bytes()


@pytest.mark.wine
def test_a_new_study_is_piloted_with_one_flag(pipe):
    assert "--pilot" in pipe("new", "--study", "mine").stdout
    report = pipe.run("--pilot", file="mine/mine.toml")
    assert report.ended == "study: its 12 trials are done" and "window" not in report.nodes
    rows = rows_in(pipe.folder / "mine/results/pilots/unnamed/sitting-1/trials.csv")
    assert {row["pilot"] for row in rows} == {"True"}
    assert all(0.3 <= float(row["seconds"]) <= 0.9 for row in rows)


def test_a_pilot_checks_the_whole_pipeline_and_a_real_sitting_takes_no_simulation(quick):
    told = quick("run", "p.toml", "--pilot", "--set=window.sise=1", status=2).stderr
    assert "1 problem" in told and "Did you mean size?" in told
    flags = ["--set=head.type=sim.head", "--set=study.participant=P1"]
    assert "head is a simulation" in quick("check", "p.toml", *flags, status=2).stderr
    assert not (quick.folder / "results").exists()


def test_the_package_loads_no_plugin_until_study_is_asked_for():
    code = """if True:
        import sys
        from sensepipe import Scene, tables
        assert not [name for name in sys.modules if name.startswith("sensepipe_plugins")]
        from sensepipe import Study
        assert Study is sys.modules["sensepipe_plugins.study"].Study
    """
    subprocess.run([sys.executable, "-c", code], check=True)
