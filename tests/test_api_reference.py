"""The generated Python reference."""

import re
import subprocess
import sys
from importlib import import_module

from support.command import ROOT
from support.system import linux_only

pytestmark = linux_only("it is one of the tools that build the project")

DOT = '''
"""The core."""
from sensepipe.shapes import Dot
__all__ = ["Dot"]
'''
SHAPES = '''
from dataclasses import dataclass

@dataclass
class _Round:
    radius: float | None = 1.5
    """In metres."""

class Dot(_Round):
    """A dot."""

    def grow(self, *, by: float = 2) -> None:
        """Scale it."""
'''


def generate(*flags):
    script = ROOT / "scripts/api_reference.py"
    return subprocess.run([sys.executable, script, *flags], capture_output=True, text=True)


def test_it_is_current_and_everything_is_described():
    result = generate("--check")
    assert result.returncode == 0, result.stderr


def test_the_index_leads_to_every_name_that_can_be_imported():
    index = (ROOT / "docs/api.md").read_text("utf-8")
    links = dict(re.findall(r"\[`(\w+)`\]\((\S+)\)", index))
    for module in ("sensepipe", "sensepipe.tools", "sensepipe.assets", "sensepipe_plugins.render"):
        assert set(import_module(module).__all__) - links.keys() <= {"geometry"}
    for name, link in links.items():
        assert f"\n## {name}\n" in (ROOT / "docs" / link.partition("#")[0]).read_text("utf-8")


def test_a_stale_page_and_a_field_with_no_description_are_named(tmp_path):
    core, plugins = tmp_path / "core/sensepipe", tmp_path / "plugins/sensepipe_plugins"
    for folder in (core, plugins):
        folder.mkdir(parents=True)
    (plugins / "__init__.py").touch()
    for name in ("geometry", "assets", "tables", "serving", "testing", "tools", "platform"):
        (core / f"{name}.py").write_text('"""Empty."""')
    (core / "__init__.py").write_text(DOT)
    (core / "shapes.py").write_text(SHAPES)
    assert generate("--root", tmp_path).returncode == 0
    page = (tmp_path / "docs/api/sensepipe.md").read_text("utf-8")
    assert r"| `radius` | `float \| None` | `1.5` | In metres. |" in page
    assert "`grow(*, by: float = 2) -> None`\n\n  Scale it." in page
    assert generate("--root", tmp_path, "--check").returncode == 0

    (core / "shapes.py").write_text(SHAPES + "    weight: float = 0\n")
    result = generate("--root", tmp_path, "--check")
    assert result.returncode == 1
    assert "Dot.weight has no description" in result.stderr
    assert "docs/api/sensepipe.md is stale" in result.stderr
