"""Messages, pipelines and recordings."""

import io
import json
import tomllib

import numpy as np
import tomlkit

import sensepipe as sp
from sensepipe.graph.check import check, plan_file
from sensepipe_plugins.record import Recording
from sensepipe_plugins.record.replay_rewriter import ReplayRewriter
from support.command import ROOT
from support.fuzz.damage import damaged, saved, twisted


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
