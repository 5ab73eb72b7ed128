"""What a run's rings take, and give back."""

from support.command import eventually
from support.usage import usage_of


def test_a_ring_gives_back_what_a_stalled_reader_made_it_take(pipe):
    pipe.write(
        """
        nodes.frames = { type = "mine:Frames", rate = 100 }
        nodes.reader = { type = "mine:Reader", in.block = "frames" }
        """,
        """
        class Block(Message):
            data: NDArray[np.uint8]
        class Frames(Source):
            block: Out[Block]
            def step(self):
                if not Path("go").exists():
                    self.block.send(Block(data=np.ones(1 << 20, np.uint8)))
        class Reader(Sink):
            block: Queue[Block]
            rate = 20
            def step(self):
                if Path("go").exists():
                    list(self.block)
        """,
    )
    pipe.start("run", "p.toml")
    eventually(lambda: usage_of(pipe.processes())[1] > 60)
    (pipe.folder / "go").touch()
    eventually(lambda: 1 < usage_of(pipe.processes())[1] < 4)
