"""Recordings hold the wall clock, and give a signal as a row for each sample."""

import csv
import time
from datetime import UTC, datetime

import pytest

from sensepipe import BadFile, platform
from sensepipe_plugins.record import Recording
from support.command import ROOT

PIPELINE = """
    [nodes.amp]
    type = "mine:Amp"
"""
AMP = """
    from sensepipe import platform

    class Amp(Source):
        samples: Out[Samples]
        rate = 50

        def step(self):
            before, wall, after = min(
                ((self.now, platform.wall_clock_ns(), self.now) for _ in range(50)),
                key=lambda each: each[2] - each[0],
            )
            log("walls", (before + after) / 2, wall)
            times = np.array([before - 0.001, before])
            values = np.array([[1, 2], [3, 4]], np.int16)
            self.samples.send(
                Samples(times=times, values=values, channels=("Cz", "time"), units=("uV", "s"))
            )
            if len(Path("walls").read_text().splitlines()) == 2:
                self.finish()
"""


def table(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.wine
def test_the_wall_clock_moves_finely_and_agrees_with_pythons():
    before, readings, after = (
        time.time(),
        [platform.wall_clock_ns() for _ in range(2000)],
        time.time(),
    )
    assert len(set(readings)) > 20
    assert before - 0.02 < readings[0] / 1e9 <= readings[-1] / 1e9 < after + 0.02


def test_a_recording_and_its_export_give_each_samples_wall_time(pipe):
    pipe.write(PIPELINE, AMP)
    pipe.run("--record", "r.mcap")
    recording = Recording(pipe.folder / "r.mcap")
    for line in pipe.lines("walls"):
        seconds, nanoseconds = map(float, line.split())
        assert abs(recording.wall_time(seconds).timestamp() - nanoseconds / 1e9) < 5e-6
    pipe("export", "r.mcap", "--wall-time")
    rows = table(pipe.folder / "r/amp.samples.csv")
    assert list(rows[0]) == ["time", "sent", "Cz", "time_", "wall_time"]
    assert [(row["Cz"], row["time_"]) for row in rows] == [("1", "2"), ("3", "4")] * 2
    first, second = (datetime.fromisoformat(row["wall_time"]) for row in rows[:2])
    assert first.tzinfo == UTC
    assert (second - first).total_seconds() == pytest.approx(0.001, abs=1.1e-6)
    assert abs(second.timestamp() - float(pipe.lines("walls")[0].split()[1]) / 1e9) < 1e-4
    about = table(pipe.folder / "r/amp.samples.channels.csv")
    assert [(row["name"], row["column"], row["unit"]) for row in about] == [
        ("Cz", "Cz", "uV"),
        ("time", "time_", "s"),
    ]


def test_an_old_recording_opens_and_says_that_it_has_no_wall_clock():
    recording = Recording(next((ROOT / "tests/workbench").glob("format-1*.mcap")))
    assert recording.wall_zero is None
    with pytest.raises(BadFile, match="does not hold the wall clock"):
        recording.wall_time(0)
