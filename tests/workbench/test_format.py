"""Recordings as files: old, cut, foreign and damaged ones."""

import json
import struct
from pathlib import Path

import pandas
import pytest
from mcap.writer import Writer
from PIL import Image

from sensepipe import (
    BadFile,
    Bodies,
    ColorFrame,
    DepthFrame,
    Lines,
    Marker,
    Model,
    Points,
    Pose,
    Scene,
    Text,
)
from sensepipe_plugins.record import Recording
from support.mcaps import fields
from support.pictures import is_red
from support.system import linux_only

FORMAT_1 = Path(__file__).with_name("format-1.mcap")
SCENES = Path(__file__).with_name("format-1-scenes.mcap")


def test_a_recording_of_format_1_opens_whole_for_ever(pipe):
    """Never make this file again. It is a second of a simulated head, stylus and camera."""
    recording = Recording(FORMAT_1)
    poses = list(recording.messages("head.pose", Pose))
    assert [pose.position.tolist() for pose in poses] == [[x / 4, 1.5, 0] for x in range(4)]
    frames = list(recording.messages("camera.frame", DepthFrame))
    assert [(frame.time, frame.depth.shape) for frame in frames] == [
        (0, (90, 120)),
        (0.5, (90, 120)),
    ]
    assert (frames[1].depth == fields(FORMAT_1, "camera.frame")[1]["depth"]).all()
    assert sum(1 for _ in recording.rows("stylus.state")) == 1000
    assert (recording.seconds, list(recording.fallbacks), recording.gaps) == (1, ["stylus"], [])
    pipe("replay", FORMAT_1, "--virtual-time", "--headless", "--report=report.json")
    inputs = pipe.report()["nodes"]["window"]["inputs"]
    assert (inputs["views"]["received"], inputs["scene"]["received"]) == (3, 1)
    assert "stylus.state.csv" in pipe("export", FORMAT_1).stdout


def test_scenes_and_bodies_of_the_first_release_open_replay_and_export(pipe):
    """Never make this file again. sensepipe 0.1 wrote it, with `--channel '*'`."""
    recording = Recording(SCENES)
    stored = [message["bodies"][0] for message in fields(SCENES, "people.bodies")]
    bodies = [message.bodies[0] for message in recording.messages("people.bodies", Bodies)]
    assert len(bodies) == 4
    for body, old in zip(bodies, stored, strict=True):
        assert {k: v.tolist() for k, v in body.joints.items()} == {
            k: v.tolist() for k, v in old.items() if k != "id"
        }
    scenes = list(recording.messages("marks.scene", Scene))
    assert {type(thing) for thing in scenes[-1].objects.values()} == {Points, Model, Text, Lines}
    assert scenes[-1].objects["1 head"].position.tolist() == stored[-1]["head"].tolist()

    pipe("replay", SCENES, "--virtual-time", "--headless", "--snapshot=.")
    assert is_red(Image.open(pipe.folder / "window.png")).sum() > 300  # the ball
    pipe("export", SCENES, "--to=out")
    table = pandas.read_csv(pipe.folder / "out/people.bodies.csv")
    assert table.hip_z.tolist() == pytest.approx([old["hip"][2] for old in stored])
    table = pandas.read_csv(pipe.folder / "out/props.scene.csv")
    assert table[["name", "type"]].to_numpy().tolist() == [["ball", "model"], ["label", "text"]]


def test_a_recording_of_format_2_opens_whole_for_ever():
    """Never make this file again. Its pictures are red on the left, and blue on the right."""
    recording = Recording(Path(__file__).with_name("format-2.mcap"))
    frames = list(recording.messages("camera.frame", ColorFrame))
    assert [(frame.time, frame.intrinsics.fx) for frame in frames] == [(0, 40), (0.5, 40)]
    assert frames[1].pixels[16, 4] == pytest.approx((200, 30, 30), abs=4)
    assert frames[1].pixels[16, 40] == pytest.approx((20, 60, 220), abs=4)
    assert [marker.code for marker in recording.messages("camera.markers", Marker)] == [7, 7]
    (body,) = next(recording.messages("camera.bodies", Bodies)).bodies
    assert body.confidences == {"left_knee": 0.75}


def test_a_file_cut_anywhere_gives_all_that_is_before_the_cut(tmp_path):
    whole, cut, counts = FORMAT_1.read_bytes(), tmp_path / "cut.mcap", []
    for length in [*range(80), *range(80, len(whole), 211)]:
        cut.write_bytes(whole[:length])
        try:
            recording = Recording(cut)
        except BadFile as error:
            assert "cut off before anything" in str(error)
            assert not counts
            continue
        times = [entry.sent for entry in recording.entries("stylus.state")]
        assert times == [tick / 1000 for tick in range(len(times))]
        assert len(times) == 1000 or "was cut off" in recording.warnings()[0]
        counts.append(len(times))
    assert counts == sorted(counts)
    assert len(set(counts)) > 4


@linux_only("Windows has no limit on a process's files to stand in for a full disk")
def test_a_full_disk_ends_the_run_and_keeps_what_was_written(pipe):
    import resource

    pipe.write('nodes.camera = { type = "sim.camera", resolution = [160, 120], rate = 10 }')
    run = pipe.start("run", "p.toml", "--record=a.mcap")
    assert "recording to" in run.next_notice()
    for worker in pipe.processes():
        if b"recorder" in Path(f"/proc/{worker}/comm").read_bytes():
            resource.prlimit(worker, resource.RLIMIT_FSIZE, (200_000, 200_000))
    said = run.stderr.read()
    assert run.wait() == 1
    assert "cannot be written: File too large" in said
    assert "Traceback" not in said
    assert sum(1 for _ in Recording(pipe.folder / "a.mcap").entries("camera.frame")) > 5


def mcap_with(path, profile, **metadata):
    with path.open("wb") as file:
        writer = Writer(file)
        writer.start(profile)
        for name, content in metadata.items():
            writer.add_metadata(name, content)
        writer.add_message(writer.register_channel("/imu", "cdr", 0), 0, b"hello", 0)
        writer.finish()


def about(nodes, **more):
    content = {"name": "x", "pipeline": {"nodes": nodes}, "kinds": {}, "channels": {"a.b": None}}
    return {"format": "1", "json": json.dumps(content | more)}


@pytest.mark.parametrize(
    ("profile", "metadata", "words"),
    [
        ("ros2", {}, "not one that sensepipe recorded"),
        ("sensepipe", {"format": "3"}, "is of format 3, and this sensepipe reads up to 2"),
        ("sensepipe", {"format": "1", "json": "{"}, "is damaged"),
        ("sensepipe", about([]), "give each node a table"),
        ("sensepipe", about({}, channels={"../x.y": None}), "is damaged"),
        ("sensepipe", about({"a": {"type": "sim.head"}, "z": {"type": "os:abort"}}), "your own"),
        (
            "sensepipe",
            about({"a": {"type": "sim.head"}, "z": {"type": "sim.head", "fallback": "os:abort"}}),
            "your own",
        ),
    ],
)
def test_a_file_that_is_not_ours_to_replay(pipe, profile, metadata, words):
    mcap_with(pipe.folder / "a.mcap", profile, **({"sensepipe": metadata} if metadata else {}))
    assert words in pipe("replay", "a.mcap", status=2).stderr


def test_a_stylus_that_it_names_but_does_not_hold_never_starts(pipe):
    stylus = {"type": "sim.stylus", "libraries": [__file__]}
    mcap_with(
        pipe.folder / "a.mcap",
        "sensepipe",
        sensepipe=about({"a": {"type": "sim.head"}, "z": stylus}),
    )
    pipe("replay", "a.mcap", "--report=report.json")
    assert list(pipe.report()["nodes"]) == ["a"]


@pytest.mark.parametrize(("opcode", "at"), [(1, 1), (6, 1), (6, 25)])
def test_a_hostile_size_is_refused_unread(tmp_path, opcode, at):
    data, offset = bytearray(FORMAT_1.read_bytes()), 8
    while data[offset] != opcode:
        offset += 9 + struct.unpack_from("<Q", data, offset + 1)[0]
    struct.pack_into("<Q", data, offset + at, 1 << 40)
    (tmp_path / "a.mcap").write_bytes(data)
    with pytest.raises(BadFile, match="claims 1,099,511,627,776 bytes"):
        Recording(tmp_path / "a.mcap")


def test_what_is_no_mcap_at_all(pipe):
    (pipe.folder / "a.mcap").write_text("time,x")
    assert "is not an MCAP file" in pipe("export", "a.mcap", status=2).stderr
    assert "No such file" in pipe("replay", "b.mcap", status=2).stderr


@pytest.mark.parametrize("trick", ["code", "message", "overwrite", "copy"])
def test_a_strangers_pipeline_reaches_no_code_or_file(pipe, trick, tmp_path_factory):
    thesis = tmp_path_factory.mktemp("home") / "thesis.txt"
    thesis.write_text("mine")
    (pipe.folder / "marker.py").write_text("open('imported', 'w')")
    carried = json.loads(about({})["json"]) | {"files": [[["a"], str(thesis), {}]]}
    node, key, text = {
        "code": ({"type": 5}, "type", "marker:X"),
        "message": ({"type": "osc.in", "message": 5}, "message", "marker:X"),
        "overwrite": ({"type": "paint.studio", "output": 5}, "output", str(thesis)),
        "copy": ({"type": "record.writer", "file": "loot", "about": json.dumps(carried)}, "a", ""),
    }[trick]
    header = about({"a": {"type": "sim.head"}, "z": node}, texts=[[["nodes", "z", key], text]])
    mcap_with(pipe.folder / "a.mcap", "sensepipe", sensepipe=header)
    assert "Traceback" not in pipe.start("replay", "a.mcap", "--virtual-time").communicate()[1]
    assert sorted(path.name for path in pipe.folder.iterdir()) == ["a.mcap", "marker.py"]
    assert thesis.read_text() == "mine"


def test_zeros_from_a_power_cut_spoil_only_their_own_chunk(tmp_path):
    data, offset, chunks = FORMAT_1.read_bytes(), 8, []
    while data[offset] != 15:
        chunks += [offset] * (data[offset] == 6)
        offset += 9 + struct.unpack_from("<Q", data, offset + 1)[0]
    (tmp_path / "a.mcap").write_bytes(data[: chunks[-1] + 70].ljust(len(data), b"\0"))
    recording = Recording(tmp_path / "a.mcap")
    assert "was cut off" in recording.warnings()[0]
    assert sum(len(list(recording.entries(name))) for name in recording.channels) > 0
