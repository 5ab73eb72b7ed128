"""Windows beside Linux: one pipeline on the two, and each one's recordings on the other."""

import os
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from support.command import PIPE, ROOT
from support.machines import NODES
from support.system import IS_WINE, host_path, run_on_host

pytestmark = [
    pytest.mark.wine,
    pytest.mark.skipif(not IS_WINE, reason="only under Wine are both systems at hand"),
]

LINUX_PIPE = ROOT / ".venv/bin/pipe"
SHARED = """
machines = { linux = "127.0.0.1", windows = "127.0.0.2" }
nodes.stamp = { type = "mine:Stamp", rate = 20, pixels = 20_000 }
nodes.tally = { type = "mine:Tally", in.stamped = "stamp", to = "at windows", machine = "windows" }
nodes.reply = { type = "mine:Stamp", rate = 20, pixels = 20_000, machine = "windows" }
nodes.count = { type = "mine:Tally", in.stamped = "reply", to = "at linux" }
nodes.things = { type = "scene.objects", objects.ball = { mesh = "sphere", color = "red" } }
nodes.enough = { type = "mine:Enough", in.scene = "things", machine = "windows" }
"""
ENOUGH = """
class Enough(Sink):
    scene: In[Scene]
    rate = 10

    def step(self):
        notes = [Path("at linux"), Path("at windows")]
        if all(file.exists() and file.read_text().count("\\n") > 40 for file in notes):
            log("notes", *self.scene.latest().objects)
            self.end_run()
"""
SHOWN = """
nodes.head = { type = "sim.head", position = [0, 0, 1] }
nodes.things = { type = "scene.objects", objects.tile.mesh = "modèles/tile.obj" }
nodes.view = { type = "project.camera", in.pose = "head" }
nodes.window = { type = "render.window", in.views = "view", in.scene = "things", size = [64, 64] }
"""
TILE = "mtllib tile.mtl\nusemtl a\nv -1 -1 0\nv 1 -1 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n"


def on_linux(folder, script, *before):
    """Runs a script there, with none of Wine's variables. `pipe` is Linux's."""
    place = shlex.quote(host_path(folder))
    lines = ["set -e", f"cd {place}", f"export HOME={place} LANG=C.UTF-8 PATH=$1:$PATH", script]
    variables = ["PATH=/usr/sbin:/usr/bin", "OPENBLAS_NUM_THREADS=1"]
    shell = ["sh", "-c", "\n".join(lines), "-", LINUX_PIPE.parent]
    return run_on_host("env", "-i", *variables, *before, *shell)


def test_they_share_a_pipeline(pipe):
    if run_on_host("id", "-u") != "0\n":
        (pytest.fail if os.environ.get("CI") else pytest.skip)("network namespaces need root")
    pipe.write(SHARED, NODES + ENOUGH)
    prefix = shlex.quote(host_path(Path("C:/")).partition("/dosdevices/")[0])
    # Wine's server makes its programs' sockets. So the namespace needs its own, and a prefix.
    # That is on a mount that only the namespace sees: under Wine, pytest's clean-up follows links.
    script = f"""
        ip link set lo up
        mkdir prefix
        mount -t tmpfs tmpfs prefix
        cp {prefix}/*.reg {prefix}/.update-timestamp prefix
        ln -s {prefix}/drive_c {prefix}/dosdevices prefix
        export WINEPREFIX=$PWD/prefix WINEDEBUG=-all
        export WINEDLLOVERRIDES={shlex.quote(os.environ["WINEDLLOVERRIDES"])}
        pipe keys p.toml
        pipe run p.toml --machine=linux >linux.said 2>&1 &
        wine {shlex.quote(host_path(PIPE))} run p.toml --machine=windows --for=60 \\
            --report=report.json </dev/null 2>&1 | cat
    """
    apart = ["unshare", "--net", "--pid", "--mount-proc", "--kill-child"]
    said = on_linux(pipe.folder, script, "timeout", "--signal=KILL", 150, *apart)
    assert not any((pipe.folder / "prefix").iterdir())
    assert pipe.lines() == ["ball"], (said, pipe.lines("linux.said"))
    link = pipe.report()["nodes"]["link"]["details"]["linux"]
    assert (link["state"], link["bad"]) == ("up", 0)
    for name in ("at linux", "at windows"):
        values, _, true_age, age = np.array([row.split() for row in pipe.lines(name)], float).T
        assert (np.diff(values) > 0).all()
        assert np.median(abs(age - true_age)) < 0.02  # Windows' wall clock ticks at 15.6 ms


@pytest.mark.parametrize("recorder", ["linux", "windows"])
def test_a_recording_and_its_mesh_replay_on_the_other(pipe, recorder):
    def command(system, *words):
        words = [*words, "--virtual-time", "--headless", f"--snapshot={system}"]
        pipe(*words) if system == "windows" else on_linux(pipe.folder, "pipe " + shlex.join(words))
        return np.asarray(Image.open(pipe.folder / system / "window.png").convert("RGB"), int)

    pipe.write(SHOWN)
    (models := pipe.folder / "modèles/bleu").mkdir(parents=True)
    Image.new("RGB", (2, 2), "blue").save(models / "été.png")
    (models.parent / "tile.mtl").write_text("newmtl a\nmap_Kd bleu\\été.png\n", "utf-8")
    (models.parent / "tile.obj").write_text(TILE)
    live = command(recorder, "run", "p.toml", "--for=0.1", "--record=a.mcap")
    shutil.rmtree(models.parent)
    (pipe.folder / "p.toml").unlink()
    replayed = command({"linux": "windows", "windows": "linux"}[recorder], "replay", "a.mcap")
    red, _, blue = live[32, 32]
    assert blue > red + 100
    assert abs(live - replayed).mean() < 1
