"""Keeps convex decompositions from run to run, as a large mesh's takes seconds."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from sensepipe import state_folder
from sensepipe.geometry import Floats
from sensepipe_plugins.physics.decomposition import Decomposition, decompose
from sensepipe_plugins.physics.triangles import Indices

_METHOD = 1
"""Raise this whenever `decompose` would give another result."""
_FEWEST_PIECES, _MOST_FILES = 30, 200


def cached_decomposition(vertices: Floats, triangles: Indices, tolerance: float) -> Decomposition:
    digest = hashlib.sha256(f"{_METHOD} {tolerance} {len(vertices)}".encode())
    digest.update(vertices.tobytes() + triangles.tobytes())
    path = state_folder() / "hulls" / f"{digest.hexdigest()[:32]}.npz"
    with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile):
        return _read(path)
    found = decompose(vertices, triangles, tolerance)
    if len(found.hulls) >= _FEWEST_PIECES:
        with suppress(OSError):  # it is only slower next time
            _write(path, found)
    return found


def _read(path: Path) -> Decomposition:
    with path.open("rb") as file, np.load(file) as kept:
        hulls = np.split(kept["vertices"], kept["ends"][:-1])
        return Decomposition(hulls, kept["volumes"], float(kept["error"]))


def _write(path: Path, found: Decomposition) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{os.getpid()}.npz")
    vertices, ends = np.concatenate(found.hulls), np.cumsum([len(hull) for hull in found.hulls])
    np.savez(partial, vertices=vertices, ends=ends, volumes=found.volumes, error=found.error)
    partial.replace(path)
    for old in sorted(path.parent.iterdir(), key=os.path.getmtime)[:-_MOST_FILES]:
        old.unlink()
