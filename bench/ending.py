"""From a signal until no process is left, with one node of the table stuck for good."""

import signal
import time

from common import HERE, print_table
from support.command import Pipe, eventually

MOMENTS = [0.2, 0.5, 0.8, None]
"""Seconds after the command is typed; None is once the node has stuck."""


def seconds_to_end(number: int, moment: float | None) -> float:
    pipe = Pipe(HERE)
    pipe.environment["PYTHONPATH"] = str(HERE)
    process = pipe.start("run", "kinect-table.toml", "--set=stuck.type=nuisances:Stuck")
    if moment is None:
        process.stdout.readline()
    else:
        time.sleep(moment)
    began = time.monotonic()
    process.send_signal(number)
    process.communicate()
    eventually(lambda: not pipe.processes())
    return time.monotonic() - began


def main() -> None:
    rows = [
        [number.name, *(f"{seconds_to_end(number, moment):.2f}" for moment in MOMENTS)]
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL)
    ]
    print_table(["Seconds to end", *(f"at {m} s" if m else "once stuck" for m in MOMENTS)], rows)


if __name__ == "__main__":
    main()
