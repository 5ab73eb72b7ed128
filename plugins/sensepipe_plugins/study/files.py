"""The files that a trial's things name: where they are, and whether they can be used."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar, get_args

from sensepipe import Environment, Instances, Model, Picture, Sound, Text, Thing, Video, assets

T = TypeVar("T", bound=Thing)
Loader = Callable[[str], Any]

_BUILT_IN = {*get_args(assets.Shape), "mannequin", "studio", "uniform"}


class Files:
    """A relative path is from the pipeline's folder, as it is in the pipeline itself."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._loaded: set[tuple[Loader, str]] = set()

    def located(self, thing: T) -> T:
        """With absolute paths, as its readers need."""
        paths = {field: _from(self._folder, name) for field, name, _ in _named_by(thing)}
        changes = {field: path for field, path in paths.items() if path != getattr(thing, field)}
        return thing.replace(**changes) if changes else thing

    def load_once(self, thing: Thing) -> None:
        """Raises BadFile, as a renderer or a speaker would."""
        for _, name, load in _named_by(thing):
            if (load, name) not in self._loaded:
                load(name)
                self._loaded.add((load, name))


def _named_by(thing: Thing) -> Iterator[tuple[str, str, Loader]]:
    """Each field that names a file, with that name and what reads it."""
    loaders: dict[str, Loader] = {}
    match thing:
        case Model() | Instances():
            loaders = {"mesh": assets.load_surface, "shader": assets.load_shader}
        case Picture():
            loaders = {"file": assets.load_picture}
        case Video():
            loaders = {"file": _open_video}
        case Sound():
            loaders = {"file": assets.load_sound}
        case Environment():
            loaders = {"source": assets.load_panorama}
        case Text(font=str(font)) if assets.is_font_file(font):
            loaders = {"font": assets.load_font}
    for field, load in loaders.items():
        if isinstance(name := getattr(thing, field), str) and name not in _BUILT_IN:
            yield field, name, load


@lru_cache(1024)
def _from(folder: Path, name: str) -> str:
    return name if Path(name).is_absolute() else str(folder / name.replace("\\", "/"))


def _open_video(file: str) -> None:
    assets.VideoFile(file).close()
