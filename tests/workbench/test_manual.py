"""Runs the commands and the code of the tutorial and the recipes, as they are printed."""

import re
import subprocess
import sys

import pytest

from support.command import PIPE, ROOT
from support.system import linux_only

BLOCK = re.compile(r"(?:<!-- (not run): .*? -->\n)?```(sh|python|toml)\n(.*?)```", re.S)


def shortened(line):
    """What would go on until Ctrl-C goes on for a moment."""
    is_endless = re.match(r"pipe run", line) and "--for" not in line
    return re.sub(r"--for \d+", "--for 0.5", line.partition("  #")[0]) + " --for 0.5" * bool(
        is_endless
    )


@linux_only("the pages give their commands for a POSIX shell")
@pytest.mark.parametrize("page", ["tutorial", "workbench"])
def test_a_page_works_from_top_to_bottom(pipe, page):
    environment = pipe.environment | {"PATH": f"{PIPE.parent}:{pipe.environment['PATH']}"}
    folder, ran = pipe.folder, 0
    for skipped, kind, text in BLOCK.findall((ROOT / f"docs/{page}.md").read_text()):
        if skipped:
            continue
        if named := re.match(r"# (Add to )?(\S+\.(?:py|toml))\n", text):
            with (folder / named[2]).open("a" if named[1] else "w") as file:
                file.write(f"\n\n{text}" if named[1] else text)
            continue
        assert kind != "toml", f"this belongs in no file: {text}"
        for line in text.splitlines() if kind == "sh" else [None]:
            if line and line.startswith("cd "):
                folder /= line[3:]
                continue
            command = ["bash", "-c", shortened(line)] if line else [sys.executable, "-c", text]
            done = subprocess.run(
                command, cwd=folder, env=environment, capture_output=True, text=True
            )
            assert done.returncode == 0, f"{line or text}\n{done.stderr}"
            ran += 1
    assert ran > 5
