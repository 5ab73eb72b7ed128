"""The files that a pipeline's settings name, such as meshes. They travel in its recordings."""

import hashlib
from contextlib import suppress
from pathlib import Path, PurePosixPath

from sensepipe import BadFile, state_folder
from sensepipe_plugins.record.format import Carried
from sensepipe_plugins.record.recording import Recording

LARGEST = 64 << 20
_REFERRING = (".obj", ".mtl", ".gltf", ".ply")
_REFERRED = (".mtl", ".bin", ".png", ".jpg", ".jpeg", ".tga", ".bmp", ".webp")


def packed(path: Path) -> dict[str, bytes]:
    """The file, and the materials and textures near it that it mentions. Empty if too large."""
    if not path.is_file() or path.stat().st_size > LARGEST:
        return {}
    files, unread = {path.name: path.read_bytes()}, [path]
    nearby = [*path.parent.glob("*"), *path.parent.glob("*/*")] * (
        path.suffix.lower() in _REFERRING
    )
    nearby = sorted(other for other in nearby if other.suffix.lower() in _REFERRED)
    for file in unread:
        text = files[str(file.relative_to(path.parent))][: 1 << 20]
        for other in nearby:
            name = str(other.relative_to(path.parent))
            is_named = other.name.encode(errors="replace") in text
            if (
                is_named
                and name not in files
                and other.is_file()
                and other.stat().st_size <= LARGEST
            ):
                files[name] = other.read_bytes()
                unread += [other] * (other.suffix.lower() in _REFERRING)
    return files


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def unpacked(recording: Recording, carried: Carried) -> Path:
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
        is_small = path.is_file() and path.stat().st_size <= LARGEST
        return is_small and digest_of(path.read_bytes()) == digest
    return False
