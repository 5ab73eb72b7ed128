"""What Windows asks of files and output: long paths, forbidden names, locks and code pages."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from sensepipe import BadFile, platform
from sensepipe.assets import load_surface
from sensepipe.tools import write_settings
from sensepipe_plugins.record import Recording, attachments
from sensepipe_plugins.record.format import AttachedFile
from support.command import ROOT
from support.locks import locked
from support.system import IS_WINDOWS, windows_only

SQUARE = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 0\n"
SHOW = r"""
nodes.head = { type = "sim.head", rate = 10 }
nodes.still = { type = 'own nodes\mine.py:Still' }
nodes.view = { type = "project.camera", in.pose = "still" }
nodes.room.type = "scene.objects"
nodes.room.objects.card = { mesh = 'Modèles\carte.obj', size = 9, lit = false }
nodes.con = { type = "render.window", in.views = "view", in.scene = "room", size = [16, 16] }
"""
STILL = """
from sensepipe import *

class Still(Source):
    pose: Out[Pose]

    def step(self):
        self.pose.send(Pose(position=vec(0, 0, 1)))
        self.finish()
"""
BLANK = "class Blank(Renderer): pass"
is_locked_by_opening = windows_only("an open file is not locked on Linux")


def write_card(folder):
    folder.mkdir(parents=True)
    faces = "mtllib carte.mtl\nusemtl a\nf 1/1 2/1 3/1 4/1\n"
    (folder / "carte.obj").write_text(SQUARE + faces, "utf-8")
    (folder / "carte.mtl").write_text("newmtl a\nKd 1 1 1\nmap_Kd rouge.png\n", "utf-8")
    Image.new("RGB", (2, 2), "red").save(folder / "rouge.png")


def middle_of(picture):
    with Image.open(picture) as image:
        return image.convert("RGB").getpixel((8, 8))


@pytest.mark.wine
def test_a_long_path_with_spaces_and_accents_is_run_recorded_replayed_and_exported(pipe):
    plain = pipe.folder.joinpath(*["Étude 研究 " + "x" * 80] * 3)
    deep = Path(f"\\\\?\\{plain}") if IS_WINDOWS else plain
    write_card(deep / "Modèles")
    (deep / "own nodes").mkdir()
    (deep / "own nodes/mine.py").write_text(STILL, "utf-8")
    (deep / "p.toml").write_bytes(SHOW.replace("\n", "\r\n").encode("utf-8-sig"))
    if IS_WINDOWS:
        shutil.copy(ROOT / "tests/support/max_path.py", pipe.folder / "sitecustomize.py")
        pipe.environment["PYTHONPATH"] = str(pipe.folder)
    near, quick = plain.relative_to(pipe.folder), ["--virtual-time", "--headless", "--for=0.2"]
    outputs = [f"--record={near / 'a.mcap'}", f"--report={plain / 'r.json'}"]
    said = pipe("run", plain / "p.toml", *quick, *outputs, f"--snapshot={near}").stderr
    assert f"recording to {plain / 'a.mcap'}" in said and "con_.png" in said
    assert middle_of(deep / "con_.png") == (255, 0, 0)
    assert json.loads((deep / "r.json").read_bytes())["status"] == 0
    (carried,) = Recording(deep / "a.mcap").about.files
    assert Path(carried.path).expanduser() == plain / "Modèles/carte.obj"
    assert "\\" not in carried.path

    shutil.rmtree(deep / "Modèles")
    said += pipe("replay", near / "a.mcap", *quick, f"--snapshot={near / 'again'}").stderr
    assert middle_of(deep / "again/con_.png") == (255, 0, 0)
    said += pipe("export", near / "a.mcap", f"--to={near / 'out'}", "--format=parquet").stdout
    assert str(near / "out/head.pose.parquet") in said
    assert (deep / "out/head.pose.parquet").read_bytes().endswith(b"PAR1")
    assert "\\\\?" not in said
    shutil.rmtree(deep)


def test_names_that_windows_cannot_hold_lose_no_snapshot_or_export(pipe):
    colors = {"Left": "red", "left": "lime", "left-2": "blue", "nul": "white"}
    window = 'type = "mine:Blank", size = [16, 16]'
    lines = [f'nodes.{k} = {{ {window}, background = "{v}" }}' for k, v in colors.items()]
    rates = {"Head": 10, "head": 20, "COM1": 30}
    lines += [f'nodes.{k} = {{ type = "sim.head", rate = {v} }}' for k, v in rates.items()]
    pipe.write("\n".join(lines), BLANK)
    flags = ["--virtual-time", "--headless", "--for=0.1", "--snapshot=shots", "--record=a.mcap"]
    said = pipe.run(*flags, *(f"--channel={name}.pose" for name in rates)).stderr
    assert {path.name: middle_of(path) for path in pipe.folder.glob("shots/*")} == {
        "Left.png": (255, 0, 0),
        "left-3.png": (0, 255, 0),
        "left-2.png": (0, 0, 255),
        "nul_.png": (255, 255, 255),
    }
    assert "left: its snapshot is left-3.png" in said
    pipe("export", "a.mcap")
    rows = {path.name: len(path.read_bytes().splitlines()) - 1 for path in pipe.folder.glob("a/*")}
    assert rows == {"Head.pose.csv": 1, "head.pose-2.csv": 2, "COM1_.pose.csv": 3}


class Attached:
    """Stands in for a recording from the other system, which carries these files."""

    path = Path("a.mcap")

    def __init__(self, files):
        self.digests = {name: attachments.digest_of(data) for name, data in files.items()}
        self.attachment = {attachments.digest_of(data): data for data in files.values()}.get

    def unpack(self, original):
        return attachments.unpacked(self, AttachedFile((), original, self.digests))


@pytest.mark.wine
def test_attachments_that_windows_cannot_hold_are_unpacked_and_found(own_folders, tmp_path):
    colors = {"A.png": 10, "a.png": 20, "aux/12:30.png": 30, "x./b.png": 40}
    files = {"con.obj": f"{SQUARE}mtllib nul.mtl\n".encode(), "nul.mtl": b""}
    for name, grey in colors.items():
        Image.new("RGB", (1, 1), (grey,) * 3).save(tmp_path / "p.png")
        files["con.obj"] += f"usemtl m{grey}\nf 1/1 2/1 3/1\n".encode()
        files["nul.mtl"] += f"newmtl m{grey}\nKd 1 1 1\nmap_Kd {name}\n".encode()
        files[name] = (tmp_path / "p.png").read_bytes()
    surface = load_surface(str(Attached(files).unpack("/no-home/ada/con.obj")))
    greys = [np.asarray(Image.open(f)).max() for f in surface.other_files if f.suffix == ".png"]
    assert sorted(greys) == list(colors.values())
    unpacked = [path.name for path in platform.state_folder().rglob("*")]
    assert len({name.lower() for name in unpacked}) == len(unpacked)
    assert not {"con.obj", "nul.mtl", "aux", "12:30.png", "x."} & set(unpacked)


@pytest.mark.parametrize("original", [r"C:\nobody\a.ply", "C:/nobody/a.ply", "/no-home/a.ply"])
def test_a_path_of_the_other_system_gives_way_to_the_copy(
    own_folders, tmp_path, monkeypatch, original
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.ply").write_bytes(b"ply")
    assert Attached({"a.ply": b"ply"}).unpack(original).read_bytes() == b"ply"


def test_no_attachment_is_unpacked_outside_its_folder(own_folders):
    for name in (r"..\..\a.ply", r"C:\a.ply", "C:a.ply"):
        file = Attached({name: b"ply"}).unpack("gone.ply")
        assert file.resolve().parents[1] == (platform.state_folder() / "replays").resolve()
    with pytest.raises(BadFile):
        Attached({"../a.ply": b"ply"}).unpack("gone.ply")


@pytest.mark.wine
def test_piped_output_is_utf8_whatever_the_code_page(pipe):
    nodes = """
        class Say(Source):
            def step(self):
                print("→ 头")
                self.say("é → 头")
                self.finish()
    """
    pipe.write('nodes."头".type = "mine:Say"', nodes)
    pipe.environment["PYTHONIOENCODING"] = "cp1252"
    done = pipe.run("--virtual-time")
    assert done.stdout == "→ 头\n" and "头: é → 头" in done.stderr
    assert "头" in pipe("graph", "p.toml").stdout


def test_a_terminal_that_is_not_utf8_gets_escapes_and_no_error():
    code = """if True:
        import io, sys
        from sensepipe import platform
        class Terminal(io.TextIOWrapper):
            def isatty(self): return True
        sys.stdout = Terminal(sys.stdout.buffer, "cp437")
        platform.prepare_output()
        print("\\xe9 \\u5934", end="", flush=True)
    """
    assert subprocess.check_output([sys.executable, "-c", code]) == b"\x82 \\u5934"


@pytest.mark.wine
@pytest.mark.parametrize("command", [["schema"], ["nodes", "sim.head"]], ids=["long", "short"])
def test_a_reader_that_has_gone_is_no_error_to_show(pipe, command):
    reading, writing = os.pipe()
    os.close(reading)
    assert pipe(*command, stdout=writing, status=1).stderr == ""
    os.close(writing)


@pytest.mark.wine
@is_locked_by_opening
def test_a_calibration_is_kept_beside_a_pipeline_that_is_held_open(tmp_path):
    (file := tmp_path / "p.toml").write_bytes(b"[nodes.a]\r\nx = [0.0]\r\n")
    with file.open("rb"):
        said = write_settings(file, "a", {"x": [1.5]})
    assert "is unchanged" in said and "p-2.toml" in said
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {
        "p.toml": b"[nodes.a]\r\nx = [0.0]\r\n",
        "p-2.toml": b"[nodes.a]\r\nx = [1.5]\r\n",
    }


@is_locked_by_opening
def test_a_report_and_a_snapshot_are_kept_beside_those_that_are_held_open(pipe):
    pipe.write('nodes.w = { type = "mine:Blank", size = [16, 16], background = "red" }', BLANK)
    for name in ("w.png", "report.json"):
        (pipe.folder / name).write_bytes(b"old")
    with locked(pipe.folder / "w.png"), locked(pipe.folder / "report.json"):
        flags = ["--headless", "--for=0.1", "--snapshot=.", "--report=report.json"]
        said = pipe("run", "p.toml", *flags).stderr
    assert "w-2.png" in said and "report-2.json" in said
    assert middle_of(pipe.folder / "w-2.png") == (255, 0, 0)
    assert json.loads((pipe.folder / "report-2.json").read_bytes())["status"] == 0
