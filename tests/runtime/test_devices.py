"""Devices that are absent, forbidden or unplugged."""

import pytest

PIPELINE = """
nodes.wand = { type = "mine:Wand", upto = 3, fallback = "mine:Count" }
nodes.note = { type = "mine:Note", in.number = "wand" }
"""
WAND = """
class Wand(Source):
    number: Out[Number] = external()
    upto: int = 0
    address: str | None = None
    serial: bool = True  # as opposed to parallel
    file: OutputPath = "log.csv"
    trouble: str = "NoDevice"
    def start(self):
        if self.trouble:
            raise globals()[self.trouble]("no wand is attached")
    def wait(self, timeout):
        return True
    def may_fall_back(self):
        return self.address is None
"""


def test_a_fallback_stands_in_inherits_settings_and_is_announced(pipe):
    pipe.write(PIPELINE, WAND)
    result = pipe.run()
    assert pipe.numbers() == [1, 2, 3]
    assert "wand: mine:Count stands in for mine:Wand: no wand is attached" in result.stderr
    assert result.nodes["wand"]["type"] == "mine:Count"


def test_a_live_device_is_absent_in_virtual_time(pipe):
    pipe.write(PIPELINE, WAND)
    assert "virtual time" in pipe.run("--virtual-time", "--set", "wand.trouble=").stderr
    assert pipe.numbers() == [1, 2, 3]


@pytest.mark.parametrize(
    "arguments",
    [
        "--no-fallback",
        "--set=wand.address=COM3",
        "--set=wand.trouble=DeviceError",
        "--set=wand.trouble=Disconnected",
    ],
)
def test_when_a_fallback_must_not_stand_in(pipe, arguments):
    pipe.write(PIPELINE, WAND)
    (line,) = pipe.run(arguments, status=1).stderr.splitlines()
    assert line.endswith("wand: no wand is attached") and pipe.numbers() == []


@pytest.mark.wine
def test_an_unplugged_device_is_reported_once_and_started_until_it_is_back(pipe):
    pipe.write(
        'nodes.wand = { type = "mine:Loose", fallback = "mine:Count" }',
        """
        class Loose(Source):
            _starts = 0
            def start(self):
                self._starts += 1
                print("start")
                if self._starts in (2, 3):
                    raise NoDevice("still out")
            def wait(self, timeout):
                if self._starts == 1:
                    raise Disconnected("the cable is out")
                return True
            def step(self):
                self.finish()
            def stop(self):
                print("stop")
        """,
    )
    result = pipe.run()
    assert result.stdout.split() == ["start", "stop", "start", "start", "start", "stop"]
    gone, back = result.stderr.splitlines()
    assert "the cable is out" in gone and "connected again" in back
    assert result.nodes["wand"]["type"] == "mine:Loose"
