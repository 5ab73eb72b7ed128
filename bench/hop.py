"""One hop between two Python processes, beside iceoryx2.

Timed from just before `send`, with the array ready, until the sleeping receiver holds a numpy
view. Rounds of the two alternate. Each figure is the median over the rounds.
"""

import os
import subprocess
import sys

import numpy as np

from common import HERE, print_table, run_pipeline

CASES = [("64 B", 64, 1000, 0.75), ("614 kB", 614_400, 100, 0.75), ("6.2 MB", 6_220_800, 30, 0.9)]
ROUNDS = 11
SECONDS = 1.5


def ours(size: int, rate: int) -> str:
    settings = [f"--set=sender.size={size}", f"--set=sender.rate={rate}"]
    return run_pipeline(HERE / "hop.toml", SECONDS, *settings)[1]


def iceoryx2(size: int, rate: int) -> str:
    def command(role: str) -> list[str]:
        arguments = [role, f"hop-{os.getpid()}-{size}", size, rate, SECONDS]
        return [sys.executable, str(HERE / "hop_iceoryx2.py"), *map(str, arguments)]

    options = {"env": {**os.environ, "OPENBLAS_NUM_THREADS": "1"}, "text": True}  # as ours have
    with subprocess.Popen(command("receive"), stdout=subprocess.PIPE, **options) as receiver:
        receiver.stdout.readline()
        return subprocess.check_output(command("send"), **options) + receiver.stdout.read()


def main() -> None:
    rows = []
    for label, size, rate, target in CASES:
        printed = [[system(size, rate) for system in (ours, iceoryx2)] for _ in range(ROUNDS)]
        both_ends = [
            [np.loadtxt(text.splitlines()).sum(axis=0) for text in pair] for pair in printed
        ]
        hops, cpu = np.transpose(both_ends, (2, 1, 0))
        figures = [*np.median(hops, axis=1), *np.median(cpu, axis=1)]
        ratio = f"{np.median(hops[0] / hops[1]):.2f}"
        rows.append([f"{label} at {rate} Hz", ratio, target, *(f"{x:.0f}" for x in figures)])
    headings = ["Our hop, µs", "iceoryx2's", "Our CPU, µs", "iceoryx2's"]
    print_table(["Message", "Ratio", "Target", *headings], rows)


if __name__ == "__main__":
    main()
