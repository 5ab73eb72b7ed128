"""Each fault in a pipeline is named, with its place and a likely fix."""

from pathlib import Path

import pytest

from sensepipe import BadPipeline
from sensepipe.graph.check import plan_file
from support.command import TABLE


@pytest.fixture
def faults(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def check(text, *overrides):
        Path("p.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        try:
            plan_file(Path("p.toml"), overrides)
        except BadPipeline as error:
            return [f"{place}: {text}" for place, text in error.problems]
        return []

    return check


def edited(old, new):
    assert old in TABLE
    return TABLE.replace(old, new, 1)


@pytest.mark.parametrize(
    "old, new, place, fix",
    [
        ("lower_left", "lower_lft", "nodes.table.lower_lft", "Did you mean lower_left?"),
        ('color = "red"', 'colour = "red"', "nodes.models.objects.rabbit.colour", "mean color?"),
        ('color = "red"', 'color = "rde"', "nodes.models.objects.rabbit.color", '"red"'),
        ('color = "red"', 'color = "#f008"', "nodes.models.objects.rabbit.color", "translucent"),
        ('color = "red"', 'color = "rgb(300,0,0)"', "nodes.models.objects.rabbit.color", "255"),
        ('mesh = "rabbit"', 'mesh = "rabit"', "nodes.models.objects.rabbit.mesh", "mean rabbit?"),
        ('mesh = "rabbit"', 'mesh = "a.obj"', "nodes.models.objects.rabbit.mesh", "no file"),
        ('mesh = "rabbit"', 'msh = "rabbit"', "nodes.models.objects.rabbit.msh", "mean mesh?"),
        ("size = 0.16", "size = -1", "nodes.models.objects.rabbit.size", "metres"),
        ('"track.viewer"', '"track.veiwer"', "nodes.eye.type", "Did you mean track.viewer?"),
        ('type = "track.viewer"', 'typ = "track.viewer"', "nodes.eye.type", '"typ"'),
        ('"track.viewer"', '"nowhere:Thing"', "nodes.eye.type", "No module named 'nowhere'"),
        ('"track.viewer"', '"json:JSONDecoder"', "nodes.eye.type", "not a node"),
        ("in.frame", "in.frme", "nodes.people.in.frme", "Did you mean frame?"),
        ("in.frame", "frame", "nodes.people.frame", "Did you mean in.frame?"),
        ('in.frame = "camera"', 'in.frame = "camra"', "nodes.people.in.frame", "mean camera?"),
        ('in.frame = "camera"', 'in.frame = "camera.fram"', "nodes.people.in.frame", "mean frame?"),
        ('in.frame = "camera"', "in.frame = 3", "nodes.people.in.frame", "in quotes"),
        ('in.frame = "camera"', "", "nodes.people.in.frame", 'Try "camera"'),
        ('in.eye = "eye"', 'in.eye = "people"', "nodes.table.in.eye", "track.viewer turns one"),
        ('in.eye = "eye"', 'in.eye = ["eye", "eye"]', "nodes.table.in.eye", "one source"),
        ("in.pointer", "in.poniter", "nodes.camera.fallback.in.poniter", "mean pointer?"),
        ('in.pointer = "window"', "hed = [0, 0, 1]", "nodes.camera.fallback.hed", "mean head?"),
        (
            '"sim.camera", in.pointer = "window"',
            '"scene.objects"',
            "nodes.camera.fallback",
            "no output",
        ),
        ("fallback =", "falback =", "nodes.camera.falback", "Did you mean fallback?"),
        ("rate = 60", "rate = -60", "nodes.window.rate", "must be from"),
        ("rate = 60", "rate = 0", "nodes.window.rate", "must be from"),
        ("rate = 60", "rate = nan", "nodes.window.rate", "finite"),
        ("rate = 60", 'rate = "60"', "nodes.window.rate", "needs a number"),
        ("rate = 60", 'restart = "yes"', "nodes.window.restart", "true or false"),
        ("[1280, 1044]", "[1280]", "nodes.window.size", "needs 2 values"),
        ("[1280, 1044]", "[1280, 100000]", "nodes.window.size[1]", "8192"),
        ("[0, 0.2, 1.05]", "[0, 0.2]", "nodes.eye.rest", "three numbers"),
        ("[0, 0.2, 1.05]", "[0, nan, 1]", "nodes.eye.rest", "finite"),
        ("[0, 0.2, 1.05]", '[0, "a", 1]', "nodes.eye.rest", "numbers"),
        ("[-0.53, -0.3, 0.09]", "[-0.3, -0.3, 0.09]", "nodes.table.lower_left", "no rectangle"),
        ("[-0.53, -0.3, 0.09]", "[-0.53, -0.3, 0.955]", "nodes.table.upper_left", "no rectangle"),
        (
            "[0.53, -0.3, 0.955]",
            "[530, -0.3, 0.955]",
            "nodes.table.lower_right",
            "Units are metres",
        ),
        ('in.eye = "eye"', 'in.eye = "eye"\nrate = 5', "nodes.table.rate", "renderer's rate"),
        ('"kinect.camera"', '"kinect.camera"\nfile = "gone.oni"', "nodes.camera.file", "no file"),
        (
            '"kinect.camera"',
            '"kinect.camera"\nfile = "p.toml"',
            "nodes.camera.file",
            "not an OpenNI",
        ),
        ("[nodes.camera]", "sed = 1\n[nodes.camera]", "sed", "Did you mean seed?"),
        ('"track.bodies"', "track.bodies", "line 12", "needs quotes"),
        ('"track.bodies"', "\u201ctrack.bodies\u201d", "line 12", "straight quotes"),
    ],
)
def test_one_slip_gives_one_fault(faults, old, new, place, fix):
    (fault,) = faults(edited(old, new))
    assert fault.startswith(f"{place}: ") and fix in fault


@pytest.mark.parametrize(
    "text, complaint",
    [
        ("", "there are no nodes"),
        ("nodes = 3", "give each node a table"),
        ("[nodes]\na = 3", "a node is a table"),
        ('[camera]\ntype = "sim.camera"', "Did you mean [nodes.camera]?"),
        ('[nodes."a/b"]\ntype = "sim.camera"', "a node's name"),
        ('[nodes.a]\ntype = "project.camera"', "feeds no renderer"),
        (TABLE.encode("utf-16"), "Save the file as UTF-8"),
        ("a = " + "[" * 5000, "not valid TOML"),
        ("#" * (1 << 20) + "\n", "limit of 1 MiB"),
    ],
    ids=range(9),
)
def test_a_file_that_is_no_pipeline(faults, text, complaint):
    assert complaint in "\n".join(faults(text))


@pytest.mark.parametrize(
    "override, complaint",
    [
        ("windw.rate=30", "Did you mean window?"),
        ("window.rat=30", "Did you mean rate?"),
        ("window.rate=fast", "needs a number"),
        ("window.rate", "node.key=value"),
        ("window=3", "node.key=value"),
        ("window.size.x=3", "not a table"),
        ("camera.fallback.rate=-1", "must be from"),
    ],
)
def test_a_faulty_override(faults, override, complaint):
    (fault,) = faults(TABLE, override)
    assert complaint in fault


def test_a_projector_feeds_one_renderer(faults):
    (fault,) = faults(TABLE + '[nodes.second]\ntype = "render.window"\nin.views = "table"')
    assert "feeds window and second" in fault


MINE = """
from enum import Enum
from sensepipe import *
class Pass(Filter):
    pose: In[Pose]
    out: Out[Pose]
class Device(Source):
    def wait(self, timeout): return False
class Clash(Source):
    now: float = 0
class Mode(Enum):
    FAST, SLOW = 1, 2
class Save(Sink):
    rate: float = 10
    mode: Mode = Mode.FAST
    to: OutputPath = "a.csv"
    plain = 3
class Odd(Message):
    when: set[int]
class SendsOdd(Source):
    odd: Out[Odd]
"""


def test_a_loop_needs_a_node_that_news_does_not_wake(faults):
    Path("mine.py").write_text(MINE)
    loop = "".join(f'[nodes.{a}]\ntype = "mine:Pass"\nin.pose = "{b}"\n' for a, b in ["ab", "ba"])
    (fault,) = faults(loop)
    assert "a -> b -> a would spin" in fault
    assert faults(loop, "a.rate=10") == []


def test_faults_in_the_users_own_classes(faults):
    Path("mine.py").write_text(MINE)
    assert "uses that name" in faults('[nodes.a]\ntype = "mine:Clash"')[0]
    assert "Odd.when cannot be sent" in faults('[nodes.a]\ntype = "mine:SendsOdd"')[0]
    grouped = "".join(f'[nodes.{name}]\ntype = "mine:Device"\ngroup = "g"\n' for name in "ab")
    assert "cannot share a process" in faults(grouped)[0]
    Path("typo.py").write_text("import sensepipe\nsensepipe.Sauce")
    assert "(typo.py, line 2)" in faults('[nodes.a]\ntype = "typo:Node"')[0]
    Path("json.py").write_text(MINE)
    assert "Rename json.py" in faults('[nodes.a]\ntype = "json:Pass"')[0]


def test_settings_of_the_users_own(faults):
    Path("mine.py").write_text(MINE)
    one = '[nodes.a]\ntype = "mine:Save"\n'
    assert faults(one, "a.mode=slow") == []
    assert 'Choose from: "fast", "slow"' in faults(one, "a.mode=quick")[0]
    assert "must be from" in faults(one, "a.rate=-5")[0]
    assert "annotate it" in faults(one, "a.plain=4")[0]
    assert "nodes.a.to writes a.csv too" in faults(one + one.replace(".a]", ".b]"))[0]


def test_the_limits_on_readers_and_nodes_are_exact(faults):
    def trackers(count):
        readers = [f'[nodes.n{i}]\ntype = "track.bodies"\nin.frame = "c"\n' for i in range(count)]
        return '[nodes.c]\ntype = "sim.camera"\n' + "".join(readers)

    def scenes(count):
        return "".join(f'[nodes.n{i}]\ntype = "scene.objects"\n' for i in range(count))

    assert faults(trackers(32)) == faults(scenes(128)) == []
    assert "limit is 32" in faults(trackers(33))[0]
    assert "limit is 128" in faults(scenes(129))[0]
