"""What the benchmarks share."""

import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

PIPE = Path(sys.executable).with_name("pipe")


def run_pipeline(file: Path | str, seconds: float, settings: dict, *flags: str) -> dict:
    """Run `pipe`, and return its report."""
    overrides = [f"--set={key}={value}" for key, value in settings.items()]
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        command = [PIPE, "run", file, f"--for={seconds}", f"--report={report}", *overrides, *flags]
        finished = subprocess.run(command, stderr=subprocess.PIPE, text=True)
        if finished.returncode:
            sys.exit(finished.stderr)
        return json.loads(report.read_text())


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
