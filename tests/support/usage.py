"""What processes hold, by /proc."""

from contextlib import suppress
from pathlib import Path


def usage_of(pids):
    """Their own memory and their rings', in MiB, and their open files."""
    own, files, rings = 0, 0, {}
    for process in (Path(f"/proc/{pid}") for pid in pids):
        with suppress(OSError, IndexError):
            own += int((process / "status").read_text().partition("RssAnon:")[2].split()[0])
            for file in (process / "fd").iterdir():
                files += 1
                if "memfd:sensepipe" in str(file.readlink()):
                    rings[file.stat().st_ino] = file.stat().st_blocks * 512
    return own / 1024, sum(rings.values()) / 2**20, files


def name_of(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/comm").read_text().strip()
    return ""
