"""The readers of the formats other than glTF."""

from pathlib import Path

import numpy as np

from sensepipe.assets.materials import Textures
from sensepipe.assets.off import read_off
from sensepipe.assets.ply import read_ply
from sensepipe.assets.stl import read_stl
from sensepipe.assets.surface import Surface
from sensepipe.assets.wavefront import read_obj


def read_mesh(path: Path, textures: Textures) -> Surface:
    """By the file's suffix. Raises ValueError if it is faulty."""
    if not path.stat().st_size:
        raise ValueError("it is empty")
    with np.errstate(all="ignore"):  # numbers that are not finite are refused by the Surface
        match path.suffix.lower():
            case ".obj":
                return read_obj(path, textures)
            case ".ply":
                return read_ply(path, textures)
            case ".off":
                return read_off(path)
            case _:
                return read_stl(path)
