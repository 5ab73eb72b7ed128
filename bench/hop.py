"""One hop between two Python processes, beside iceoryx2.

Timed from just before `send`, with the array ready, until the sleeping receiver holds a numpy
view. Rounds of the two alternate, and each figure is the median of the rounds' medians.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from common import children_cpu, run_pipeline

HERE = Path(__file__).parent
CASES = [("64 B", 64, 1000, 0.75), ("614 kB", 614_400, 100, 0.75), ("6.2 MB", 6_220_800, 30, 0.9)]
ROUNDS = 7
SECONDS = 2


def ours(size: int, rate: int) -> list[int]:
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder, "hops.json")
        settings = {"sender.size": size, "sender.rate": rate, "receiver.results": results}
        run_pipeline(HERE / "hop.toml", SECONDS, settings)
        return json.loads(results.read_text())


def iceoryx2(size: int, rate: int) -> list[int]:
    def command(role: str) -> list[str]:
        arguments = [role, f"hop-{os.getpid()}-{size}", size, rate, SECONDS]
        return [sys.executable, str(HERE / "hop_iceoryx2.py"), *map(str, arguments)]

    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}  # as our workers have it
    with subprocess.Popen(command("receive"), stdout=subprocess.PIPE, env=environment) as receiver:
        receiver.stdout.readline()
        subprocess.run(command("send"), check=True, env=environment)
        return json.loads(receiver.stdout.read())


def main() -> None:
    print("| Message | sensepipe, µs | iceoryx2, µs | Ratio | Target | CPU a round, s |")
    print("|---|---|---|---|---|---|")
    for label, size, rate, target in CASES:
        hops, cpu = {ours: [], iceoryx2: []}, {ours: [], iceoryx2: []}
        for _ in range(ROUNDS):
            for system in hops:
                before = children_cpu()
                hops[system].append(median(system(size, rate)) / 1000)
                cpu[system].append(children_cpu() - before)
        us, them = median(hops[ours]), median(hops[iceoryx2])
        print(
            f"| {label} at {rate} Hz | {us:.0f} | {them:.0f} | {us / them:.2f} | {target} "
            f"| {median(cpu[ours]):.2f} and {median(cpu[iceoryx2]):.2f} |"
        )


if __name__ == "__main__":
    main()
