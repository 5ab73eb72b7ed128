"""What processes use, by their folders in /proc. One that has just ended counts as nothing."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def family(pid: int | str) -> list[Path]:
    """A process, and all that descend from it."""
    found = [Path(f"/proc/{pid}")]
    with suppress(OSError):
        for children in found[0].glob("task/*/children"):
            for child in children.read_text().split():
                found += family(child)
    return found


def cpu_seconds(processes: Iterable[Path]) -> float:
    files = [file for process in processes for file in process.glob("task/*/schedstat")]
    return sum(_number(file, "") for file in files) / 1e9


def memory(processes: Iterable[Path], file: str, label: str) -> int:
    """The bytes that a labelled line of a file such as `status` gives, summed over processes."""
    return sum(_number(process / file, label) for process in processes) << 10


def _number(file: Path, label: str) -> int:
    with suppress(OSError, IndexError, ValueError):
        text = file.read_text()
        return int(text[text.index(label) + len(label) :].split()[0])
    return 0
