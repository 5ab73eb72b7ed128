"""Keeps a painting safe on disk: when the user saves it, and unasked in between."""

import glob
import itertools
import os
import tempfile
import uuid
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sensepipe import state_folder
from sensepipe.geometry import Floats
from sensepipe_plugins.paint.ply import Ply

Colors = NDArray[np.uint8]


class OwnFile:
    """A file that is replaced whole or not at all, and never one that was there before."""

    def __init__(self, wanted: Path) -> None:
        self.wanted = wanted
        self.path: Path | None = None

    def write(self, pieces: list[bytes]) -> Path:
        """Raises OSError."""
        folder = self.wanted.parent
        folder.mkdir(parents=True, exist_ok=True)
        draft = folder / f".{uuid.uuid4().hex}.part"
        try:
            with draft.open("xb") as file:
                file.writelines(pieces)
                file.flush()
                os.fsync(file.fileno())
            self.path = self.path or self._claim_name()
            draft.replace(self.path)
        finally:
            with suppress(OSError):
                draft.unlink()
        return self.path

    def remove(self) -> None:
        if self.path:
            with suppress(OSError):
                self.path.unlink()
                self.path = None

    def _claim_name(self) -> Path:
        stem, path = self.wanted.stem, self.wanted
        for number in itertools.count(2):
            with suppress(FileExistsError):
                path.touch(exist_ok=False)
                break
            path = path.with_stem(f"{stem}-{number}")
        return path


class Keeper:
    """Writes on a thread of its own, in the order asked. `tell` is called from that thread."""

    def __init__(self, ply: Ply, output: Path, tell: Callable[[str], None]) -> None:
        self._ply, self._tell = ply, tell
        self._saved = OwnFile(output)
        folders = [output.parent, state_folder(), Path(tempfile.gettempdir())]
        self._spares = [OwnFile(folder / f"{output.stem}-unsaved.ply") for folder in folders]
        self._spare: Path | None = None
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

    def earlier_spares(self) -> list[Path]:
        folders = dict.fromkeys(spare.wanted.parent for spare in self._spares)
        pattern = glob.escape(self._saved.wanted.stem.rstrip("-0123456789")) + "*-unsaved*.ply"
        return [path for folder in folders for path in sorted(folder.glob(pattern))]

    def save(self, colors: Colors, orientation: Floats) -> None:
        self._job = self._thread.submit(self._save, colors.copy(), orientation)

    def keep_spare(self, colors: Colors, orientation: Floats) -> None:
        self._job = self._thread.submit(self._keep_spare, colors.copy(), orientation)

    def wait(self) -> None:
        if self._job:
            self._job.result()

    def close(self) -> None:
        self.wait()
        self._thread.shutdown()
        if self._spare:
            self._tell(f"unsaved work is in {self._spare}. To go on, give that as the mesh.")

    def _save(self, colors: Colors, orientation: Floats) -> None:
        try:
            path = self._saved.write(self._ply.pieces(colors, orientation))
        except OSError as error:
            self._keep_spare(colors, orientation)
            refuge = (
                f"It is kept in {self._spare}." if not self._failing else "Make room, and retry."
            )
            self._tell(f"{self._saved.wanted.name} cannot be saved: {error.strerror}.\n{refuge}")
            return
        for spare in self._spares:
            spare.remove()
        self._spare, self._failing = None, False
        self._tell(f"saved {path}")

    def _keep_spare(self, colors: Colors, orientation: Floats) -> None:
        pieces, reasons = self._ply.pieces(colors, orientation), []
        for spare in self._spares:
            try:
                self._spare, self._failing = spare.write(pieces), False
            except OSError as error:
                reasons.append(error.strerror)
                continue
            for older in self._spares:
                if older is not spare:
                    older.remove()
            return
        if not self._failing:
            self._tell(f"no copy of the unsaved work can be kept: {reasons[0]}.")
        self._failing = True
