import os

import pytest

from support.command import PIPE, ROOT, TABLE, eventually
from support.system import IS_WINDOWS, linux_only
from support.terminal import Terminal


@pytest.mark.parametrize("command", ["check", "run", "graph"])
def test_all_faults_come_at_once_with_status_2(pipe, command):
    slips = {"lower_left": "lower_lft", 'in.eye = "eye"': 'in.eye = "people"', "= 60": "= -1"}
    text = TABLE
    for old, new in slips.items():
        text = text.replace(old, new)
    pipe.write(text)
    heading, *faults = pipe(command, "p.toml", status=2).stderr.splitlines()
    assert heading == "p.toml: 3 problems"
    places = [fault.split(":")[0].strip() for fault in faults]
    assert places == ["nodes.table.lower_lft", "nodes.table.in.eye", "nodes.window.rate"]


@pytest.mark.parametrize(
    "arguments, complaint",
    [
        (["kinect-tabel.toml"], "Did you mean kinect-table.toml?"),
        (["."], "Is a directory"),
        (["kinect-table.toml", "--for", "-1"], "above 0"),
        (["kinect-table.toml", "--for", "nan"], "above 0"),
        (["kinect-table.toml", "--report", "p.toml"], "such as report.json"),
        (["kinect-table.toml", "--snapshot", "p.toml"], "cannot be made a folder"),
        (["kinect-table.toml", "--nonsense"], "--nonsense"),
    ],
)
def test_bad_arguments(pipe, arguments, complaint):
    pipe.write(TABLE)
    stderr = pipe("run", *arguments, status=2).stderr
    assert complaint in stderr and "Traceback" not in stderr


@pytest.mark.wine
def test_a_notepad_file_in_an_odd_folder_runs_from_elsewhere(pipe):
    folder = pipe.folder / "mes données"
    folder.mkdir()
    (folder / "près d'ici.txt").write_text("beside the file")
    (pipe.folder / "1234").write_text("in the current folder")
    (folder / "reader.py").write_text(
        "from pathlib import Path\n"
        "from sensepipe import Source\n"
        "class Read(Source):\n"
        "    first: Path\n"
        "    second: Path\n"
        "    def step(self):\n"
        "        print(self.first.read_text(), self.second.read_text(), sep=', ')\n"
        "        self.finish()\n"
    )
    text = '[nodes."löser"]\r\ntype = "reader:Read"\r\nfirst = "près d\'ici.txt"\r\n'
    (folder / "ü.toml").write_bytes(text.encode("utf-8-sig"))
    result = pipe("run", "mes données/ü.toml", "--set", "löser.second=1234")
    assert result.stdout == "beside the file, in the current folder\n"


@linux_only("names are not bytes on Windows")
def test_a_folder_whose_name_is_not_utf8(pipe):
    pipe.folder /= os.fsdecode(b"caf\xe9")
    pipe.folder.mkdir()
    pipe.write('nodes.a = { type = "mine:Count", upto = 1 }')
    assert pipe.run().nodes["a"]["steps"] == 1


def test_graph_prints_mermaid(pipe):
    lines = [line.strip() for line in pipe("graph", "kinect-table.toml").stdout.splitlines()]
    ids = {line.split('"')[1].split("<")[0]: line.split("[")[0] for line in lines if "<br>" in line}
    assert lines[0] == "flowchart LR"
    assert ids.keys() == {"camera", "people", "eye", "table", "models", "pond", "hands", "window"}
    assert f'{ids["eye"]} -->|"pose to eye"| {ids["table"]}' in lines
    assert f'{ids["window"]} -.->|"pointer"| {ids["camera"]}' in lines


def test_nodes_lists_and_describes(pipe):
    assert "track.viewer" in pipe("nodes").stdout
    page = pipe("nodes", "track.viewer").stdout
    assert "in.bodies: In[Bodies]" in page and "The eye before anyone is seen." in page
    assert "Did you mean track.viewer?" in pipe("nodes", "track.viewr", status=2).stderr


def test_the_node_reference_is_current(pipe):
    assert pipe("nodes", "--markdown").stdout == (ROOT / "docs/nodes.md").read_text("utf-8")


def test_checking_imports_no_sdk_or_opengl(pipe):
    pipe.environment["PYTHONPROFILEIMPORTTIME"] = "1"
    imported = {line.split("|")[-1].strip() for line in pipe("nodes").stderr.splitlines()}
    assert "numpy" in imported and not imported & {
        "moderngl",
        "glfw",
        "trimesh",
        "openni",
        "pyrealsense2",
        "cv2",
    }


@pytest.mark.wine
def test_a_terminal_gets_the_live_table_and_what_nodes_print(pipe):
    pipe.write(
        """
        nodes.count = { type = "mine:Count" }
        nodes.talk = { type = "mine:Talk", in.number = "count" }
        """,
        """
        class Talk(Note):
            def start(self):
                print("[bold]héllo Ж")
            def stop(self):
                Path("stopped").touch()
        """,
    )
    terminal = Terminal(pipe, PIPE, "run", "p.toml")
    words = ["rate Hz", "age ms", "mine:Talk", "[bold]héllo Ж"]
    eventually(lambda: all(word in terminal.read() for word in words))
    terminal.hang_up()
    assert terminal.status() == (143 if IS_WINDOWS else 129) and (pipe.folder / "stopped").exists()


def test_what_nodes_print_reaches_a_terminal_that_has_no_table(pipe):
    pipe.write(
        'nodes.talk = { type = "mine:Talk", upto = 1 }',
        """
        class Talk(Count):
            def start(self):
                print("größe Ж")
        """,
    )
    terminal = Terminal(pipe, PIPE, "run", "p.toml", "--virtual-time")
    terminal.until("größe Ж")
    assert terminal.status() == 0
