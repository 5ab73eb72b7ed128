"""The files that a pipeline's settings name, such as meshes. They travel in its recordings."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from sensepipe import BadFile, platform, state_folder
from sensepipe_plugins.record.format import AttachedFile
from sensepipe_plugins.record.home_paths import expanded
from sensepipe_plugins.record.recording import Recording

LARGEST = 64 << 20
_REFERRING = (".obj", ".gltf", ".glb", ".ply")


def packed(path: Path) -> tuple[dict[str, bytes], list[Path]]:
    """The file and those that it reads, if a mesh or a shader; and any that cannot be carried."""
    from sensepipe.assets import SHADER_SUFFIXES, load_shader, load_surface  # slow to import

    path = platform.long_path(path)
    if not _fits(path):
        return {}, [path]
    others: tuple[Path, ...] = ()
    if path.suffix.lower() in _REFERRING:
        with suppress(BadFile):
            others = load_surface(str(path), textures=False).other_files
    elif path.suffix.lower() in SHADER_SUFFIXES:
        with suppress(BadFile):
            others = tuple(load_shader(path).files[1:])
    files = {path.name: path.read_bytes()}
    for other in filter(_fits, others):
        files.setdefault(_name_within(path.parent, other), other.read_bytes())
    return files, [other for other in others if not _fits(other)]


def _name_within(folder: Path, file: Path) -> str:
    """One from outside the folder keeps the end of its path, where the readers look next."""
    is_near = file.drive.lower() == folder.drive.lower()
    steps = Path(os.path.relpath(str(file), str(folder)) if is_near else file.name).parts
    return "/".join(step for step in steps if step != "..")


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def unpacked(recording: Recording, carried: AttachedFile) -> Path:
    """The original, if that is still as it was. Or else a copy, kept in the user's own folder."""
    original = platform.long_path(expanded(carried.path))
    # Windows would log in to any server that a stranger's recording named.
    is_here = original.is_absolute() and not original.drive.startswith("\\")
    places = _places(recording, carried.digests)
    if not places or (
        is_here and all(_is_unchanged(original.parent / k, v) for k, v in carried.digests.items())
    ):
        return original
    folder = state_folder() / "replays" / digest_of(repr(carried.digests).encode())[:32]
    for name, digest in carried.digests.items():
        file, data = folder / places[name], recording.attachment(digest)
        if data is None:
            raise BadFile(recording.path, f"has lost its copy of {name!r}.")
        try:
            if not _is_unchanged(file, digest):  # another replay may hold it open
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(data)
        except (OSError, ValueError) as error:
            raise BadFile(recording.path, f"cannot unpack {name!r}: {error}.") from None
    return folder / next(iter(places.values()))


def _places(recording: Recording, names: Iterable[str]) -> dict[str, Path]:
    """A name that Windows cannot hold gives way to its substitute, which the readers look for."""
    paths = {name: PurePosixPath(name) for name in names}
    spellings = defaultdict(set)
    for name, path in paths.items():
        if path.is_absolute() or ".." in path.parts:
            raise BadFile(recording.path, f"has lost its copy of {name!r}.")
        for step in path.parts:
            spellings[platform.folded_name(step)].add(step)

    def usable(step: str) -> str:
        is_usable = spellings[platform.folded_name(step)] == {platform.portable_name(step)}
        return step if is_usable else platform.substitute_name(step)

    return {name: Path(*map(usable, path.parts)) for name, path in paths.items()}


def _is_unchanged(path: Path, digest: str) -> bool:
    with suppress(OSError, ValueError):
        return _fits(path) and digest_of(path.read_bytes()) == digest
    return False


def _fits(path: Path) -> bool:
    return path.is_file() and path.stat().st_size <= LARGEST
