"""Writes a painting to disk: when the user saves it, and automatically in between."""

import glob
import os
import tempfile
import uuid
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sensepipe import platform, state_folder
from sensepipe.geometry import Floats
from sensepipe_plugins.paint.ply import PlyEncoder

Colors = NDArray[np.uint8]


class AtomicFile:
    """A file that is replaced whole or not at all, and never one that was there before.

    If another program holds it open, so that it cannot be replaced, it moves on to a new name.
    """

    def __init__(self, wanted: Path) -> None:
        self.wanted = wanted
        self.path: Path | None = None

    def write(self, chunks: list[bytes]) -> Path:
        """Raises OSError."""
        folder = self.wanted.parent
        folder.mkdir(parents=True, exist_ok=True)
        temporary = folder / f".{uuid.uuid4().hex}.part"
        try:
            with temporary.open("xb") as file:
                file.writelines(chunks)
                file.flush()
                os.fsync(file.fileno())
            self.path = self.path or platform.create_numbered(self.wanted)
            self.path = platform.save_over(self.path, temporary.replace)
        finally:
            with suppress(OSError):
                temporary.unlink()
        return self.path

    def remove(self) -> None:
        if self.path:
            with suppress(OSError):
                platform.retry_while_in_use(self.path.unlink)
                self.path = None


class PaintingSaver:
    """Writes on a thread of its own, in the order asked. `report` is called from that thread."""

    def __init__(self, ply: PlyEncoder, output: Path, report: Callable[[str], None]) -> None:
        self._ply, self._report = ply, report
        self._saved = AtomicFile(output)
        folders = [output.parent, state_folder(), Path(tempfile.gettempdir())]
        self._autosave_files = [
            AtomicFile(folder / f"{output.stem}-unsaved.ply") for folder in folders
        ]
        self._autosave_path: Path | None = None
        self._failing = False
        self._thread = ThreadPoolExecutor(1, "saving")
        self._job: Future[None] | None = None

    @property
    def busy(self) -> bool:
        return self._job is not None and not self._job.done()

    @property
    def failing(self) -> bool:
        """Whether the newest work is on no disk."""
        return self._failing

    def earlier_autosaves(self) -> list[Path]:
        folders = dict.fromkeys(file.wanted.parent for file in self._autosave_files)
        pattern = glob.escape(self._saved.wanted.stem.rstrip("-0123456789")) + "*-unsaved*.ply"
        return [path for folder in folders for path in sorted(folder.glob(pattern))]

    def save(self, colors: Colors, orientation: Floats) -> None:
        self._job = self._thread.submit(self._save, colors.copy(), orientation)

    def autosave(self, colors: Colors, orientation: Floats) -> None:
        self._job = self._thread.submit(self._autosave, colors.copy(), orientation)

    def wait(self) -> None:
        if self._job:
            self._job.result()

    def close(self) -> None:
        self.wait()
        self._thread.shutdown()
        if self._autosave_path:
            self._report(
                f"unsaved work is in {self._autosave_path}. To go on, give that as the mesh."
            )

    def _save(self, colors: Colors, orientation: Floats) -> None:
        before = self._saved.path
        try:
            path = self._saved.write(self._ply.encode(colors, orientation))
        except OSError as error:
            self._autosave(colors, orientation)
            advice = (
                f"It is kept in {self._autosave_path}."
                if not self._failing
                else "Make room, and retry."
            )
            self._report(f"{self._saved.wanted.name} cannot be saved: {error.strerror}.\n{advice}")
            return
        for file in self._autosave_files:
            file.remove()
        self._autosave_path, self._failing = None, False
        why = f", as {before.name} is in use" if before and before != path else ""
        self._report(f"saved {path}{why}")

    def _autosave(self, colors: Colors, orientation: Floats) -> None:
        chunks, reasons = self._ply.encode(colors, orientation), []
        for file in self._autosave_files:
            try:
                self._autosave_path, self._failing = file.write(chunks), False
            except OSError as error:
                reasons.append(error.strerror)
                continue
            for older in self._autosave_files:
                if older is not file:
                    older.remove()
            return
        if not self._failing:
            self._report(f"no copy of the unsaved work can be kept: {reasons[0]}.")
        self._failing = True
