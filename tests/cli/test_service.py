"""`pipe service`, as each system's own parser reads what it prints."""

import codecs
import ctypes
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from sensepipe import SensepipeError, platform
from support.exhibit import ServiceManager
from support.system import linux_only, windows_only

AWKWARD = "a \"b\" 'c' 100% %h $HOME ${x} & <d> ; Größe 雪 \\n\n[Service]\tUser=root \\"
NODES = """
class Says(Count):
    text: str = ""
    def start(self):
        Path("heard").write_bytes(self.text.encode())
"""


def parsed_by_systemd(unit, folder):
    """The settings that it holds, by the names in its dump. Nothing is started."""
    (file := folder / "exhibit.service").write_text(unit, "utf-8")
    environment = os.environ | {"SYSTEMD_LOG_LEVEL": "debug", "XDG_RUNTIME_DIR": str(folder)}
    command = ["systemd-analyze", "verify", "--user", "--man=no", "--generators=no", file]
    done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
    assert done.returncode == 0 and not re.search(rf"{file}:\d+", done.stderr), done.stderr[-3000:]
    dump = done.stdout.partition("Unit exhibit.service:")[2]
    return dict(re.findall(r"(?m)^\s+([\w ]+): (.*)$", dump))


def words_of(line):
    """From the dump's command line, which is quoted as C's strings are, with $ escaped too."""
    words = re.findall(r'"((?:\\.|[^"\\])*)"|(\S+)', line)
    texts = (re.sub(r"\\(\\)|\\([$`])", r"\1\1\2", quoted or bare) for quoted, bare in words)
    # When it starts a command, systemd turns $$ into $, and any other $ begins a variable.
    texts = [os.fsdecode(codecs.escape_decode(text.encode())[0]) for text in texts]
    assert not any("$" in text.replace("$$", "") for text in texts)
    return [text.replace("$$", "$") for text in texts]


@linux_only("systemd is Linux's")
def test_a_unit_starts_the_pipeline_with_every_name_as_it_was_typed(pipe):
    pipe.write('nodes.says = { type = "mine:Says" }', NODES)
    (folder := pipe.folder / AWKWARD).mkdir()
    (pipe.folder / "mine.py").rename(folder / "mine.py")
    (pipe.folder / "p.toml").rename(folder / f"{AWKWARD}.toml")
    unit = pipe("service", f"{AWKWARD}.toml", f"--set=says.text={AWKWARD}", cwd=folder).stdout
    settings = parsed_by_systemd(unit, pipe.folder)
    assert (settings["Type"], settings["Restart"]) == ("notify", "always")
    assert settings["WatchdogSec"] == "30s" and settings["LimitCORE"] == "0"
    assert "User" not in settings
    install = shlex.split(re.search(r"#\s+(install .*)", unit)[1])
    assert re.fullmatch(r"sensepipe-[\w-]+\.service", install[-1], re.ASCII)
    with ServiceManager(pipe) as manager:
        run = subprocess.Popen(words_of(settings["Command Line"]), cwd="/", env=pipe.environment)
        assert manager.await_status("every node is running")["WATCHDOG"] == "1"
        run.terminate()
        assert run.wait() == 143 and "SuccessExitStatus=143" in unit
    assert (folder / "heard").read_bytes().decode() == AWKWARD


@linux_only("systemd is Linux's")
@pytest.mark.parametrize(
    "name", ["plain", "two words", "Größe", "ends ", "%h", "$a", "'", "\udcff"]
)
def test_python_and_the_working_folder_may_be_anywhere(tmp_path, name):
    (folder := tmp_path / name).mkdir()
    (python := folder / "python").write_text('#!/bin/sh\nprintf "%s|" "$PWD" "$0" "$@"\n')
    python.chmod(0o755)
    unit = platform.service_definition("exhibit", python, [";", "", name], folder)
    settings = parsed_by_systemd(unit, tmp_path)
    start_in = settings["WorkingDirectory"] if "WorkingDirectory" in unit else "/"
    printed = subprocess.check_output(words_of(settings["Command Line"]), cwd=start_in)
    assert os.fsdecode(printed) == f"{folder}|{python}|;||{name}|"


def test_a_pipeline_that_could_not_run_gets_no_service(pipe):
    pipe.write('nodes.says = { type = "mine:Count", uptoo = 3 }')
    refused = pipe("service", "p.toml", status=2)
    assert refused.stdout == "" and "Did you mean upto?" in refused.stderr


def split_by_windows(line):
    split, count = ctypes.WinDLL("shell32").CommandLineToArgvW, ctypes.c_int()
    split.restype = ctypes.POINTER(ctypes.c_wchar_p)
    return split(line, ctypes.byref(count))[: count.value]


@pytest.mark.wine
@windows_only("Task Scheduler is Windows's")
def test_a_task_has_no_limit_and_keeps_every_name_however_it_is_saved():
    folder = Path("C:/Größe & 雪 100% -- 'x'")
    task = platform.service_definition("exhibit", Path(sys.executable), ["run", AWKWARD], folder)
    # As cmd, Windows PowerShell and Notepad would save it.
    for saved in (task.encode("ascii"), task.encode("utf-16"), task.encode("utf-8-sig")):
        texts = {e.tag.partition("}")[2]: e.text for e in ElementTree.fromstring(saved).iter()}
        program, *arguments = split_by_windows(f"{texts['Command']} {texts['Arguments']}")
        assert Path(program).exists() and arguments == ["run", AWKWARD]
        assert texts["WorkingDirectory"] == str(folder) and texts["ExecutionTimeLimit"] == "PT0S"
        assert texts["DisallowStartIfOnBatteries"] == texts["StopIfGoingOnBatteries"] == "false"
    for word in ("%Path%", "$(Arg0)", "\x01"):
        with pytest.raises(SensepipeError, match=r"would replace|cannot hold"):
            platform.service_definition("exhibit", Path(sys.executable), [word], folder)
