"""What was written for version 0.1.0, or by it, works unchanged."""

import re
import shutil
import subprocess

import numpy as np
import pandas
import pytest

from release.user import wheel_of
from sensepipe_plugins.record import Recording
from support.command import ROOT
from support.installing import Installation
from support.painter import Script, read_painting
from support.systems import assert_drawn, busy, renderers_in

pytestmark = pytest.mark.timeout(900)

COMMIT = "9e7b5cf"
PIPELINES = [
    "bunnyhop", "kinect-table", "oculus-rift", "openvr", "openxr", "people", "phantom-paint",
    "realsense-window", "touch-depth", "vr-paint", "wall",
]  # fmt: skip
BLOCK = re.compile(r"(<!-- not run: .*? -->\n)?```(\w*)\n(.*?)```", re.S)
TABLE_KEY = re.compile(r"(?m)^\| `(\S+)` \|")
VIRTUAL = ["--virtual-time", "--for=0.5"]
# What the pages' fragments of Python leave to the reader.
IMPORTS = """
from unittest.mock import Mock
import numpy as np
from numpy.typing import NDArray
from sensepipe import *
open_wand, self = Mock(), Mock()
open_wand().read.return_value = (0.0, (1, 2, 3))
"""
CHECKS = """
assert unpack(pack(Touch(time=0, position=vec(1, 2, 3))), Touch).pressure == 1
assert self.forces.send.call_args[0][0].effects["click"].frequency == 120
with Rig(Wand, position=vec(0, 1, 0)) as rig:
    rig.wait(0.01)
    assert rig.sent("pose")[0].position.tolist() == [1, 3, 3]
"""


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    archive = subprocess.check_output(["git", "archive", COMMIT], cwd=ROOT)
    subprocess.run(["tar", "--extract"], input=archive, cwd=folder, check=True)
    return folder


@pytest.fixture(scope="session")
def first_release(python, tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("first"), python)
    return installation.add(wheel_of(COMMIT, installation.python, tmp_path_factory.mktemp("dist")))


@pytest.fixture(scope="session")
def current_release(wheel, python, source, tmp_path_factory):
    """With the extras that the old pages use, and the old example of a plugin."""
    wanted = [f"{wheel}[parquet,video]", "pandas", "msgpack", source / "examples/sensepipe-wobble"]
    return Installation(tmp_path_factory.mktemp("current"), python).add(*wanted)


@pytest.fixture
def then(first_release, user_of):
    return user_of(first_release)


@pytest.fixture
def now(current_release, user_of):
    return user_of(current_release)


def blocks(page, language):
    return [text for _, kind, text in BLOCK.findall(page.read_text()) if kind == language]


def shortened(script):
    """Each `pipe run` ends after half a second."""
    script = re.sub(r"  #.*| --for \d+", "", script)
    return re.sub(r"(?m)^pipe run .*", r"\g<0> --for 0.5", script)


@pytest.mark.parametrize("name", PIPELINES)
def test_a_pipeline_draws(now, source, name):
    file = source / f"pipelines/{name}.toml"
    now.run(file, "--for=1", f"--snapshot={name}")
    assert_drawn(file, now.folder / name)


@pytest.mark.parametrize("name", PIPELINES)
def test_a_recording_replays_and_exports(then, now, source, name):
    file = source / f"pipelines/{name}.toml"
    flags = [f"--set={renderer}.rate=10" for renderer in renderers_in(file)]
    flags += [*busy(name, then.folder, 1), "--record=old.mcap", "--channel=*", "--snapshot=then"]
    then.run(file, *VIRTUAL, *flags)
    then.call("pipe", "export", "old.mcap", "--to=then")
    now.call("pipe", "replay", "old.mcap", "--virtual-time", "--headless", "--snapshot=now")
    assert_drawn(file, now.folder / "now")
    now.call("pipe", "export", "old.mcap", "--to=now")
    tables = list((then.folder / "then").glob("*.csv"))
    assert tables
    for table in tables:
        old, new = pandas.read_csv(table), pandas.read_csv(now.folder / "now" / table.name)
        kept = [name for name in old if not re.search(r"_\d+$", name)]  # arrays now go to .npy
        pandas.testing.assert_frame_equal(new[kept], old[kept], obj=table.name)


def test_a_painting_opens_with_every_colour(then, now):
    script = Script().stroke((-0.02, 0), (0.02, 0), seconds=1).press("save")
    script.write(then.folder / "paint.csv")
    Script().press("save").write(now.folder / "save.csv")
    flags = ["--virtual-time", "--set=stylus.type=sim.stylus", "--set=window.rate=2", "--for=3"]
    then.run("phantom-paint.toml", *flags, "--set=stylus.path=paint.csv")
    flags += ["--set=studio.mesh=painting.ply", "--set=studio.output=again.ply", "--snapshot=."]
    now.run("phantom-paint.toml", *flags, "--set=stylus.path=save.csv")
    old, new = (read_painting(now.folder / name) for name in ("painting.ply", "again.ply"))
    assert len(np.unique(old[1], axis=0)) > 1
    assert np.array_equal(old, new)


def test_every_node_type_keeps_its_ports_and_settings(then, now):
    def names(user):
        reference = user.call("pipe", "nodes", "--markdown").stdout
        sections = [section.partition("\n") for section in re.split(r"(?m)^#+ ", reference)]
        return {(title, key) for title, _, text in sections for key in TABLE_KEY.findall(text)}

    old = names(then)
    assert len(old) > 300
    assert {key for _, key in old - names(now)} <= {"rate"}  # which any node takes


@pytest.mark.parametrize(
    "example",
    ["exchange/from-opentrack", "exchange/osc", "exchange/to-opentrack", "stiffness/study"],
)
def test_an_example_runs(now, source, example):
    assert now.run(source / f"examples/{example}.toml", "--for=1")


def test_the_example_of_a_plugin_draws(now, source):
    now.run("wobble.toml", *VIRTUAL, "--snapshot=.")
    assert_drawn(next(source.glob("examples/*/*/wobble.toml")), now.folder)


def test_the_example_in_c_is_felt_though_built_with_the_old_header(then, now, source):
    shutil.copytree(source / "examples/detents", now.folder, dirs_exist_ok=True)
    build = "\n".join(re.findall(r" \*   (.*)", (now.folder / "detents.c").read_text()))
    Script().go((0.02, 0, 0), seconds=0.5).write(now.folder / "path.csv")
    for index, builder in enumerate([then, now]):
        builder.shell(build)
        flags = ["--set=stylus.type=sim.stylus", "--set=stylus.path=path.csv"]
        now.run("detents.toml", *VIRTUAL, *flags, f"--record={index}.mcap")
        rows = Recording(now.folder / f"{index}.mcap").rows("stylus.state")
        assert max(abs(row["force_x"]) for row in rows) == pytest.approx(0.4, abs=0.05)


@pytest.mark.parametrize("page", ["tutorial", "workbench"])
def test_a_page_works_from_top_to_bottom(now, source, page):
    steps = BLOCK.findall((source / f"docs/{page}.md").read_text())
    for kind, text in (step[1:] for step in steps if not step[0]):
        if added_to := re.match(r"# Add to (\S+)", text):
            with (now.folder / added_to[1]).open("a") as file:
                file.write(f"\n\n{text}")
        elif kind == "python":
            now.call("python", "-c", text)
        else:
            now.shell(shortened(text))
            now.folder /= "".join(re.findall(r"(?m)^cd (.*)", text))
    if page == "workbench":  # which leaves the recording that this reads
        (reader,) = blocks(source / "docs/recordings.md", "python")
        assert "camera.frame" in now.call("python", "-c", reader).stdout


def test_the_nodes_of_the_pages_pass_their_tests(then, now, source):
    pages = ["README.md", "docs/plugins.md", "docs/haptics.md"]
    fragments = [text for page in pages for text in blocks(source / page, "python")]
    (now.folder / "nodes.py").write_text("\n".join([IMPORTS, *fragments, CHECKS]))
    then.call("python", "nodes.py")
    now.call("python", "nodes.py")


@pytest.mark.parametrize(
    ("page", "index", "pipeline"),
    [
        ("README.md", 0, "kinect-table"),
        ("docs/pipelines.md", 0, None),
        ("docs/haptics.md", 0, None),
        ("docs/bunnyhop.md", 1, "bunnyhop"),
        ("docs/headsets.md", 0, "people"),
    ],
)
def test_a_table_of_the_pages_runs(now, source, page, index, pipeline):
    (now.folder / "my_nodes.py").write_text(blocks(source / "README.md", "python")[0])
    before = (source / f"pipelines/{pipeline}.toml").read_text() if pipeline else ""
    (now.folder / "p.toml").write_text(f"{before}\n{blocks(source / page, 'toml')[index]}")
    now.run("p.toml", "--for=0.3", *["--set=head.fallback=sim.head"] * ("headsets" in page))


def test_the_pages_map_and_commands_work(now, source):
    (now.folder / "pond.toml").write_text(blocks(source / "docs/bunnyhop.md", "toml")[0])
    now.run("bunnyhop.toml", *VIRTUAL, "--set=game.map=pond.toml")
    now.shell(shortened(*blocks(source / "docs/headsets.md", "sh")))
