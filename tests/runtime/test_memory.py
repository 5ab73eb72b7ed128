"""What a run's rings take, and give back."""

from support.command import eventually
from support.system import linux_only, windows_only
from support.usage import usage_of

PIPELINE = """
nodes.frames = { type = "mine:Frames", rate = 100 }
nodes.reader = { type = "mine:Reader", in.block = "frames" }
"""
NODES = """
class Block(Message):
    data: NDArray[np.uint8]
class Frames(Source):
    block: Out[Block]
    def start(self):
        log("writer", os.getpid())
    def step(self):
        if not Path("go").exists():
            self.block.send(Block(data=np.ones(1 << 20, np.uint8)))
class Reader(Sink):
    block: Queue[Block]
    rate = 20
    def step(self):
        if Path("go").exists():
            log("notes", len(list(self.block)))
"""


@linux_only("a section keeps what was committed, and Wine cannot show what is resident")
def test_a_ring_gives_back_what_a_stalled_reader_made_it_take(pipe):
    pipe.write(PIPELINE, NODES)
    pipe.start("run", "p.toml")
    eventually(lambda: usage_of(pipe.processes())[1] > 60)
    (pipe.folder / "go").touch()
    eventually(lambda: 1 < usage_of(pipe.processes())[1] < 4)


@windows_only("test_linux.py has Linux's account")
def test_a_ring_commits_only_what_it_holds(pipe):
    from support.win32 import committed_shared_bytes

    pipe.write(PIPELINE, NODES)
    run = pipe.start("run", "p.toml")
    (writer,) = eventually(lambda: pipe.numbers("writer"))
    eventually(lambda: committed_shared_bytes(writer) > 60 << 20)
    (pipe.folder / "go").touch()
    eventually(pipe.lines)
    assert committed_shared_bytes(writer) < 90 << 20  # a backlog of 64, of the 29 GiB reserved
    assert committed_shared_bytes(run.supervisor) < 16 << 20
