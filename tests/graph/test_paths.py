"""Paths as people write them, on either system."""

import json
import re
import sys
import tomllib
from pathlib import Path

import pytest
from hypothesis import HealthCheck, example, given, strategies
from hypothesis import settings as hypothesis_settings

from sensepipe import BadPipeline
from sensepipe.graph.check import plan_file
from sensepipe.tools import read, survey
from support.system import IS_WINDOWS, linux_only, windows_only

pytestmark = pytest.mark.wine

NODES = """
from pathlib import Path
from sensepipe import *

SEEN = {}

class Files(Sink):
    rate = 1
    file: Path | None = None
    files: list[Path] = []
    to: OutputPath = "out.csv"
    words: str = ""

    def check_settings(self):
        SEEN.update(vars(self))
        return ()
"""
NODE = '[nodes.a]\ntype = "own:Files"\n'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.py").write_text(NODES, "utf-8")
    for name in ("new/table.ply", "Mes modèles/Tête 头.ply"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).touch()
    return tmp_path


def settings(lines, *overrides, node=NODE):
    Path("p.toml").write_bytes((node + lines).encode())
    plan_file(Path("p.toml"), overrides)
    return sys.modules["own"].SEEN


def fault(lines, *overrides, node=NODE):
    with pytest.raises(BadPipeline) as raised:
        settings(lines, *overrides, node=node)
    (problem,) = raised.value.problems
    return problem.text


@pytest.mark.parametrize(
    "written",
    [
        "Mes modèles/Tête 头.ply",
        r"Mes modèles\Tête 头.ply",
        r".\new\..\MES MODÈLES\tête 头.PLY",
    ],
    ids=range(3),
)
def test_a_relative_file_is_found_as_either_system_writes_it(folder, written):
    assert settings(f"file = '{written}'")["file"].samefile(folder / "Mes modèles/Tête 头.ply")


@linux_only("a folder on Windows cannot hold these names")
def test_an_exact_name_comes_first_and_a_doubtful_case_is_refused(folder):
    for name in ("new/Table.ply", "new\\table.ply"):
        (folder / name).touch()
    for name in ("new/Table.ply", "new/table.ply", "new\\table.ply"):
        assert settings(f"file = '{name}'")["file"] == folder / name
    assert "Table.ply or table.ply" in fault("file = 'new/TABLE.ply'")


def test_a_backslash_in_an_output_makes_a_folder(folder):
    assert settings(r"to = 'results\a.csv'")["to"] == folder / "results" / "a.csv"


@pytest.mark.parametrize("key", ["file", "to"])
def test_an_absolute_path_of_the_other_system_says_so(key):
    foreign = ["/no-home/ada/a.ply"] if IS_WINDOWS else [r"C:\a.ply", "d:/a.ply", r"\\nas\a\b.ply"]
    for path in foreign:
        other = "Linux" if IS_WINDOWS else "Windows"
        assert f"absolute path on {other}" in fault(f"{key} = '{path}'")


@windows_only("Linux can hold these names")
@pytest.mark.parametrize("name", ["nul.csv", "run 12:30.csv", "a:b.csv", "why?.csv", "aux/a.csv"])
def test_an_output_that_windows_would_lose_is_refused(name):
    assert re.search("Windows (does not )?allow", fault(f"to = '{name}'"))


@pytest.mark.parametrize(
    "line, cure",
    [
        (r'file = "C:\Users\ada\a.ply"  # "x\y"', r"""file = 'C:\Users\ada\a.ply'  # "x\y" """),
        (r'file = "new\table.ply"', r"file = 'new\table.ply'"),
        (r'to = "new\results\a.csv"', r"to = 'new\results\a.csv'"),
        (r'to = "new\rb.csv" # mine', r"to = 'new\rb.csv' # mine"),
        (r'files = ["D:\data\", "a\\b\c"]', r"files = ['D:\data\', 'a\b\c']"),
        (r'file = "\\nas\scans\a.ply"', r"file = '\\nas\scans\a.ply'"),
        (r'''file = "C:\Ada's\a.ply"''', r'''file = "C:\\Ada's\\a.ply"'''),
        (r'x = { say = "a\n\"b\" c", at = "c\d" }', r"""x = { say = "a\n\"b\" c", at = 'c\d' }"""),
    ],
    ids=range(8),
)
def test_a_backslash_in_double_quotes_is_shown_mended(line, cure):
    said = fault(f"{line}\r\n")
    assert said.endswith(f" as: {cure.strip()}") and said.isprintable()
    tomllib.loads(cure)


def test_a_backslash_in_a_mesh_or_a_recording_is_shown_mended():
    node = '[nodes.a]\ntype = "scene.objects"\n'
    said = fault(r'objects.b = { mesh = "new\table", size = 1 }', node=node)
    assert said.endswith(r"line 3 as: objects.b = { mesh = 'new\table', size = 1 }")
    said = fault('[record]\nfile = "new\\run.mcap"', node='nodes.a.type = "sim.head"\n')
    assert said.endswith(r"line 3 as: file = 'new\run.mcap'")


@pytest.mark.parametrize("quote", ["", '"', "'"])
def test_a_backslash_in_a_typed_path_is_no_escape(folder, quote):
    table = folder / "new" / "table.ply"
    for path in (r"new\table.ply", r".\Mes modèles\..\new\table.ply", str(table)):
        assert settings("", f"a.file={quote}{path}{quote}")["file"].samefile(table)
    assert settings("", rf"a.to={quote}new\b\f.csv{quote}")["to"] == folder / "new/b/f.csv"
    assert settings("", rf"a.words={quote}C:\new\t.ply{quote}")["words"] == r"C:\new\t.ply"


def test_typed_text_keeps_its_escapes_and_a_typed_list_its_paths():
    assert settings("", r'a.words="one\ntwo"')["words"] == "one\ntwo"
    files = settings("", r'a.files=["new\table.ply", "Mes modèles\Tête 头.ply"]')["files"]
    assert [file.name for file in files] == ["table.ply", "Tête 头.ply"]


@hypothesis_settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(strategies.text("\\\"'#,] C:tn\n", max_size=12))
@example('say "hi", and go')
@example("C:\\data\nis full")
def test_any_text_that_is_typed_as_right_toml_stays_as_it_is(text):
    Path("p.toml").write_text(NODE, "utf-8")
    graph = read(Path("p.toml"), [f"a.words={json.dumps([text, text])}"])
    assert graph.nodes["a"]["words"] == [text, text]


def test_a_type_may_name_its_file_in_another_folder(folder):
    file = (folder / "own.py").rename(folder / "Mes modèles/own.py")
    for source in (file, r"Mes modèles\own.py"):
        assert settings("words = 'hi'", node=f"[nodes.a]\ntype = '{source}:Files'\n")["words"]
        assert survey(read(Path("p.toml")))["a"].paths == {}  # or a recording would carry it
    assert "Did you mean own.py?" in fault("", node="nodes.a.type = 'Mes modèles/owm.py:Files'")
    file.rename(folder / "my nodes.py")
    assert "cannot import my nodes.py" in fault("", node="nodes.a.type = 'my nodes.py:Files'")
