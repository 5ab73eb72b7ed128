"""`pipe export`."""

import csv
import json
import re
import signal
import struct
from contextlib import nullcontext
from pathlib import Path

import av
import numpy as np
import pandas
import pytest
from PIL import Image

from sensepipe.testing import Rig
from sensepipe_plugins.record import Recording
from sensepipe_plugins.record.layout import Layout
from support.command import ROOT, eventually
from support.mcaps import fields
from support.system import linux_only

TEXTS = ["=1+1", "+x", "-x", "@x", " =x", "\tx", 'plain, "quoted"\nand é']
TALK = f"""
class Words(Message):
    text: str
    level: float = -1

class Talk(Source):
    words: Out[Words] = external()
    bodies: Out[Bodies] = external()

    def step(self):
        for text in {TEXTS!r}:
            self.words.send(Words(text=text))
        self.bodies.send(Bodies())
        two = Body(id=1, head=vec(1, 2, 3)), Body(id=2, hip=vec(4, 5, 6))
        self.bodies.send(Bodies(time=-0.5, bodies=two))
        self.finish()
"""


@pytest.fixture
def talked(pipe):
    pipe.write('nodes.talk.type = "mine:Talk"', TALK)
    pipe.run("--virtual-time", "--record=a.mcap")
    return pipe.folder / "a"


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_table_has_a_row_for_each_body(pipe, talked, kind):
    pipe("export", "a.mcap", f"--format={kind}")
    table = getattr(pandas, f"read_{kind}")(talked / f"talk.bodies.{kind}")
    expected = [(0, 0, np.nan, np.nan, np.nan), (-0.5, 0, 1, 2, np.nan), (-0.5, 0, 2, np.nan, 6)]
    np.testing.assert_equal(table[["time", "sent", "id", "head_y", "hip_z"]].to_numpy(), expected)


def test_text_stays_text_in_a_spreadsheet_and_nothing_is_overwritten(pipe, talked):
    for kind in ("csv", "csv", "parquet"):
        pipe("export", "a.mcap", f"--format={kind}")
    with (talked / "talk.words-2.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert [row["text"] for row in rows] == [f"'{text}" for text in TEXTS[:-1]] + TEXTS[-1:]
    assert rows[0]["level"] == "-1"
    assert pandas.read_parquet(talked / "talk.words.parquet")["text"].tolist() == TEXTS


def test_depth_is_a_clip_that_plays_and_a_renderer_is_a_video(pipe):
    flags = ["--virtual-time", "--for=0.5", "--set=window.size=[321, 240]", "--set=window.rate=20"]
    pipe("run", "kinect-table.toml", *flags, "--record=a.mcap", "--snapshot=.")
    pipe("export", "a.mcap", "--to=out")
    with Rig("files.depth", folder=str(pipe.folder / "out/camera.frame")) as clip:
        clip.run()
        played = [frame.depth for frame in clip.sent("frame")]
    assert np.array_equal(
        played, [f["depth"] for f in fields(pipe.folder / "a.mcap", "camera.frame")]
    )
    camera = json.loads((pipe.folder / "out/camera.frame/camera.json").read_text())
    assert camera["rate"] == pytest.approx(30)

    pipe("export", "a.mcap", "--to=out/films", "--video=window")
    with av.open(pipe.folder / "out/films/window.mp4") as movie:
        frames = [(frame.time, frame.to_ndarray(format="rgb24")) for frame in movie.decode(video=0)]
    assert [time for time, _ in frames] == pytest.approx(np.arange(11) / 20)
    last = np.asarray(Image.open(pipe.folder / "window.png"), float)[:, :320]
    assert abs(frames[-1][1] - last).mean() < last.mean() / 4
    assert "Did you mean window?" in pipe("export", "a.mcap", "--video=windo", status=2).stderr


def test_a_clip_with_gaps_plays_each_frame_at_its_time(pipe):
    times = [5, 5.1, 5.2, 5.7, 5.8]
    camera = "scale=0.001, intrinsics=Intrinsics(fx=9, fy=9, cx=2, cy=2)"
    frame = f"DepthFrame(time=t, depth=np.full((4, 4), 10 * t, 'u2'), {camera})"
    folder = exported(pipe, "DepthFrame", f"[{frame} for t in {times}]")
    with Rig("files.depth", folder=str(folder / "study.trial")) as clip:
        clip.run()
        played = clip.sent("frame")
    assert [frame.time for frame in played] == pytest.approx(np.subtract(times, 5))
    assert [frame.depth[0, 0] for frame in played] == [50, 51, 52, 57, 58]


TYPES = """
class Siren(Thing):
    name: str
    size: str
    colors: tuple[str, ...]
    pixels_start: int
    samples: NDArray[np.float32]
    gains: dict[str, float]

class Ball(Model):
    charge: float

class Hit(Record):
    n: int
    at: Vec3 | None = None
    joints: dict[str, Vec3] = {}

class Tree(Record):
    size: int
    branches: tuple["Tree", ...] = ()

class Trial(Message):
    n: int = 0
    score: float | None = None
    emg: NDArray[np.float32] | None = None
    aim: Vec3 | None = None
    aim_x: float = 7
    joints: dict[str, Vec3] = {}
    hits: tuple[Hit, ...] = ()
    misses: tuple[Hit, ...] = ()
    delays: tuple[float, ...] = ()
    blob: bytes = b""
    tree: Tree | None = None

class Shot(Message):
    n: int = 0
    trace: np.ndarray | None = None
    hits: tuple[Hit, ...] = ()
"""


def exported(pipe, kind, messages, *flags, name="visit"):
    """The folder, for a run in which `study.trial` sends those messages."""
    study = f"""
class Study(Source):
    trial: Out[{kind}] = external()

    def step(self):
        for message in {messages}:
            self.trial.send(message)
        self.finish()
"""
    pipe.write('nodes.study.type = "mine:Study"', TYPES + study)
    pipe.run("--virtual-time", f"--record={name}.mcap")
    pipe("export", f"{name}.mcap", *flags)
    return pipe.folder / name


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_long_runs_of_like_messages_keep_every_value_among_unlike_ones(pipe, kind):
    messages = """[
        Stylus(
            time=n / 7,
            position=vec(n / 3, -1e-300 * n, float('inf') if n == 600 else 1e22),
            orientation=[0, 0, 1, 0] if n == 1200 else np.float32([0, 0.6, 0, 0.8]),
            buttons=n,
            touching=n % 3 == 0,
            touched=['=a', 'b,"c"', 'é'][n % 3],
        )
        for n in range(1700)
    ]"""
    folder = exported(pipe, "Stylus", messages, f"--format={kind}")
    table, n = getattr(pandas, f"read_{kind}")(folder / f"study.trial.{kind}"), np.arange(1700)
    expected = {
        "time": n / 7,
        "position_x": n / 3,
        "position_y": -1e-300 * n,
        "position_z": np.where(n == 600, np.inf, 1e22),
        "orientation_y": np.where(n == 1200, 0, np.float32(0.6)),
        "buttons": n,
        "touching": n % 3 == 0,
    }
    for name, values in expected.items():
        assert table[name].tolist() == pytest.approx(values.tolist(), rel=1e-15, abs=0), name
    assert table["touched"].tolist()[-5:-2] == ["'=a" if kind == "csv" else "=a", 'b,"c"', "é"]


def lines_in(path):
    return [tuple(json.loads(line).values()) for line in path.read_text().splitlines()]


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_the_layout_follows_from_the_type_whatever_was_sent(pipe, kind):
    full = "Trial(emg=np.ones(3), aim=vec(1, 2, 3), score=2, misses=(Hit(n=1), Hit(n=2)))"
    sessions = {"none": "[]", "bare": "[Trial()]", "full": f"[{full}]"}
    layouts, read = [], getattr(pandas, f"read_{kind}")
    for name, messages in sessions.items():
        folder = exported(pipe, "Trial", messages, f"--format={kind}", name=name)
        layouts.append({path.name: read(path) for path in folder.glob(f"*.{kind}")})
    columns = [{name: list(table) for name, table in own.items()} for own in layouts]
    assert columns[0] == columns[1] == columns[2]
    assert [len(own[f"study.trial.{kind}"]) for own in layouts] == [0, 1, 1]
    trial = layouts[2][f"study.trial.{kind}"]
    assert " ".join(trial).startswith("time sent n score emg_start emg_stop emg_shape aim_x aim_y")
    assert trial[["aim_x", "aim_x_"]].to_numpy().tolist() == [[1, 7]]
    assert layouts[2][f"study.trial.misses.{kind}"].n.tolist() == [1, 2]


def test_arrays_and_dicts_are_matched_to_rows_as_the_manual_says(pipe, monkeypatch):
    shapes = [(3,), (0,), (17,), (64, 500), ()]
    joints = "{f'j{k}': vec(n, k, 0) for k in range(n % 3)}"
    trial = f"Trial(n=10 + n, emg=np.full(shape, n / 2, np.float32), joints={joints})"
    exported(pipe, "Trial", f"[{trial} for n, shape in enumerate({shapes})]")
    monkeypatch.chdir(pipe.folder)
    manual = (ROOT / "docs/recordings.md").read_text("utf-8")
    exec(re.search(r"```python\n(import json.*?)```", manual, re.S)[1], found := {})
    np.testing.assert_equal(found["emg"], [np.full(s, n / 2) for n, s in enumerate(shapes)])
    assert [array.shape for array in found["emg"]] == shapes
    assert found["numbers"].dtype == np.float32
    joints = [[11, "j0", 1, 0], [12, "j0", 2, 0], [12, "j1", 2, 1], [14, "j0", 4, 0]]
    assert found["joints"][["n", "name", "x", "y"]].to_numpy().tolist() == joints
    recording = Recording("visit.mcap")
    assert [row["emg"].shape for row in recording.rows("study.trial")] == shapes
    assert [row["row"] for row in recording.rows("study.trial", "joints")] == [1, 2, 2, 4]


def test_a_dict_within_each_of_several_records_points_to_that_records_row(pipe):
    hits = "Hit(n=5), Hit(n=6, joints={'knee': vec(1, 2, 3)})"
    folder = exported(pipe, "Shot", f"[Shot(), Shot(n=1, trace=np.arange(4), hits=({hits}))]")
    shots = pandas.read_csv(folder / "study.trial.csv")
    np.testing.assert_equal(shots[["n", "hits_n"]].to_numpy(), [(0, np.nan), (1, 5), (1, 6)])
    joints = pandas.read_csv(folder / "study.trial.joints.csv")
    assert joints[["row", "name", "z"]].to_numpy().tolist() == [[2, "knee", 3]]
    assert shots[["trace_start", "trace_stop"]].to_numpy().tolist() == [[0, 0], [0, 4], [0, 4]]


def test_arrays_of_mixed_types_keep_every_number(pipe):
    arrays = "np.arange(3, dtype='u1'), [-300], np.array([0.1]), np.array([2**60 + 1]), None"
    folder = exported(pipe, "Shot", f"[Shot(trace=array) for array in ({arrays})]")
    assert np.load(folder / "study.trial.trace.npy").tolist() == [0, 1, 2, -300, 0.1]
    assert lines_in(folder / "study.trial.extra.jsonl") == [(3, "trace", [2**60 + 1])]


def test_what_the_type_did_not_foresee_is_kept_beside_the_table(pipe):
    tree = "Tree(size=1, branches=(Tree(size=2),))"
    trials = f"[Trial(blob=b'ab', delays=(0.5,), tree={tree}), Trial(n=2**63, aim=vec(4, 5))]"
    folder = exported(pipe, "Trial", trials, "--format=parquet")
    assert lines_in(folder / "study.trial.extra.jsonl") == [(1, "n", 2**63), (1, "aim", [4, 5])]
    branch = (0, "value", {"size": 2, "branches": []})
    assert lines_in(folder / "study.trial.tree_branches.extra.jsonl") == [branch]
    assert np.load(folder / "study.trial.blob.npy").tobytes() == b"ab"
    assert pandas.read_parquet(folder / "study.trial.delays.parquet").value.tolist() == [0.5]
    folder = exported(pipe, "Pose", "[Controller(position=vec(0, 0, 0), trigger=0.5)]", name="b")
    assert (0, "trigger", 0.5) in lines_in(folder / "study.trial.extra.jsonl")


def test_a_scenes_things_share_one_table(pipe):
    things = "'a': Text(text='hi'), 'b': Model(mesh='box', size=(1, 2, 3), position=vec(4, 5, 6))"
    folder = exported(pipe, "Scene", f"[Scene(objects={{{things}}})]")
    table = pandas.read_csv(folder / "study.trial.csv").astype(object).fillna("")
    rows = [["a", "text", "hi", "", 0], ["b", "model", "", 3, 5]]
    assert table[["name", "type", "text", "size_2", "position_y"]].to_numpy().tolist() == rows


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_plugins_kind_of_thing_loses_no_field_even_to_a_shipped_name(pipe, kind):
    siren = "Siren(name='n', size='big', colors=('red',), pixels_start=7, gains={'a': 2.0}, "
    siren += "samples=np.array([[0.5, 1]], 'f4'), parent='b', position=vec(1, 2, 3))"
    scene = f"[Scene(objects={{'a': {siren}, 'b': Ball(mesh='box', charge=4.0)}})]"
    folder = exported(pipe, "Scene", scene, f"--format={kind}")
    table = getattr(pandas, f"read_{kind}")(folder / f"study.trial.{kind}")
    assert table["type"].tolist() == ["siren", "model/ball"]
    assert (table.parent[0], table.position_z[0], table.mesh[1]) == ("b", 3, "box")
    beside = [
        (0, "name_", "n"),
        (0, "colors_", ["red"]),
        (0, "pixels_start_", 7),
        (0, "samples", [[0.5, 1]]),
        (0, "gains", {"a": 2}),
        (1, "charge", 4),
    ]
    if kind == "csv":
        assert table["size"][0] == "big"
    else:
        beside.insert(0, (0, "size", "big"))
    assert lines_in(folder / "study.trial.extra.jsonl") == beside


def test_a_recording_of_format_1_keeps_its_columns(pipe):
    pipe("export", Path(__file__).with_name("format-1.mcap"), "--to=out")
    assert pandas.read_csv(pipe.folder / "out/head.pose.csv").position_x.tolist()[:2] == [0, 0.25]
    assert pandas.read_csv(pipe.folder / "out/stylus.workspace.csv").size_x.tolist() == [0.16]
    assert {path.suffix for path in pipe.folder.glob("out/*") if path.is_file()} == {".csv"}


def test_a_failed_export_leaves_nothing(pipe):
    whole = Path(__file__).with_name("format-1.mcap").read_bytes()
    data, offset, ends = bytearray(whole), 8, []
    while data[offset] != 15:
        is_chunk = data[offset] == 6
        offset += 9 + struct.unpack_from("<Q", data, offset + 1)[0]
        ends += [offset] * is_chunk
    data[ends[-1] - 20] ^= 255
    (pipe.folder / "a.mcap").write_bytes(data)
    assert "is damaged" in pipe("export", "a.mcap", status=2).stderr
    assert [path.name for path in pipe.folder.iterdir()] == ["a.mcap"]


@linux_only("Windows has no limit on a process's files to stand in for a full disk")
def test_an_export_that_fills_the_disk_leaves_nothing(pipe):
    import resource

    (pipe.folder / "a.mcap").write_bytes(Path(__file__).with_name("format-1.mcap").read_bytes())

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    for flag in ("--format=csv", "--format=parquet"):
        said = pipe("export", "a.mcap", flag, status=2, preexec_fn=fill_the_disk).stderr
        assert "cannot be written" in said
    assert [path.name for path in pipe.folder.iterdir()] == ["a.mcap"]


def test_an_interrupted_video_leaves_nothing(pipe):
    pipe.write("""
        nodes.head = { type = "sim.head", rate = 0.01 }
        nodes.view = { type = "project.camera", in.pose = "head" }
        nodes.window = { type = "render.window", size = [64, 48], in.views = "view", rate = 0.01 }
    """)
    pipe.run("--virtual-time", "--headless", "--for=10000", "--record=a.mcap")
    export = pipe.start("export", "a.mcap", "--video=window", "--set=window.rate=100")
    eventually(lambda: any(path.is_file() for path in pipe.folder.glob("a/**/*")))
    export.send_signal(signal.SIGINT)
    export.communicate()
    assert export.returncode != 0
    assert not (pipe.folder / "a").exists()


@pytest.mark.parametrize("past", [0, 1])
def test_a_type_of_10_000_parts(past):
    fields = {f"a{number}": "float" for number in range(10_000 + past)}
    schema = json.dumps({"record": "Wide", "fields": fields, "extends": []})
    with pytest.raises(ValueError, match="over 10000 parts") if past else nullcontext():
        assert len(Layout(schema).tables[0].columns) == 10_002
