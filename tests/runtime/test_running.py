"""What holds in real time and in virtual time alike."""

import pytest

both_clocks = pytest.mark.parametrize("clock", [[], ["--virtual-time"]], ids=["real", "virtual"])


@both_clocks
def test_every_event_reaches_the_end_of_a_chain_even_if_its_reader_starts_slowly(pipe, clock):
    pipe.write(
        """
        nodes.count = { type = "mine:Count", upto = 300, rate = 1000 }
        nodes.double = { type = "mine:Double", in.number = "count", rate = 0.5 }
        nodes.note = { type = "mine:Slow", in.number = "double.twice" }
        """,
        """
        class Double(Filter):
            number: Queue[Number]
            twice: Out[Number]
            def step(self):
                for number in self.number:
                    self.twice.send(Number(value=2 * number.value))
        class Slow(Note):
            def start(self):
                time.sleep(0.5)
        """,
    )
    nodes = pipe.run(*clock).nodes
    assert pipe.numbers() == list(range(2, 601, 2))
    assert nodes["count"]["steps"] == nodes["note"]["inputs"]["number"]["received"] == 300
    assert nodes["note"]["inputs"]["number"]["dropped"] == 0


@both_clocks
def test_the_run_waits_for_every_source_that_will_finish(pipe, clock):
    pipe.write(
        """
        nodes.short = { type = "mine:Play", length = 2 }
        nodes.long = { type = "mine:Play", length = 30 }
        nodes.endless = { type = "mine:Count" }
        """,
        """
        class Play(Source):
            length: int
            rate = 100
            def step(self):
                self.length -= 1
                if not self.length:
                    self.finish()
        """,
    )
    nodes = pipe.run(*clock).nodes
    assert (nodes["short"]["steps"], nodes["long"]["steps"]) == (2, 30)


@both_clocks
def test_a_node_with_no_ports_can_end_the_run_and_is_stopped(pipe, clock):
    pipe.write(
        'nodes.a = { type = "mine:Bare", rate = 50 }',
        """
        class Bare(Sink):
            def step(self):
                if self.now > 0.1:
                    self.end_run()
            def stop(self):
                print("stopped")
        """,
    )
    assert pipe.run(*clock).stdout == "stopped\n"


@both_clocks
@pytest.mark.wine
def test_many_and_raw_carry_messages_of_several_sources(pipe, clock):
    pipe.write(
        """
        nodes.a = { type = "mine:Count", upto = 2 }
        nodes.b = { type = "mine:Count", upto = 3 }
        nodes.merge = { type = "mine:Merge", in.things = ["a", "b.number"] }
        nodes.note = { type = "mine:Note", in.number = "merge" }
        """,
        """
        class Merge(Filter):
            things: Many[Raw]
            unused: In[Pose] = optional()
            merged: Out[Raw]
            def step(self):
                assert self.unused.latest() is None
                for reader in self.things:
                    for raw in reader:
                        log("seen", reader.source, raw.sequence, '"Number"' in raw.schema)
                        self.merged.send(raw)
        """,
    )
    pipe.run(*clock)
    assert sorted(pipe.numbers()) == [1, 1, 2, 2, 3]
    expected = [f"{node}.number {n} True" for node, n in ["a1", "a2", "b1", "b2", "b3"]]
    assert sorted(pipe.lines("seen")) == expected


@both_clocks
def test_a_failure_stops_the_run_with_the_users_own_traceback(pipe, clock):
    pipe.write(
        'nodes.fine = { type = "mine:Tidy" }\nnodes.bad = { type = "mine:Bad" }',
        """
        class Tidy(Count):
            def stop(self):
                print("tidied")
        class Bad(Source):
            def step(self):
                1 / 0
        """,
    )
    result = pipe.run(*clock, status=1)
    assert "bad: failed" in result.stderr and "ZeroDivisionError" in result.stderr
    assert result.stderr.count('File "') == 1 and "mine.py" in result.stderr
    assert result.stdout == "tidied\n"


@both_clocks
def test_a_node_that_raises_is_restarted_and_finds_the_last_state_waiting(pipe, clock):
    pipe.write(
        """
        nodes.once = { type = "mine:Once" }
        nodes.flaky = { type = "mine:Flaky", in.number = "once", restart = true }
        """,
        """
        class Once(Source):
            number: Out[Number]
            def step(self):
                self.number.send(Number(value=7))
        class Flaky(Sink):
            number: In[Number]
            def step(self):
                log("notes", self.number.latest().value)
                if len(Path("notes").read_text().split()) < 3:
                    raise RuntimeError("not yet")
                self.end_run()
        """,
    )
    result = pipe.run(*clock)
    assert pipe.numbers() == [7, 7, 7] and result.nodes["flaky"]["restarts"] == 2
    assert "restarting in 0.1 s" in result.stderr and "restarting in 0.2 s" in result.stderr


def test_nodes_have_a_process_each_unless_grouped(pipe):
    pipe.write(
        """
        nodes.z = { type = "mine:Tell", group = "g" }
        nodes.y = { type = "mine:Tell", group = "g", in.number = "z" }
        nodes.x = { type = "mine:Tell" }
        """,
        """
        class Tell(Source):
            number: In[Number] = optional()
            out: Out[Number]
            def step(self):
                self.out.send(Number(value=1))
                log("notes", os.getpid(), self.number.latest() is not None)
                self.finish()
        """,
    )
    pipe.run()
    notes = [line.split() for line in pipe.lines()]
    (downstream,) = [pid for pid, had_news in notes if had_news == "True"]
    assert sorted(pid == downstream for pid, _ in notes) == [False, True, True]


def test_a_stuck_node_holds_nobody_up_and_its_gap_is_reported(pipe):
    pipe.write(
        """
        nodes.flood = { type = "mine:Flood" }
        nodes.stuck = { type = "mine:Stuck", in.number = "flood" }
        """,
        """
        class Flood(Source):
            number: Out[Number]
            def step(self):
                for value in range(20_000):
                    self.number.send(Number(value=value))
                Path("flooded").touch()
                self.finish()
        class Stuck(Note):
            def step(self):
                while not Path("flooded").exists():
                    pass
                super().step()
        """,
    )
    result = pipe.run()
    numbers, figures = pipe.numbers(), result.nodes["stuck"]["inputs"]["number"]
    assert 8000 < len(numbers) < 20_000 and numbers == list(range(20_000 - len(numbers), 20_000))
    assert figures["received"] + figures["dropped"] == 20_000
    assert f"{figures['dropped']} messages were lost" in result.stderr
    (pipe.folder / "notes").unlink()
    pipe.run("--virtual-time")
    assert pipe.numbers() == list(range(20_000))


@pytest.mark.wine
def test_large_messages_that_are_held_never_change(pipe):
    pipe.write(
        """
        nodes.paint = { type = "mine:Paint", rate = 200 }
        nodes.hoard = { type = "mine:Hoard", in.block = "paint" }
        """,
        """
        class Block(Message):
            fill: int
            data: NDArray[np.int32]
        class Paint(Source):
            block: Out[Block]
            _fill = 0
            def step(self):
                self._fill += 1
                data = self.block.empty([0, 10, 300_000][self._fill % 3], np.int32)
                data[:] = self._fill
                self.block.send(Block(fill=self._fill, data=data))
        class Hoard(Sink):
            block: In[Block]
            def start(self):
                self._held = []
            def step(self):
                self._held.append(self.block.latest())
                if len(self._held) == 150:
                    self.end_run()
            def stop(self):
                fills = [block.fill for block in self._held]
                intact = all((block.data == block.fill).all() for block in self._held)
                print(intact, fills == sorted(set(fills)))
        """,
    )
    assert pipe.run().stdout == "True True\n"


def test_missed_ticks_are_counted_and_skipped(pipe):
    pipe.write(
        'nodes.a = { type = "mine:Hiccup", rate = 100 }',
        """
        class Hiccup(Source):
            def step(self):
                log("notes", int(self.now * 100))
                if len(Path("notes").read_text().split()) == 1:
                    time.sleep(0.5)
                elif self.now > 0.7:
                    self.end_run()
        """,
    )
    figures = pipe.run().nodes["a"]
    assert figures["missed"] >= 48
    assert figures["steps"] + figures["missed"] == pytest.approx(pipe.numbers()[-1] + 1, abs=2)
    assert figures["step_us"]["max"] >= 500_000 > figures["step_us"]["p50"] > 0


@both_clocks
def test_each_wake_at_gets_its_step_however_late(pipe, clock):
    pipe.write(
        'nodes.a = { type = "mine:Late" }',
        """
        class Late(Source):
            _steps = 0
            def start(self):
                for tick in range(5):
                    self.wake_at(tick / 1000)
            def step(self):
                time.sleep(0.02)
                self._steps += 1
                if self._steps == 5:
                    self.finish()
        """,
    )
    assert pipe.run(*clock, "--for", 20).nodes["a"]["steps"] == 5


@pytest.mark.wine
def test_a_thread_can_wake_a_node(pipe):
    pipe.write(
        'nodes.a = { type = "mine:Server" }',
        """
        class Server(Source):
            _asked = False
            def step(self):
                if self._asked:
                    self.end_run()
                else:
                    self._asked = True
                    threading.Timer(0.05, self.wake).start()
        """,
    )
    assert pipe.run().nodes["a"]["steps"] == 2


def test_virtual_steps_run_in_order_of_time_flow_and_name(pipe):
    pipe.write(
        """
        nodes.a = { type = "mine:Say", name = "a", rate = 1, in.number = "z" }
        nodes.z = { type = "mine:Say", name = "z", rate = 1 }
        nodes.b = { type = "mine:Say", name = "b", rate = 2 }
        """,
        """
        class Say(Source):
            name: str
            number: In[Number] = optional()
            out: Out[Number]
            def step(self):
                print(self.name, self.now, self.rng.integers(1 << 60), sep=",")
        """,
    )
    result = pipe.run("--virtual-time", "--for", 1.25)
    steps = [line.split(",") for line in result.stdout.split()]
    assert " ".join(name + time for name, time, _ in steps) == "b0.0 z0.0 a0.0 b0.5 b1.0 z1.0 a1.0"
    assert result.seconds == 1.25 and len({number for *_, number in steps}) == 7
    assert pipe.run("--virtual-time", "--for", 1.25).stdout == result.stdout
    assert pipe.run("--virtual-time", "--for", 1.25, "--set", "seed=1").stdout != result.stdout


def test_the_report_gives_ages_and_drops(pipe):
    pipe.write(
        """
        nodes.old = { type = "mine:Old", rate = 100 }
        nodes.look = { type = "mine:Look", in.number = "old", rate = 10 }
        """,
        """
        class Old(Source):
            number: Out[Number]
            def step(self):
                self.number.send(Number(value=0, time=self.now - 0.04))
        class Look(Sink):
            number: In[Number]
            def step(self):
                self.number.latest()
        """,
    )
    nodes = pipe.run("--virtual-time", "--for", 10).nodes
    figures = nodes["look"]["inputs"]["number"]
    assert nodes["old"]["rate"] == 100 and figures["received"] + figures["dropped"] == 1000
    assert figures["received"] == 101  # with the last step
    assert figures["age_ms"]["p50"] == pytest.approx(40, rel=0.01)
