"""The files that a pipeline's settings name, such as meshes. They travel in its recordings."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path, PurePosixPath

from sensepipe import BadFile, state_folder
from sensepipe.assets import load_surface
from sensepipe_plugins.record.format import AttachedFile
from sensepipe_plugins.record.recording import Recording

LARGEST = 64 << 20
_REFERRING = (".obj", ".gltf", ".glb", ".ply")


def packed(path: Path) -> tuple[dict[str, bytes], list[Path]]:
    """The file and, for a mesh, those that it reads; and those of them that cannot be carried."""
    if not _fits(path):
        return {}, [path]
    others: tuple[Path, ...] = ()
    if path.suffix.lower() in _REFERRING:
        with suppress(BadFile):
            others = load_surface(str(path), textures=False).other_files
    files = {path.name: path.read_bytes()}
    for other in filter(_fits, others):
        files.setdefault(_name_within(path.parent, other), other.read_bytes())
    return files, [other for other in others if not _fits(other)]


def _name_within(folder: Path, file: Path) -> str:
    """One from outside the folder keeps the end of its path, where the readers look next."""
    steps = Path(os.path.relpath(file, folder) if file.drive == folder.drive else file.name).parts
    return "/".join(step for step in steps if step != "..")


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def unpacked(recording: Recording, carried: AttachedFile) -> Path:
    """The original, if that is still as it was. Or else a copy, kept in the user's own folder."""
    original = Path(carried.path)
    if all(_is_unchanged(original.parent / name, own) for name, own in carried.digests.items()):
        return original
    folder = state_folder() / "replays" / digest_of(repr(carried.digests).encode())[:32]
    for name, digest in carried.digests.items():
        place, data = PurePosixPath(name), recording.attachment(digest)
        if data is None or place.is_absolute() or ".." in place.parts:
            raise BadFile(recording.path, f"has lost its copy of {name!r}.")
        try:
            (folder / place).parent.mkdir(parents=True, exist_ok=True)
            (folder / place).write_bytes(data)
        except (OSError, ValueError) as error:
            raise BadFile(recording.path, f"cannot unpack {name!r}: {error}.") from None
    return folder / next(iter(carried.digests), "")


def _is_unchanged(path: Path, digest: str) -> bool:
    with suppress(OSError, ValueError):
        return _fits(path) and digest_of(path.read_bytes()) == digest
    return False


def _fits(path: Path) -> bool:
    return path.is_file() and path.stat().st_size <= LARGEST
