"""Finds native libraries by their plain names."""

from collections.abc import Sequence
from pathlib import Path

from sensepipe.platform.backend import library_file_name, library_folders


def find_library(name: str, versions: Sequence[str], folder: Path | None = None) -> Path | None:
    """A library's file, in `folder` or else the usual ones, for an SDK that must be told it."""
    folders = [folder] if folder else library_folders()
    files = (each / library_file_name(name, version) for each in folders for version in versions)
    return next(filter(Path.is_file, files), None)
