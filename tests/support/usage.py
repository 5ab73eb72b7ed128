"""What processes hold, by the system's own account."""

from contextlib import suppress
from pathlib import Path

import psutil

from support.system import IS_WINDOWS


def usage_of(pids):
    """Their own memory and their rings', in MiB, and their open files. Only for Linux."""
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
    """A worker's."""
    with suppress(psutil.Error, OSError, IndexError):
        return psutil.Process(pid).cmdline()[-1] if IS_WINDOWS else psutil.Process(pid).name()
    return ""


def shared_memory_of(pids):
    """The inodes of the shared memory that they have open or mapped."""
    inodes = set()
    for process in (Path(f"/proc/{pid}") for pid in pids):
        with suppress(OSError):
            lines = (process / "maps").read_text().splitlines()
            inodes |= {int(line.split()[4]) for line in lines if "memfd:sensepipe" in line}
            for file in (process / "fd").iterdir():
                with suppress(OSError):
                    if "memfd:sensepipe" in str(file.readlink()):
                        inodes.add(file.stat().st_ino)
    return inodes


def holders_of(inodes):
    """Every process on this computer that keeps any of that memory alive."""
    pids = [int(process.name) for process in Path("/proc").glob("[0-9]*")]
    return {pid for pid in pids if shared_memory_of([pid]) & inodes}
