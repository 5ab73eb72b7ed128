"""Ten minutes of depth at 30 Hz and a stylus at 1 kHz: recorded, replayed and exported."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import processes
from common import PIPE, print_table
from sensepipe_plugins.record import Recording

SECONDS = float(os.environ.get("SECONDS_RECORDED", 600))
PIPELINE = """
nodes.camera.type = "sim.camera"
nodes.stylus.type = "sim.stylus"
"""


def own_memory(pid: int) -> float:
    """In MiB, of a process and its children. The rings are shared, and of a fixed size."""
    return processes.memory(processes.family(pid), "status", "RssAnon:") / 2**20


def measure(folder: Path, *arguments: str) -> list[str]:
    began, memory = time.monotonic(), []
    process = subprocess.Popen([PIPE, *arguments], cwd=folder, stdout=sys.stderr)
    while process.poll() is None:
        memory.append(own_memory(process.pid))
        time.sleep(0.25)
    assert process.returncode == 0
    halves = memory[: len(memory) // 2], memory[len(memory) // 2 :]
    return [arguments[0], f"{time.monotonic() - began:.0f}", *(f"{max(h):.0f}" for h in halves)]


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "p.toml").write_text(PIPELINE)
        rows = [
            measure(folder, "run", "p.toml", f"--for={SECONDS}", "--record=a.mcap"),
            measure(folder, "replay", "a.mcap", "--virtual-time"),
            measure(folder, "export", "a.mcap"),
        ]
        recording = Recording(folder / "a.mcap")
        counts = {k: sum(1 for _ in recording.entries(k)) for k in ("camera.frame", "stylus.state")}
        print(counts, f"{len(recording.gaps)} gaps; {recording.path.stat().st_size >> 20} MiB")
    print_table(["Command", "Seconds", "Most memory in its first half, MiB", "In its second"], rows)
