"""Feeds damaged input to what we parse: `python -m support.fuzz TARGET CASES SEED`.

Each case must succeed, or raise a SensepipeError, within its time and memory. The one that did
not is left in the current folder, as `case`.
"""

import copy
import io
import json
import os
import random
import re
import shutil
import signal
import sys
import tomllib
from collections import Counter
from contextlib import redirect_stderr, suppress
from pathlib import Path

import numpy as np
import tomlkit
import trimesh
from PIL import Image

import sensepipe as sp
from sensepipe.assets import load_sound, load_surface, vertex_colors
from sensepipe.graph.check import check, plan_file
from sensepipe.testing import Rig
from sensepipe_plugins.record import Recording
from sensepipe_plugins.record.replay_rewriter import ReplayRewriter
from sensepipe_plugins.sim.controller_path import ControllerPath
from sensepipe_plugins.sound.clips import resampled
from support.command import ROOT
from support.gltf import everything
from support.sounds import CODECS, encode, sine

CPU_SECONDS, MEMORY = 10, 2 << 30
EDGES = [b"\0", b"\xff", b"\x7f", b"\x80", b"\xff" * 4, b"\xff\xff\xff\x7f", b"\xff" * 8, bytes(8)]
NUMBERS = [
    b"-1",
    b"0",
    b"nan",
    b"inf",
    b"1e308",
    b"-1e308",
    b"4294967296",
    b"9" * 30,
    b"1e-320",
    b"",
]
VALUES = [0, -1, 2**62, 1e308, 1e-320, float("nan"), True, "", ".", "a.b.c", "é" * 300, [], {}]
VALUES += [[[]], [1, 2], [0, 0, 0], [1e308] * 3, ["a"], {"type": 1}, {"a": {}}, "camera", "a\0b"]
CASE = Path("case")


def damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 5])):
        at = rng.randrange(min(len(data), rng.choice([200, len(data)])) + 1)
        numbers = list(re.finditer(rb"-?[\d.]+", bytes(data[:4000])))
        match rng.randrange(7):
            case 0:
                del data[at:]
            case 1:
                del data[at : at + rng.randrange(1, 30)]
            case 2:
                data[at:at] = data[rng.randrange(at + 1) : at][:200]
            case 3:
                data[at : at + 1] = rng.randbytes(1)
            case 4 | 5 if numbers:
                data[slice(*rng.choice(numbers).span())] = rng.choice(NUMBERS)
            case _:
                edge = rng.choice(EDGES)
                data[at : at + len(edge)] = edge
    return bytes(data)


def twisted(document, rng):
    """Well formed, but with an odd value, or none, at some place."""
    document = copy.deepcopy(document)
    places, tables = [], [document]
    for table in tables:
        for key in list(table) if isinstance(table, dict) else range(len(table)):
            places.append((table, key))
            tables += [table[key]] * isinstance(table[key], dict | list)
    table, key = rng.choice(places)
    if rng.random() < 0.15:
        del table[key]
    else:
        other, its_key = rng.choice(places)
        table[key] = copy.deepcopy(rng.choice([*VALUES, *[other[its_key]] * 8]))
    return document


def saved(name, data):
    CASE.write_bytes(data)
    Path(name).write_bytes(data)
    return Path(name)


def layouts():
    lens = sp.Intrinsics(fx=1, fy=1, cx=1, cy=1)
    mesh = sp.Mesh(vertices=np.eye(3, dtype="f"), triangles=np.uint32([[0, 1, 2]]))
    things = {"a": sp.Model(mesh=mesh, color="red"), "b": sp.Text(text="hi")}
    messages = [
        sp.Pose(position=sp.vec(1, 2, 3)),
        sp.Bodies(bodies=(sp.Body(id=1, head=sp.vec(0, 1, 2)),)),
        sp.DepthFrame(depth=np.ones((100, 90), np.uint16), scale=1, intrinsics=lens),
        sp.Scene(objects=things | {"c": sp.Points(positions=np.ones((2, 3), "f"))}),
    ]

    def attempt(rng):
        raw = sp.pack(message := rng.choice(messages))
        data = damaged(raw.data.tobytes()[::-1], rng)[::-1]  # the fields are at the end
        raw = raw.replace(data=np.fromfile(saved("bytes", data), np.uint8))
        if rng.random() < 0.5:
            sp.pack(sp.unpack(raw, type(message)))  # which reads every array through
        else:
            sp.raw_from(sp.fields_in(raw), raw.schema)

    return attempt


def pipelines():
    texts = [file.read_text() for file in sorted(ROOT.glob("pipelines/*.toml"))]
    manual = (ROOT / "docs/projectors.md").read_text("utf-8")
    warped, blended = (block.partition("```")[0] for block in manual.split("```toml\n")[1:])
    texts.append(blended + warped[warped.index("warp.") :])

    def attempt(rng):
        text = rng.choice(texts)
        if rng.random() < 0.3:
            return plan_file(saved("p.toml", damaged(text.encode(), rng)))
        return plan_file(saved("p.toml", tomlkit.dumps(twisted(tomllib.loads(text), rng)).encode()))

    return attempt


def recordings():
    from mcap.reader import make_reader
    from mcap.writer import Writer

    whole = (ROOT / "tests/workbench/format-1.mcap").read_bytes()
    reader = make_reader(io.BytesIO(whole))
    notes, messages = list(reader.iter_metadata()), list(reader.iter_messages())[:12]

    def rewritten(rng):
        """With right checksums, so that the damage reaches further in."""
        writer, victim = Writer(file := io.BytesIO()), rng.choice([notes[0], *notes, *messages[:4]])
        writer.start("sensepipe")
        for note in notes:
            content = json.loads(note.metadata["json"])
            content = twisted(content, rng) if note is victim and content else content
            writer.add_metadata(note.name, note.metadata | {"json": json.dumps(content)})
        for each in messages:
            (schema, channel, message), which = each, rng.randrange(2) if each is victim else None
            parts = [schema.data, message.data]
            parts = [damaged(part, rng) if i == which else part for i, part in enumerate(parts)]
            id = writer.register_channel(
                channel.topic, "", writer.register_schema("", "", parts[0])
            )
            writer.add_message(id, message.log_time, parts[1], message.publish_time)
        writer.finish()
        return file.getvalue()

    def attempt(rng):
        data = damaged(whole, rng) if rng.random() < 0.4 else rewritten(rng)
        recording = Recording(saved("a.mcap", data))
        for channel in recording.channels:
            list(recording.rows(channel))
        rewriter = ReplayRewriter(recording, 0, None)
        check(rewriter.rewrite(rewriter.own_pipeline()))

    return attempt


def clips():
    Image.fromarray(np.arange(600, dtype=np.uint16).reshape(20, 30)).save(
        png := io.BytesIO(), "PNG"
    )
    camera = b'{"fx": 575, "fy": 575, "cx": 15, "cy": 10, "scale": 0.001, "rate": 30}'
    files = {"clip/camera.json": camera, "clip/0.png": png.getvalue(), "clip/1.png": png.getvalue()}
    Path("clip").mkdir()

    def attempt(rng):
        for name, data in files.items():
            Path(name).write_bytes(data)
        saved(name := rng.choice(list(files)), damaged(files[name], rng))
        with Rig("files.depth", folder="clip") as rig:
            rig.run(0.1)

    return attempt


def footage():
    import av

    from sensepipe_plugins.record.format import RecordedMessage, entry_in, stored

    pixels = np.random.default_rng(0).integers(0, 255, (16, 32, 3), np.uint8)
    files = {}
    for kind in ("mp4", "matroska"):
        with av.open(file := io.BytesIO(), "w", kind) as movie:
            stream = movie.add_stream("mpeg4", width=32, height=16)
            for frame in [av.VideoFrame.from_ndarray(pixels, "rgb24") for _ in range(3)] + [None]:
                movie.mux(stream.encode(frame))
        files[f"a.{kind}"] = file.getvalue()
    for kind in ("gif", "png", "jpeg"):
        more = (
            {"save_all": True, "append_images": [Image.fromarray(~pixels)]} if kind == "gif" else {}
        )
        Image.fromarray(pixels).save(file := io.BytesIO(), kind, **more)
        files[f"a.{kind}"] = file.getvalue()
    entry = stored(
        RecordedMessage(0, False, {"time": 0, "pixels": pixels}), sp.schema_of(sp.ColorFrame)
    )

    def attempt(rng):
        with suppress(ValueError):  # which a recording tells as damage
            entry_in(saved("entry", damaged(entry, rng)).read_bytes())
        file = saved(name := rng.choice(list(files)), damaged(files[name], rng))
        with Rig("webcam.camera", file=str(file)) as rig:
            rig.run(0.2)

    return attempt


def meshes():
    box, kinds = trimesh.creation.box(), ["obj", "ply", "stl", "stl_ascii", "off", "glb"]
    files = [(kind[:3], box.export(file_type=kind)) for kind in kinds]
    files.append(("ply", box.export(file_type="ply", encoding="ascii")))

    def attempt(rng):
        kind, data = rng.choice(files)
        name = f"{rng.random()}.{kind}"  # as meshes are cached by name
        path = saved(name, damaged(data.encode() if isinstance(data, str) else data, rng))
        load_surface(str(path))
        with Rig("sim.stylus") as rig:
            rig.send("scene", sp.Scene(objects={"a": sp.Model(mesh=path, size=0.05)}))
            rig.run(0.005)

    return attempt


def gltf():
    whole = everything()

    def attempt(rng):
        file = copy.copy(whole)
        if rng.random() < 0.3:
            file.data = bytearray(file.data)
            for at in rng.sample(range(len(file.data)), 6):
                file.data[at] = rng.choice([0, 0x7F, 0xFF, rng.randrange(256)])
        else:
            file.json = twisted(file.json, rng)
        surface = load_surface(str(saved("a.glb", file.encoded())))
        for part in surface.parts:
            vertex_colors(part)
        for clip in surface.rig.clips if surface.rig else ():
            surface.rig.pose(clip, [0, 0.5, 9])

    return attempt


def typed_files():
    rows = b"\n0,0,0.1,0\n0.01,0.01,0.1,0\n0.02,0,0.1,0.02\n"
    field = (ROOT / "plugins/sensepipe_plugins/bunnyhop/meadow.toml").read_bytes()
    readers = [
        ("sim.stylus", "path", b"time,x,y,z" + rows),
        ("sim.head", "path", b"time,x,y,z" + rows),
        ("files.bodies", "file", b"time,head_x,head_y,head_z" + rows),
        ("bunnyhop.game", "map", field),
    ]

    def attempt(rng):
        node, setting, data = rng.choice(readers)
        with Rig(node, **{setting: str(saved("typed", damaged(data, rng)))}) as rig:
            rig.run(0.03)

    return attempt


def controller_paths():
    table = b"time,x,y,z,grip,buttons,stick_x\n0,0,1,0,0,0,0\n0.01,0.01,1,0,1,17,-0.5\n"

    def attempt(rng):
        path = ControllerPath(saved("typed", damaged(table, rng)))
        for seconds in (0, 0.005, 9):
            path.controller(seconds, 0)

    return attempt


def motion_capture():
    from support.figures import LUNGE, bvh, motive

    frames = [({}, (0, 0, 0)), (LUNGE, (0, 0, 1))]
    extra = [("Marker", "A:LASI", (0, 1, 0)), ("Rigid Body", "Head", (0, 1, 0))]
    files = [("a.bvh", bvh(frames)), ("a.csv", motive({"A": frames}, "XYZ", extra=extra))]
    files.append(("a.csv", motive({"A": frames}, space="Local")))

    def attempt(rng):
        name, text = rng.choice(files)
        lines = text.encode().split(b"\n")
        at = rng.choice([rng.randrange(len(lines)), -2])
        lines[at] = damaged(lines[at], rng)
        with Rig("files.bodies", file=str(saved(name, b"\n".join(lines)))) as rig:
            rig.run(0.03)

    return attempt


def link_packets():
    from support.links import Pair

    def attempt(rng):
        pair = Pair()
        pair.send()
        pair.sender.send_heartbeat()
        pair.taker.receive(saved("packet", damaged(rng.choice(pair.wire), rng)).read_bytes())
        pair.pass_time(1, sending=True)
        assert pair.values[-1] == pair.sent, "the link has not recovered"

    return attempt


def link_pieces():
    from sensepipe_plugins.network.fragments import FRAGMENT_BYTES, Reassembler, fragments_of

    packet = random.Random(0).randbytes(2 * FRAGMENT_BYTES + 99)

    def attempt(rng):
        joiner, pieces = Reassembler(), list(fragments_of(packet))
        for piece in rng.choices(pieces, k=4):  # damage to the start, where its header is
            joiner.add(saved("piece", damaged(piece[:32], rng) + piece[32:]).read_bytes())
        assert list(map(joiner.add, pieces)) == [None, None, packet], "it has not recovered"

    return attempt


def lsl():
    from sensepipe_plugins.lsl import config, description, discovery, wire

    settings = b"[ports]\nBasePort = 16572\n[lab]\nKnownPeers = {a, b}\nSessionID = x\n"
    xml = b'<?xml version="1.0"?><info><name>a</name><v4address/><desc/></info>'
    packets = {
        discovery.query_in: b"LSL:shortinfo\r\nname='a'\r\n16572 99\r\n",
        lambda data: wire.time_answer(data, 13): b"LSL:timedata\r\n7 12.5\r\n",
        lambda data: wire.refusal(data, "uid"): b"LSL:streamfeed/110 uid",
        lambda data: description.as_xml(description.with_values(data, v4address="")): xml,
    }

    def attempt(rng):
        for read, packet in packets.items():
            with suppress(ValueError):  # on which the packet is passed over
                read(saved("packet", damaged(packet, rng)).read_bytes())
        config.read_config(saved("lsl_api.cfg", damaged(settings, rng)))

    return attempt


def sounds():
    files = []
    for container, codec in CODECS.items():
        files.append(encode(Path(f"whole.{container}"), sine(440, 0.2), codec).read_bytes())

    def attempt(rng):
        path = saved("sound", damaged(rng.choice(files), rng))
        resampled(load_sound(str(path)), 48_000, loop=rng.random() < 0.5)

    return attempt


def studies():
    from support.studies import alone

    class Judge(sp.Study):
        def trial(self, gap: float, side: str = "", place: sp.Vec3 | None = None, level: float = 1):
            return {"correct": (yield self.key("y", "n")).name == "y"}

    table = b'gap;side;place\n0,5;left;"[1, 2, 3]"\n2;right;\n'
    stairs = {"s": {"varies": "level", "range": [1, 9], "trials": 4}}

    def run(conditions, seconds):
        with alone(
            Judge, "out", conditions=str(saved("c.csv", conditions)), staircases=stairs
        ) as rig:
            rig.run(seconds)

    run(table, 2)
    log = (file := Path("out/pilots/P1/sitting-1/log.jsonl")).read_bytes()

    def attempt(rng):
        shutil.rmtree("out", ignore_errors=True)
        if rng.random() < 0.5:
            return run(damaged(table, rng), 1)
        file.parent.mkdir(parents=True)
        file.write_bytes(saved("log.jsonl", damaged(log, rng)).read_bytes())
        return run(table, 1)

    return attempt


TARGETS = [
    layouts,
    pipelines,
    recordings,
    clips,
    footage,
    meshes,
    gltf,
    typed_files,
    controller_paths,
    motion_capture,
    link_packets,
    link_pieces,
    lsl,
    sounds,
    studies,
]

if __name__ == "__main__":
    import resource

    target, cases, seed = sys.argv[1:]
    if "asan" not in os.environ.get("LD_PRELOAD", ""):  # which reserves terabytes
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    attempt, outcomes = globals()[target](), Counter()
    for case in range(int(cases)):
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)  # whose signal ends even native code
        try:
            with redirect_stderr(io.StringIO()):
                attempt(random.Random(f"{seed} {case}"))
            outcomes["read"] += 1
        except sp.SensepipeError:
            outcomes["refused"] += 1
    print(json.dumps(outcomes))
