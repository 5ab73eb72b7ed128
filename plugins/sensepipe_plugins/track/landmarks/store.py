"""Where the models are kept: a cache that fills itself, or a folder that the user names."""

import os
import random
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from sensepipe import DeviceError, platform
from sensepipe_plugins.track.landmarks.catalog import (
    LICENCE,
    MODELS,
    PACKAGE,
    VERSION,
    WHEEL_MEGABYTES,
)

FOLDER_VARIABLE = "SENSEPIPE_MODELS"


class NoModels(DeviceError):
    """The models, or the packages that run them, cannot be had. It says how to get them."""


def cache_folder() -> Path:
    return platform.state_folder() / "models"


def named_folder(setting: Path | None = None) -> Path | None:
    """The folder that the user has named, if any. Nodes only ever read it."""
    if setting is None and (variable := os.environ.get(FOLDER_VARIABLE)):
        return platform.long_path(variable).expanduser()
    return setting


def read_models(folder: Path, names: Iterable[str]) -> dict[str, bytes]:
    """Those of the models that are in the folder, and whole."""
    models = {}
    for name in names:
        with suppress(OSError), (folder / f"{name}.tflite").open("rb") as stream:
            if contents := MODELS[name].read_from(stream):
                models[name] = contents
    return models


def require_models(folder: Path, names: Iterable[str]) -> dict[str, bytes]:
    """From a folder that the user has named."""
    models = read_models(folder, names := list(names))
    for name in names:
        if name not in models:
            file = folder / f"{name}.tflite"
            fault = (
                f"is damaged, or not from {PACKAGE} {VERSION}" if file.exists() else "is missing"
            )
            command = f"pipe models {platform.shell_quote(str(folder))}"
            raise NoModels(f"{file} {fault}. To fill that folder, run: {command}")
    return models


def fill(folder: Path, say: Callable[[str], object]) -> dict[str, bytes]:
    """Every model, fetched into the folder unless it has them all. Processes take turns."""
    from sensepipe_plugins.track.landmarks.download import DownloadError

    try:
        folder.mkdir(parents=True, exist_ok=True)
        with _exclusive(folder / "download", say):
            models = read_models(folder, MODELS)
            return models if len(models) == len(MODELS) else _fetch(folder, say)
    except DownloadError as error:
        raise NoModels(
            f"MediaPipe's models could not be fetched: {error}. With a network, run `pipe models`. "
            f"Or run `pipe models FOLDER` elsewhere, copy it here, and set {FOLDER_VARIABLE} to it."
        ) from None
    except OSError as error:
        raise NoModels(
            f"MediaPipe's models cannot be saved in {folder}: {error.strerror}. Run "
            f"`pipe models FOLDER` with another folder, and set {FOLDER_VARIABLE} to it."
        ) from None


def _fetch(folder: Path, say: Callable[[str], object]) -> dict[str, bytes]:
    from sensepipe_plugins.track.landmarks.download import download_models

    say(
        f"fetching MediaPipe's models ({LICENCE}), once: Google's {PACKAGE} {VERSION} wheel, "
        f"{WHEEL_MEGABYTES} MB, from your package index. They are kept in {folder}."
    )
    scratch = folder.absolute() / ".sensepipe-download"
    shutil.rmtree(scratch, ignore_errors=True)  # left by a fetch that was killed
    scratch.mkdir(exist_ok=True)
    try:
        models = download_models(scratch)
        for name in models.keys() - read_models(folder, models).keys():
            (draft := scratch / name).write_bytes(models[name])
            platform.retry_while_in_use(partial(draft.replace, folder / f"{name}.tflite"))
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    return models


@contextmanager
def _exclusive(name: Path, say: Callable[[str], object]) -> Iterator[None]:
    attempts = 0
    while True:
        with platform.name_lock(name) as is_ours:
            if is_ours:
                yield
                return
        if (attempts := attempts + 1) == 10:
            say("waiting for another process, which is fetching MediaPipe's models.")
        time.sleep(random.uniform(0.05, 0.15))  # two that ask at once may both be refused
