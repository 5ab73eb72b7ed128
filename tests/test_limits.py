"""Each limit that the docs state, at it and just past it. Large files are sparse."""

import os
import re
import socket
import struct
import time
from contextlib import ExitStack, nullcontext
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from numpy.typing import NDArray
from PIL import Image
from pythonosc.osc_packet import OscPacket
from websockets.exceptions import ConnectionClosed

from sensepipe import (
    BadMessage,
    BadPipeline,
    DeviceError,
    Group,
    Instances,
    Key,
    Message,
    Scene,
    Study,
    Stylus,
    pack,
    state_folder,
    unpack,
    vec,
)
from sensepipe.testing import Rig
from sensepipe_plugins.record import Recording
from support.command import ROOT, eventually
from support.painter import CANVAS_Z, OMNI, write_canvas
from support.phones import TRUSTING, RawPhone
from support.physics import FLOOR, block, world
from support.studies import alone, logged, pilot
from support.vrpn import Lab, message, opening, pose

MIB = 1 << 20
TRIANGLE = b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
pytestmark = pytest.mark.parametrize("past", [0, 1], ids=["at", "past"])


@pytest.fixture(autouse=True)
def in_an_empty_folder(own_folders, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def padded(name, start, size):
    """Filled up with comments, each short enough for a CSV cell."""
    with Path(name).open("wb") as file:
        file.write(start + b"# ")
        for place in range(100_000, size - 4, 100_000):
            file.seek(place)
            file.write(b"\n# ")
        file.seek(size - 1)
        file.write(b"\n")
    return name


def skeleton(size):
    return {"file": padded("a.csv", b"time,head_x,head_y,head_z\n0,0,1,2\n", size)}


def mesh(size):
    return {"objects": {"a": {"mesh": padded("a.obj", TRIANGLE, size)}}}


def triangles(count):
    header = "ply\nformat binary_little_endian 1.0\nelement vertex 3\n"
    header += "".join(f"property float {axis}\n" for axis in "xyz")
    header += f"element face {count}\nproperty list uchar uchar vertex_indices\nend_header\n"
    Path("a.ply").write_bytes(header.encode() + np.eye(3, dtype="<f4").data + b"\3\0\1\2" * count)
    return {"objects": {"a": {"mesh": "a.ply"}}}


def clip(width):
    Path("camera.json").write_text('{"fx": 9, "fy": 9, "cx": 9, "cy": 9, "scale": 1, "rate": 9}')
    Image.new("I;16", (width, 4096)).save("0.png", compress_level=1)
    return {"folder": "."}


def field(width, height):
    rows = ["^".ljust(width, "c")] + ["c" * width] * (height - 1)
    Path("a.toml").write_text("field = '''\n{}'''".format("\n".join(rows)))
    return {"map": "a.toml"}


def grid(rows, points):
    shares = np.meshgrid(np.linspace(0, 1, points), np.linspace(0, 1, rows))
    return {"warp": {"grid": np.dstack(shares).tolist()}}


def mask(points):
    turns = np.linspace(0, 2 * np.pi, points, endpoint=False)
    return {"warp": {"masks": [(0.5 + 0.4 * np.c_[np.cos(turns), np.sin(turns)]).tolist()]}}


@pytest.mark.parametrize(
    ("node", "settings", "limit", "words"),
    [
        ("files.bodies", skeleton, 256 * MIB, "a.csv.*limit of 256 MiB"),
        ("scene.objects", mesh, 512 * MIB, "a.obj.*limit of 512 MiB"),
        ("scene.objects", triangles, 5_000_000, "a.ply.*5000001 triangles.*5,000,000"),
        ("files.depth", clip, 4096, "0.png.*limit of 4096 by 4096"),
        ("bunnyhop.game", lambda cells: field(cells, 40), 40, "limit of 40 cells"),
        ("bunnyhop.game", lambda cells: field(40, cells), 40, "limit of 40 cells"),
        ("scene.objects", lambda hertz: {"objects": {"a": {"tone": hertz}}}, 20_000, "to 20000 Hz"),
        ("render.window", lambda rows: grid(rows, 17), 17, "from 2 to 17 rows"),
        ("render.window", lambda points: grid(17, points), 17, "from 2 to 17 rows"),
        ("render.window", mask, 256, "from 3 to 256 points"),
        ("sim.stylus", lambda microns: {"radius": microns / 1e6}, 50_000, "radius.*0.05"),
    ],
    ids=[
        "skeleton",
        "mesh",
        "triangles",
        "clip",
        "columns",
        "rows",
        "tone",
        "warp rows",
        "warp points",
        "mask",
        "radius",
    ],
)
def test_a_setting(past, node, settings, limit, words):
    with pytest.raises(BadPipeline, match=words) if past else nullcontext():
        Rig(node, **settings(limit + past))  # whose check reads the whole file


class Rating(Study):
    def trial(self, choices: int = 2):
        return {"rating": (yield self.ask("How much?", range(choices)))}


def blocks_of(trials):
    return [{"repeats": min(trials - done, 10_000)} for done in range(0, trials, 10_000)]


@pytest.mark.parametrize(
    ("settings", "limit", "words"),
    [
        (lambda trials: {"blocks": blocks_of(trials)}, 100_000, "100,000 trials"),
        (lambda letters: {"participant": "é" * letters}, 64, "1 to 64 characters"),
    ],
    ids=["trials", "name"],
)
def test_a_study(past, settings, limit, words):
    with pytest.raises(BadPipeline, match=words) if past else nullcontext():
        with alone(Rating, Path.cwd(), **settings(limit + past)) as rig:
            rig.run(10)
        assert logged(next(Path().glob("pilots/*/sitting-1")))


def test_a_scale_has_11_choices(past):
    with pytest.raises(ValueError, match="2 to 11 choices") if past else nullcontext():
        assert pilot(Rating, Path.cwd(), factors={"choices": [11 + past]})[0]["rating"] in range(11)


def test_a_vrpn_message_of_64_kib(past):
    data = opening() + message(99, bytes(65_536 - 24 + past)) + pose(0)
    with pytest.raises(DeviceError, match="65537 bytes") if past else nullcontext(), Lab() as lab:
        rig = lab.open()
        for start in range(0, len(data), 8192):
            lab.send(data[start : start + 8192])
        assert eventually(lambda: rig.wait(0.01) or rig.sent("pose"))[0].tracked


def test_a_scene_has_100_000_things(past):
    with pytest.raises((BadMessage, ValueError), match="100,000") if past else nullcontext():
        scene = Scene(objects=dict.fromkeys(map(str, range(100_000 + past)), Group()))
        assert len(unpack(pack(scene), Scene).objects) == 100_000


def row_of_boxes(count):
    places = np.float32([(n % 100, 0, n // 100) for n in range(count)])
    return Instances(mesh="box", size=0.1, positions=places)


@pytest.mark.soak
@pytest.mark.parametrize(
    ("things", "words"),
    [
        (lambda n: {f"{k}": block(k) for k in range(1000 + n)}, "at most 1,000 things with a mass"),
        (lambda n: {"a": row_of_boxes(5000 + n)}, "over 5,000 copies"),
        (
            lambda n: dict.fromkeys("abcd", row_of_boxes(5000)) | dict.fromkeys("e" * n, FLOOR),
            "at most 20,000 convex pieces",
        ),
    ],
    ids=["masses", "copies", "pieces"],
)
def test_a_physics_world(past, things, words):
    with world(things(past)) as under_test:
        assert under_test.run(0.02)
    assert any(words in each for each in under_test.rig.said) == past


def machines(count):
    return "[machines]\n" + "".join(f'm{n} = "127.0.0.1:{7447 + n}"\n' for n in range(count))


@pytest.mark.parametrize(
    ("text", "limit", "words"),
    [(lambda size: "#" * (size - 30), MIB, "limit of 1 MiB"), (machines, 32, "limit is 32")],
    ids=["bytes", "machines"],
)
def test_a_pipeline(pipe, past, text, limit, words):
    pipe.write('nodes.a.type = "scene.garden"\n' + text(limit + past))
    assert (words in pipe("check", "p.toml", status=2 * past).stderr) == past


def test_a_queue_keeps_512_mib_of_large_messages(pipe, past):
    """The slot for the next message may hold one more."""
    nodes = f"""
        class Block(Message):
            data: NDArray[np.uint8]

        class Flood(Source):
            block: Out[Block]

            def start(self):
                for _ in range({32 + 2 * past}):
                    self.block.send(Block(data=self.block.empty((16 << 20) - 4096, np.uint8)))

            def step(self):
                self.finish()

        class Drain(Sink):
            block: Queue[Block]

            def step(self):
                for _ in self.block:
                    pass
    """
    pipe.write('nodes.a.type="mine:Flood"\nnodes.b = {type="mine:Drain", in.block="a"}', nodes)
    counts = (run := pipe.run()).nodes["b"]["inputs"]["block"]
    assert counts["received"] >= 32
    assert bool(counts["dropped"]) == bool(run.stderr) == past


@pytest.mark.parametrize("large", ["a.obj", "a.mtl"])
def test_a_file_that_a_recording_cannot_carry_is_named(pipe, past, large):
    files = {"a.obj": b"mtllib a.mtl\n" + TRIANGLE, "a.mtl": b"newmtl a\n"}
    for name, start in files.items():
        padded(name, start, 64 * MIB + past if name == large else 100)
    pipe.write('nodes.a = { type = "scene.objects", objects.a.mesh = "a.obj" }')
    said = pipe.run("--virtual-time", "--for=0.1", "--record=a.mcap", "--channel=a").stderr
    assert (large in Recording("a.mcap").about.files[0].digests) != past
    assert (f"{large} is not carried along" in said) == past


def test_a_record_of_160_mib(pipe, past):
    whole = (ROOT / "tests/workbench/format-1.mcap").read_bytes()
    with Path("a.mcap").open("wb") as file:
        file.write(whole[:8] + struct.pack("<BQ", 0x80, 160 * MIB + past))  # a private record
        file.seek(160 * MIB + past, os.SEEK_CUR)
        file.write(whole[8:])
    assert ("the limit is 167,772,160" in pipe("export", "a.mcap", status=2 * past).stderr) == past


class Row(Message):
    data: NDArray[np.float64]


def test_osc_sends_arrays_of_64_numbers(past):
    with socket.socket(type=socket.SOCK_DGRAM) as own:
        own.bind(("127.0.0.1", 0))
        own.settimeout(60)
        with Rig("osc.out", port=own.getsockname()[1]) as rig:
            rig.send("stream", pack(Row(data=np.ones(64 + past))))
        sent = {m.message.address: m.message.params for m in OscPacket(own.recv(2000)).messages}
    assert sent.get("/sensepipe/data") == (None if past else [1] * 64)


def test_200_strokes_can_be_undone(tmp_path, past):
    with Rig("paint.studio", mesh=write_canvas(tmp_path / "a.ply"), size=0.06) as rig:
        rig.send("workspace", OMNI)
        for stroke in range(200 + past):
            place = vec(stroke % 20 / 1000, stroke // 20 / 1000, CANVAS_Z)
            for buttons in (0, 1, 0):
                at = {"position": place, "proxy": place, "force": vec(0, 0, 0)}
                rig.send("state", Stylus(time=rig.now, buttons=buttons, **at))
        rig.run(0.1)
        painted = (rig.sent("model")[-1].objects["painting"].colors < 255).any(axis=1).sum()
        for _ in range(200 + past):
            rig.send("keys", Key(name="z", pressed=True))
        rig.run(0.1)
        left = (rig.sent("model")[-1].objects["painting"].colors < 255).any(axis=1).sum()
    assert (painted, left) == (200 + past, past)


def phone_link():
    return Rig("phone.link", host="127.0.0.1", port=0)


def url_of(rig):
    return re.search(r"https://\S+", rig.said[0])[0]


def test_a_phone_may_send_2_kib(past):
    with phone_link() as link:
        phone = RawPhone(url_of(link))
        phone.socket.send('{"type":"state","gravity":[0.5,0,0]}'.ljust(2048 + past))
        with pytest.raises(ConnectionClosed, match="1009") if past else nullcontext():
            phone.next("seat")
            assert eventually(lambda: link.sent("motion"))[0].gravity[0] == 0.5


def test_the_oldest_of_65_connections_makes_way(past):
    with phone_link() as link, ExitStack() as crowd:
        place = ("127.0.0.1", urlsplit(url_of(link)).port)
        lines = [crowd.enter_context(socket.create_connection(place, 30)) for _ in range(64 + past)]
        crowd.enter_context(TRUSTING.wrap_socket(lines[-1]))
        with pytest.raises(OSError) if past else nullcontext():
            crowd.enter_context(TRUSTING.wrap_socket(lines[0]))


def test_a_token_lasts_12_hours(past):
    with phone_link() as link:
        first = urlsplit(url_of(link)).path
    used = time.time() - 3600 * (12.1 if past else 11.9)
    os.utime(state_folder() / "phone/token-0", (used, used))
    with phone_link() as link:
        assert (urlsplit(url_of(link)).path != first) == past
