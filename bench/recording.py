"""Depth at 30 Hz and a stylus at 1 kHz: recorded, replayed, and each exported alone.

It records for ten minutes, or for `SECONDS_RECORDED`. An export's time includes its start.
"""

import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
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
EXPORTS = [("stylus.state", "csv"), ("stylus.state", "parquet"), ("camera.frame", "csv")]
HEADINGS = ["Command", "Seconds", "For each message, µs", "Most memory in its first half, MiB"]


def own_memory(pid: int) -> float:
    """In MiB, of a process and its children. The rings are shared, and of a fixed size."""
    return processes.memory(processes.family(pid), "status", "RssAnon:") / 2**20


def measure(folder: Path, command: str, messages: int | None = None) -> list[str]:
    began, memory = time.monotonic(), []
    process = subprocess.Popen([PIPE, *command.split()], cwd=folder, stdout=sys.stderr)
    while process.returncode is None:
        memory.append(own_memory(process.pid))
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.1)
    seconds = time.monotonic() - began
    assert process.returncode == 0
    halves = memory[: len(memory) // 2], memory[len(memory) // 2 :]
    each = f"{seconds / messages * 1e6:.1f}" if messages else ""
    return [f"`{command}`", f"{seconds:.1f}", each, *(f"{max(half):.0f}" for half in halves)]


def count(file: Path, channel: str) -> int:
    return sum(1 for _ in Recording(file).entries(channel))


def export(folder: Path, channel: str, format: str) -> list[str]:
    """From a replay that records the one channel."""
    file = folder / f"{channel.partition('.')[0]}.mcap"
    if not file.exists():
        measure(folder, f"replay both.mcap --virtual-time --record={file.name} --channel={channel}")
    row = measure(folder, f"export {file.name} --format={format}", count(file, channel))
    shutil.rmtree(file.with_suffix(""))
    return row


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "p.toml").write_text(PIPELINE)
        rows = [
            measure(folder, f"run p.toml --for={SECONDS:g} --record=both.mcap"),
            measure(folder, "replay both.mcap --virtual-time"),
            *(export(folder, channel, format) for channel, format in EXPORTS),
        ]
        both = Recording(folder / "both.mcap")
        counts = {channel: count(both.path, channel) for channel in dict(EXPORTS)}
        print(counts, f"{len(both.gaps)} gaps; {both.path.stat().st_size >> 20} MiB")
    print_table([*HEADINGS, "In its second"], rows)
