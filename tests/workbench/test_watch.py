"""`--watch`."""

import signal

import pytest

from support.command import IMPORTS, eventually
from support.locks import locked
from support.system import linux_only, windows_only
from support.usage import usage_of

PIPELINE = """
nodes.count = { type = "device:Camera" }
nodes.scale = { type = "mine:Scale", in.number = "count", by = 1 }
nodes.eye = { type = "mine:Eye", in.number = "scale", label = "a" }
nodes.window = { type = "device:Window", in.views = "eye", size = [8, 8] }
"""
NODES = """
class Scale(Filter):
    number: In[Number]
    scaled: Out[Number]
    by: int

    def step(self):
        if self.number.latest():
            self.scaled.send(Number(value=1 * self.by))

class Eye(Projector):
    number: In[Number]
    views: Out[Views]
    label: str

    def step(self):
        if number := self.number.latest():
            log("notes", f"{self.label}{number.value}")
"""
DEVICES = """
class Camera(Count):
    def start(self):
        log("starts", "camera")

class Window(Renderer):
    def start(self):
        log("starts", "window")
"""


class Bench:
    def __init__(self, pipe):
        self.pipe = pipe
        pipe.write(PIPELINE)
        (pipe.folder / "device.py").write_text(IMPORTS + DEVICES)
        (pipe.folder / "mine.py").write_text("from device import *\n" + NODES)
        with (pipe.folder / "said").open("w") as said:
            self.run = pipe.start(
                "run", "p.toml", "--watch", "--headless", "--report=report.json", stderr=said
            )
        self.shows("a1")

    def edit(self, name, old, new):
        text = (self.pipe.folder / name).read_text()
        assert old in text
        (self.pipe.folder / name).write_text(text.replace(old, new))

    def shows(self, note):
        """Still, or again."""
        before = len(self.pipe.lines())
        eventually(lambda: note in self.pipe.lines()[before:] or self.run.poll())
        assert self.run.poll() is None, self.pipe.lines("said")

    def says(self, words):
        eventually(lambda: any(words in line for line in self.pipe.lines("said")))


@pytest.fixture
def bench(pipe):
    bench = Bench(pipe)
    yield bench
    bench.run.send_signal(signal.SIGINT)
    assert bench.run.wait() == 130, pipe.lines("said")
    assert sorted(pipe.lines("starts")) == ["camera", "window"]
    eventually(lambda: not pipe.processes())


def test_only_what_changed_starts_again(bench):
    bench.edit("p.toml", "by = 1", "by = 2")
    bench.shows("a2")
    bench.says("watch: starting scale.")
    bench.edit("p.toml", '"a"', '"b"')  # a projector, in the window's own process
    bench.shows("b2")
    for old, new in [(1, 3), (3, 4)]:  # of one length, and perhaps within one second
        bench.edit("mine.py", f"value={old} *", f"value={new} *")
        bench.shows(f"b{2 * new}")
    bench.says("watch: starting eye, scale.")


@pytest.mark.wine
@windows_only("an open file is not locked on Linux")
def test_a_save_counts_once_its_editor_lets_go_and_nothing_keeps_an_editor_from_saving(bench):
    file = bench.pipe.folder / "p.toml"
    with locked(file, writing=file.read_bytes().replace(b"by = 1", b"by = 2")):
        before = len(bench.pipe.lines())
        eventually(lambda: len(bench.pipe.lines()) > before + 60)  # frames, so a second's worth
    bench.shows("a2")
    module = bench.pipe.folder / "mine.py"  # saved as Vim does, and Visual Studio
    backup = module.rename(module.with_name("mine.py~"))
    module.write_bytes(backup.read_bytes().replace(b"value=1 *", b"value=3 *"))
    backup.unlink()
    bench.shows("a6")
    assert "cannot be read" not in "".join(bench.pipe.lines("said"))


def test_nodes_come_move_and_go(bench):
    note = 'nodes.aaa = { type = "mine:Note", in.number = "count", to = "counts" }\n'
    bench.edit("p.toml", "nodes.count", f"{note}nodes.count")
    eventually(lambda: len(bench.pipe.numbers("counts")) > 3)
    assert bench.pipe.numbers("counts")[0] > 1
    bench.edit("p.toml", "by = 1", 'by = 5, group = "other"')
    bench.shows("a5")
    bench.edit("p.toml", note, "")
    bench.says("watch: stopping aaa.")
    bench.shows("a5")


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("p.toml", "by = 1", "by = ", "not valid TOML"),
        ("p.toml", "by = 1", "bye = 2", "Did you mean by?"),
        ("mine.py", "1 * self.by", "1 * * self.by", "SyntaxError"),
        ("mine.py", "1 * self.by", "1 * self.bye", "as it was before the edit"),
    ],
)
def test_a_faulty_edit_is_reported_and_the_old_graph_runs_on(bench, name, old, new, words):
    bench.edit(name, old, new)
    bench.says(words)
    bench.shows("a1")
    bench.edit(name, new, old.replace("1", "7"))
    bench.shows("a7")


@pytest.mark.parametrize(
    "mishap", ["log('stuck') or time.sleep(999)", "log('stuck') or os.abort()"]
)
def test_a_node_that_sticks_or_crashes_is_mended_by_the_next_edit(bench, mishap):
    bench.edit("mine.py", "1 * self.by", mishap)
    eventually(lambda: bench.pipe.lines("stuck"))
    bench.edit("mine.py", mishap, "9")
    bench.shows("a9")


def test_an_edit_that_never_finishes_importing_can_be_interrupted(bench):
    bench.edit("mine.py", "class Scale", "log('stuck')\ntime.sleep(999)\nclass Scale")
    eventually(lambda: bench.pipe.lines("stuck"))
    bench.shows("a1")


def test_a_save_during_the_check_of_another_is_not_lost(bench):
    slow = "log('checking')\nwhile not Path('go').exists(): time.sleep(0.01)\nclass Scale"
    bench.edit("mine.py", "class Scale", slow)
    eventually(lambda: bench.pipe.lines("checking"))
    bench.edit("p.toml", "by = 1", "by = 2")
    (bench.pipe.folder / "go").touch()
    bench.shows("a2")


@linux_only("it counts descriptors in /proc")
def test_renamed_nodes_leave_no_descriptors_behind(bench):
    def rename(number):
        bench.edit("p.toml", f"scale{number - 1 or ''} = ", f"scale{number} = ")
        bench.edit("p.toml", f'"scale{number - 1 or ""}"', f'"scale{number}"')
        bench.edit("p.toml", f"by = {number}", f"by = {number + 1}")
        bench.shows(f"a{number + 1}")

    rename(1), rename(2)
    before = usage_of(bench.pipe.processes())[2]
    for number in range(3, 9):
        rename(number)
    eventually(lambda: usage_of(bench.pipe.processes())[2] <= before + 2, patience=10)


@linux_only("it reads each process's own memory from /proc")
def test_an_edited_modules_memory_is_freed(bench):
    table = "TABLE = np.ones(40 << 20, np.uint8)\n"  # too large for malloc to keep once freed
    own = "class Own(Message):\n    def first(self): return TABLE[0]\n"
    bench.edit(
        "mine.py", "class Scale(Filter):", f"{table}{own}class Scale(Filter):\n    own: Out[Own]"
    )
    used = []
    for number in range(1, 9):
        bench.edit("mine.py", f"value={number} *", f"value={number + 1} *")
        bench.shows(f"a{number + 1}")
        used.append(usage_of(bench.pipe.processes())[0])
    eventually(lambda: usage_of(bench.pipe.processes())[0] < max(used[1:3]) + 20, patience=10)


def test_a_node_starts_again_when_a_file_that_it_names_is_saved(bench):
    (bench.pipe.folder / "gain.txt").write_text("5")
    bench.edit("mine.py", "by: int", "by: int\n    gain: Path = 'gain.txt'")
    bench.edit("mine.py", "1 * self.by", "self._gain")
    start = "    def start(self):\n        self._gain = int(self.gain.read_text())\n\nclass Eye"
    bench.edit("mine.py", "class Eye", start)
    bench.shows("a5")
    bench.edit("gain.txt", "5", "66")
    bench.shows("a66")


def read_gain_from(bench, file):
    bench.edit("mine.py", "by: int", "by: int\n    gain: Path | None = None")
    bench.edit("mine.py", "1 * self.by", "self._gain")
    start = "self._gain = int(self.gain.read_text()) if self.gain else 2"
    bench.edit("mine.py", "class Eye", f"    def start(self):\n        {start}\n\nclass Eye")
    bench.shows("a2")
    bench.edit("p.toml", "by = 1", f"by = 1, gain = '{file}'")


def test_a_file_in_another_folder_may_come_later_and_be_saved_in_any_way(bench, tmp_path_factory):
    folder = tmp_path_factory.mktemp("elsewhere") / "not" / "yet"
    read_gain_from(bench, folder / "gain.txt")
    bench.says("The pipeline goes on as it was.")
    folder.mkdir(parents=True)
    (folder / "gain.txt").write_text("3")
    bench.shows("a3")
    for gain in "45":  # by renaming, which would end a watch on the file itself
        (folder / "new").write_text(gain)
        (folder / "new").replace(folder / "gain.txt")
        bench.shows(f"a{gain}")
    folder.rename(folder.with_name("old"))
    folder.mkdir()
    for gain in "67":
        (folder / "gain.txt").write_text(gain)
        bench.shows(f"a{gain}")


@linux_only("on Windows only an administrator may make a symbolic link")
def test_a_file_is_followed_through_a_symbolic_link(bench, tmp_path_factory):
    target = tmp_path_factory.mktemp("elsewhere") / "gain.txt"
    target.write_text("3")
    (bench.pipe.folder / "link.txt").symlink_to(target)
    read_gain_from(bench, "link.txt")
    bench.shows("a3")
    target.write_text("4")
    bench.shows("a4")


@linux_only("names on Windows are UTF-16, and not bytes")
def test_a_file_whose_name_is_not_unicode_does_not_end_the_watch(bench):
    (bench.pipe.folder / "caf\udce9.txt").touch()
    for by in (2, 3):
        bench.edit("p.toml", f"by = {by - 1}", f"by = {by}")
        bench.shows(f"a{by}")


@pytest.mark.parametrize("is_removed_first", [True, False])
def test_an_impairs_name_may_be_used_again_for_another_type(pipe, is_removed_first):
    def pipeline(source, reader):
        lag = f'nodes.lag = {{ type = "filter.impair", in.stream = "{source}", delay = 0.5 }}\n'
        reader = f'nodes.reader = {{ type = "mine:{reader}", in.read = "lag" }}\n'
        sources = 'nodes.count.type = "mine:Count"\nnodes.head.type = "sim.head"\n'
        (pipe.folder / "p.toml").write_text(sources + (lag + reader if source else ""))

    pipe.write(
        "",
        """
        class Numbers(Sink):
            read: In[Number]
            rate = 50
            def step(self):
                if message := self.read.latest():
                    log("notes", type(message).__name__)
        class Poses(Numbers):
            read: In[Pose]
        """,
    )
    pipeline("count", "Numbers")
    with (pipe.folder / "said").open("w") as said:
        pipe.start("run", "p.toml", "--watch", stderr=said)
    eventually(lambda: "Number" in pipe.lines())
    if is_removed_first:
        pipeline(None, None)
        eventually(lambda: "stopping lag" in "".join(pipe.lines("said")))
    pipeline("head.pose", "Poses")
    eventually(lambda: "Pose" in pipe.lines() or "failed" in "".join(pipe.lines("said")))
    assert "failed" not in "".join(pipe.lines("said"))
