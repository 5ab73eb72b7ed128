"""Tables of movement, motion capture, and a study's conditions and log."""

import json
import shutil
from pathlib import Path

import sensepipe as sp
from sensepipe.testing import Rig
from sensepipe_plugins.sim.controller_path import ControllerPath
from support.command import ROOT
from support.fuzz.damage import damaged, one_damaged, saved, twisted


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


def joint_rows():
    bodies = b"".join(b"0.0%d,1,0,1.6,2\n" % n for n in range(9))
    joints = b"".join(b"0.0%d,%d,left_knee,0,0.5,2\n" % (n, n) for n in range(9))
    files = {
        "a.csv": b"time,id,head_x,head_y,head_z\n" + bodies,
        "a.joints.csv": b"time,row,name,x,y,z\n" + joints,
    }

    def attempt(rng):
        one_damaged(files, rng)
        with Rig("files.bodies", file="a.csv") as rig:
            rig.run(0.05)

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

    def changed(rng):
        if rng.random() < 0.5:
            return damaged(log, rng)
        entries = list(map(json.loads, log.splitlines()))[:-1]  # the last ends the sitting
        at = rng.randrange(len(entries))
        entries[at] = twisted(entries[at], rng)
        return "".join(f"{json.dumps(entry)}\n" for entry in entries).encode()

    def attempt(rng):
        shutil.rmtree("out", ignore_errors=True)
        if rng.random() < 0.5:
            return run(damaged(table, rng), 1)
        file.parent.mkdir(parents=True)
        file.write_bytes(saved("log.jsonl", changed(rng)).read_bytes())
        return run(table, 1)

    return attempt
