"""Follows the guides and the recipes, as they are printed.

A block whose first line names a file is saved in it, and any other is run. A block of text holds
lines that the command before it must print.
"""

import re
import subprocess
import sys
import tomllib

import pytest
import tomlkit

from support.command import PIPE, ROOT
from support.soak import in_soak
from support.system import linux_only

GUIDES = ["first-study", "exhibits", "vr", "first-haptics", "own-device"]
BLOCK = re.compile(r"^(?:<!-- (not run|file): (.*?) -->\n)?```(\w*)\n((?s:.*?))^```", re.M)
FILE = re.compile(r"# (Add to |Change in |Replace in |)(\S+\.(?:py|toml))\n")

pytestmark = linux_only("the pages give their commands for a POSIX shell")


def shortened(line):
    """A run goes on for a moment, and in virtual time if it can, which opens no real device."""
    line = re.sub(r"--for \d+", "--for 0.5", line.partition("  #")[0])
    if not line.startswith("pipe run") or re.search("--pilot|--virtual-time", line):
        return line
    line += " --for 0.5" * ("--for" not in line)
    is_real = re.search("--kiosk|rig.toml", line)
    return line if is_real else line.replace(" --watch", "") + " --virtual-time"


def merged(table, changes):
    if not isinstance(table, dict):
        return changes
    return table | {key: merged(table.get(key), value) for key, value in changes.items()}


def save(file, edit, text):
    if edit == "Add to ":
        text = f"{file.read_text('utf-8')}\n{text}"
    elif edit:
        old, new = tomllib.loads(file.read_text("utf-8")), tomllib.loads(text)
        assert new["nodes"].keys() <= old["nodes"].keys()
        if edit == "Replace in ":
            old["nodes"] |= new["nodes"]
        text = tomlkit.dumps(merged(old, new))
    file.write_text(text, "utf-8")


class Reader:
    def __init__(self, pipe):
        self.folder, self.printed, self.ran = pipe.folder, "", 0
        self._environment = pipe.environment | {"PATH": f"{PIPE.parent}:{pipe.environment['PATH']}"}

    def run(self, *command):
        done = subprocess.run(
            command, cwd=self.folder, env=self._environment, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{command[-1]}\n{done.stderr}"
        self.printed, self.ran = done.stdout + done.stderr, self.ran + 1

    def follow(self, page, files_only=False):
        text_of_page = (ROOT / f"docs/{page}.md").read_text("utf-8")
        for mark, name, kind, text in BLOCK.findall(text_of_page):
            if mark == "not run" or kind == "powershell":
                continue
            if mark == "file":
                save(self.folder / name, "", text)
            elif named := FILE.match(text):
                save(self.folder / named[2], named[1], text)
            elif kind == "sh":
                self._type(text.splitlines(), files_only)
            elif kind == "python":
                self.run(sys.executable, "-c", text)
            else:
                assert kind == "text", f"this belongs in no file: {text}"
                assert files_only or all(line in self.printed for line in text.splitlines())

    def _type(self, lines, files_only):
        for line in lines:
            if line.startswith("cd "):
                self.folder /= line[3:]
                self.folder.mkdir(exist_ok=True)
            elif not files_only:
                self.run("bash", "-c", shortened(line))


@pytest.mark.parametrize("page", ["tutorial", "workbench", *in_soak(*GUIDES)])
def test_a_page_works_from_top_to_bottom(pipe, page):
    (reader := Reader(pipe)).follow(page)
    assert reader.ran >= 3


@pytest.mark.parametrize("page", GUIDES)
def test_the_pipeline_that_a_guide_ends_with_passes_the_check(pipe, page):
    (reader := Reader(pipe)).follow(page, files_only=True)
    (pipeline,) = reader.folder.glob("*.toml")
    pipe("check", pipeline)
