"""Real `pipe` commands on test hosts, with nodes that tell the true time."""

import json
import signal
import textwrap

import numpy as np

from support.command import eventually
from support.hosts import Hosts, address_of

NODES = """
class Stamped(Message):
    value: int
    truth: float
    "By the wall clock, which all test hosts share."
    bulk: NDArray[np.uint16] | None = None

class Stamp(Source):
    stamped: Out[Stamped]
    rate = 100
    pixels: int = 0
    _sent = 0

    def step(self):
        self._sent += 1
        bulk = np.full(self.pixels, self._sent % 999, np.uint16)
        self.stamped.send(Stamped(time=self.now, truth=time.time(), value=self._sent, bulk=bulk))

class Look(Sink):
    "Notes the value, when it came, its true age, and its age by the run's clock."
    stamped: In[Stamped]
    to: str

    def step(self):
        if seen := self.stamped.fresh():
            self.note(seen)

    def note(self, seen):
        now, truth = self.now, time.time()
        assert (seen.bulk == seen.value % 999).all()
        log(self.to, seen.value, truth, truth - seen.truth, now - seen.time)

class Tally(Look):
    stamped: Queue[Stamped]

    def step(self):
        for seen in self.stamped:
            self.note(seen)
"""


class Machines:
    def __init__(self, pipe, stack, pipeline, names=("one", "two"), nodes="", delay_ms=0):
        self.pipe, self.runs = pipe, {}
        self.hosts = stack.enter_context(Hosts(names, pipe.folder, delay_ms))
        table = "".join(f'machines.{name} = "{address_of(i)}"\n' for i, name in enumerate(names))
        pipe.write(table + textwrap.dedent(pipeline), NODES + textwrap.dedent(nodes))
        pipe("keys", "p.toml")

    def start(self, name, *flags, file="p.toml", before=()):
        flags = [*flags, "--for=120", "--headless", f"--report={name}.json"]
        with (self.pipe.folder / f"{name}.said").open("w") as said:
            options = {"cwd": self.pipe.folder, "env": self.pipe.environment, "stderr": said}
            self.runs[name] = self.hosts.start_pipe(name, file, *flags, before=before, **options)

    def says(self, name, words):
        def said():
            return "\n".join(self.pipe.lines(f"{name}.said"))

        eventually(lambda: words in said() or self.runs[name].poll() is not None)
        assert words in said()

    def stop(self, name):
        """Returns its nodes' reports."""
        self.runs[name].send_signal(signal.SIGINT)
        assert self.runs[name].wait() == 130, self.pipe.lines(f"{name}.said")
        return json.loads((self.pipe.folder / f"{name}.json").read_text())["nodes"]

    def notes(self, name, more=0):
        """Waits for so many more. Returns the columns."""
        before = len(self.pipe.lines(name))
        eventually(lambda: len(self.pipe.lines(name)) >= before + more)
        return np.array([line.split() for line in self.pipe.lines(name)], float).T
