"""When a run ends, and what still happens then."""

import pytest

from support.command import eventually

CLOCKS = pytest.mark.parametrize("clock", [["--virtual-time"], []], ids=["virtual", "real"])


@CLOCKS
def test_a_node_takes_no_step_after_its_own_end_run(pipe, clock):
    pipe.write(
        """
        nodes.count = { type = "mine:Count", rate = 1000 }
        nodes.last = { type = "mine:Last", in.number = "count", rate = 20 }
        """,
        """
        class Last(Sink):
            number: Queue[Number]
            def step(self):
                if self.now >= 0.1:
                    log("notes", 1)
                    self.end_run()
        """,
    )
    pipe.run(*clock)
    assert pipe.numbers() == [1]


@CLOCKS
def test_delays_play_out_the_end_of_a_finite_stream_at_its_own_pace(pipe, clock):
    pipe.write(
        """
        nodes.count = { type = "mine:Count", upto = 20 }
        nodes.slow = { type = "mine:Slow", in.number = "count" }
        nodes.lag = { type = "filter.impair", in.stream = "slow", delay = 0.3, jitter = 0.05 }
        nodes.more = { type = "filter.impair", in.stream = "lag", delay = 0.2 }
        nodes.note = { type = "mine:Age", in.number = "more" }
        nodes.endless = { type = "mine:Count" }
        nodes.apart = { type = "filter.impair", in.stream = "endless", delay = 10 }
        """,
        """
        class Slow(Filter):
            number: Queue[Number]
            out: Out[Number]
            def step(self):
                for number in self.number:
                    time.sleep(0.02)
                    self.out.send(number)
        class Age(Note):
            def step(self):
                for number in self.number:
                    log("notes", number.value)
                    log("ages", self.now - number.time)
        """,
    )
    result = pipe.run(*clock)
    assert pipe.numbers() == list(range(1, 21))
    assert min(map(float, pipe.lines("ages"))) >= 0.5
    assert not clock or result.seconds == pytest.approx(0.19 + 0.35 + 0.2)


HELPERS = """
def play(node):
    if node.count == 5:
        node.finish()

class Transport:
    def __init__(self, owner):
        self.owner = owner
    def advance(self):
        play(self.owner)
"""


@pytest.mark.parametrize(
    "call",
    ["play(self)", "helpers.play(self)", "Transport(self).advance()", "partial(play, node=self)()"],
)
def test_a_source_that_finishes_through_a_helper_is_waited_for(pipe, call):
    (pipe.folder / "helpers.py").write_text(HELPERS)
    pipe.write(
        """
        nodes.short = { type = "mine:Count", upto = 1 }
        nodes.long = { type = "mine:Long", rate = 10 }
        nodes.endless = { type = "mine:Endless", rate = 10 }
        """,
        f"""
        import helpers
        from functools import partial
        from helpers import *
        class Long(Source):
            def step(self):
                self.count = getattr(self, "count", 0) + 1
                {call}
        class Encoder:
            def finish(self): ...
        class Endless(Source):
            def start(self):
                self._clock, self._encoder = DeviceClock(self), Encoder()
            def stop(self):
                self._encoder.finish()
        """,
    )
    result = pipe.run("--virtual-time", "--for", 10)
    assert result.nodes["long"]["steps"] == 5 and result.seconds == pytest.approx(0.4)


@pytest.mark.wine
def test_two_runs_in_one_folder_write_files_of_their_own(pipe):
    pipe.write(
        'nodes.save = { type = "mine:Save", rate = 50 }',
        """
        class Save(Source):
            who: str
            results: OutputPath = "data/results.csv"
            def step(self):
                Path(self.who).touch()
                if Path("done").exists():
                    self.finish()
            def stop(self):
                self.results.write_text(self.who)
        """,
    )
    runs = {}
    for who in "abc":
        runs[who] = pipe.start("run", "p.toml", f"--set=save.who={who}")
        eventually((pipe.folder / who).exists)
    runs.pop("b").kill()
    (pipe.folder / "done").touch()
    assert [run.wait() for run in runs.values()] == [0, 0]
    written = {path.name: path.read_text() for path in (pipe.folder / "data").iterdir()}
    assert written.items() >= {("results.csv", "a"), ("results-3.csv", "c")}
    assert written.keys() <= {"results.csv", "results-2.csv", "results-3.csv"}
