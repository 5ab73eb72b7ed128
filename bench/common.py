"""What the benchmarks share. Importing it lets them import the tests' `support` too."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

HERE = Path(__file__).parent
PIPE = Path(sys.executable).with_name("pipe")
sys.path.append(str(HERE.parent / "tests"))


def data_folder() -> Path:
    """The test data. Without it the benchmark ends here, and `make bench` goes on to the next."""
    if not (folder := os.environ.get("SENSEPIPE_DATA")):
        print("Skipped: SENSEPIPE_DATA does not name the folder of test data.")
        sys.exit(0)
    return Path(folder)


def run_pipeline(file: Path | str, seconds: float, *flags: str, **options) -> tuple[dict, str]:
    """Run `pipe`. Returns its report, and what its nodes printed."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        command = [PIPE, "run", file, f"--for={seconds}", f"--report={report}", *flags]
        finished = subprocess.run(command, capture_output=True, text=True, **options)
        if finished.returncode:
            sys.exit(finished.stderr)
        return json.loads(report.read_text()), finished.stdout


def print_table(headings: list[str], rows: list[list]) -> None:
    for row in [headings, ["---"] * len(headings), *rows]:
        print(f"| {' | '.join(map(str, row))} |")


class Meter:
    """One end's hops, and its CPU time from its first message to its last."""

    def __init__(self) -> None:
        self.hops: list[int] = []
        self._cpu_at_first = 0.0

    def note(self, nanoseconds: int) -> None:
        if not self.hops:
            self._cpu_at_first = time.process_time()
        self.hops.append(nanoseconds)

    def print(self) -> None:
        """The median hop and the CPU time a message, in microseconds."""
        cpu = (time.process_time() - self._cpu_at_first) / len(self.hops)
        sys.stdout.write(f"{median(self.hops) / 1e3} {cpu * 1e6}\n")
