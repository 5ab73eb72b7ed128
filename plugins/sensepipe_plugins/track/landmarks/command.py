"""`pipe models`."""

from pathlib import Path

from sensepipe import platform
from sensepipe_plugins.track.landmarks import store


def models(folder: Path | None = None, /) -> None:
    """Fetch the models that track faces, bodies and hands in colour, ahead of their first use.

    Args:
        folder: Fill this in place of the cache, to carry to a computer with no network.
    """
    target = platform.long_path(folder or store.named_folder() or store.cache_folder())
    count = len(store.fill(target, lambda text: print(text[0].upper() + text[1:], flush=True)))
    print(f"All {count} models are in {target}.")
    if folder:
        print(f"To use them, name that folder in {store.FOLDER_VARIABLE} or in a node's `models`.")
