"""What a reader learns of a sender that has failed or hung."""

import psutil
import pytest

from support.command import eventually

PIPELINE = """
nodes.once = { type = "mine:Once", restart = true }
nodes.lag = { type = "filter.impair", in.stream = "once", delay = 0.01 }
nodes.direct = { type = "mine:Watch", in.number = "once", to = "direct" }
nodes.relayed = { type = "mine:Watch", in.number = "lag", to = "relayed" }
"""
NODES = """
class Once(Source):
    number: Out[Number]
    rate = 20
    def start(self):
        log("pids", os.getpid())
    def step(self):
        for order in Path().glob("do-*"):
            code = order.read_text()
            order.unlink()
            exec(code)

class Watch(Sink):
    number: In[Number]
    to: str
    rate = 50
    def is_finite(self):
        return True
    def step(self):
        if number := self.number.latest():
            log(self.to, number.value, self.number.withdrawn, self.observe_run()["once"]["state"])
"""


class Watched:
    def __init__(self, pipe, *arguments):
        self.pipe = pipe
        pipe.write(PIPELINE, NODES)
        pipe.start("run", "p.toml", *arguments)
        self.do("self.number.send(Number(value=1))")
        self.sees("1 False running")

    def do(self, code):
        (self.pipe.folder / "order").write_text(code)
        (self.pipe.folder / "order").rename(self.pipe.folder / "do-it")
        eventually(lambda: not (self.pipe.folder / "do-it").exists())

    def sees(self, line):
        for name in ("direct", "relayed"):
            before = len(self.pipe.lines(name))
            eventually(lambda name=name, before=before: line in self.pipe.lines(name)[before:])


@pytest.mark.parametrize("mishap", ["1 / 0", "os.abort()"])
def test_a_restarted_senders_last_message_stays_withdrawn_until_it_sends_again(pipe, mishap):
    run = Watched(pipe)
    run.do(mishap)
    eventually(lambda: len(pipe.lines("pids")) == 2)
    run.sees("1 True running")
    run.do("self.number.send(Number(value=2))")
    run.sees("2 False running")


def test_a_hung_senders_message_is_withdrawn_until_it_wakes(pipe):
    run = Watched(pipe, "--set=once.restart=false")
    (pid,) = pipe.numbers("pids")
    psutil.Process(pid).suspend()
    run.sees("1 True hung")
    psutil.Process(pid).resume()
    run.sees("1 False running")


def test_a_sender_that_has_finished_still_means_what_it_sent(pipe):
    run = Watched(pipe)
    run.do("self.finish()")
    run.sees("1 False finished")
