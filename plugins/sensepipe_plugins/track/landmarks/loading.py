"""Gets a node its models, without holding it up for as long as a download may take."""

import threading
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from queue import Empty, SimpleQueue

from sensepipe import ColorFrame, Filter, kinds_in, wired_schema
from sensepipe.platform import install_command
from sensepipe_plugins.track.landmarks import store
from sensepipe_plugins.track.landmarks.store import NoModels

_PACKAGES = ("ai-edge-litert", "opencv-contrib-python-headless")


class UsesModels:
    """Mix this into a node for the setting that says where MediaPipe's models are."""

    models: Path | None = None
    """A folder that `pipe models FOLDER` has filled, so that nothing is fetched. By default, the
    one that SENSEPIPE_MODELS names, or else a cache that fills itself when colour first comes."""


class ModelLoader:
    """Nothing is read or fetched until it is asked for."""

    def __init__(self, node: Filter, names: Iterable[str], folder: Path | None) -> None:
        self._node, self._names, self._folder = node, list(names), store.named_folder(folder)
        self._models: dict[str, bytes] | None = None
        self._progress: SimpleQueue[str | dict[str, bytes] | Exception] | None = None

    def warm_up(self, frames: object) -> dict[str, bytes] | None:
        """For a node's `warm_up`: the models, if this input is wired to colour alone.

        Before a run's clock starts, nothing times out, and so it waits for any download.
        """
        schema = wired_schema(frames)
        if schema is None or ColorFrame.__name__ not in kinds_in(schema):
            return None
        return self.get(wait=self._node.now <= 0)

    def get(self, wait: bool = False) -> dict[str, bytes] | None:
        """The models by name, or None while they are being fetched. Raises NoModels.

        In virtual time it waits for them, so that a first run gives the same as any other.
        """
        if self._models is None and self._progress is None:
            self._begin()
        while self._models is None and self._progress is not None:
            try:
                progress = self._progress.get(block=wait or self._node.run.virtual)
            except Empty:
                break
            if isinstance(progress, str):
                self._node.say(progress)
            elif isinstance(progress, Exception):
                self._progress = None
                raise progress
            else:
                self._models, self._progress = {name: progress[name] for name in self._names}, None
        return self._models

    def stop(self) -> None:
        """For a node's `stop`. A download ends with the run, so short runs never finish one."""
        if self._progress is not None and self._fetcher.is_alive():
            self._node.say("the run ended before MediaPipe's models had come. Run `pipe models`.")

    def _begin(self) -> None:
        if not (find_spec("ai_edge_litert") and find_spec("cv2")):
            fix = install_command(*_PACKAGES)
            raise NoModels(f"tracking in colour needs the face extra: {fix}")
        if self._folder:
            self._models = store.require_models(self._folder, self._names)
            return
        cached = store.read_models(store.cache_folder(), self._names)
        if len(cached) == len(self._names):
            self._models = cached
        else:
            self._progress = SimpleQueue()
            self._fetcher = threading.Thread(target=_fetch, args=[self._progress], daemon=True)
            self._fetcher.start()


def _fetch(progress: SimpleQueue[str | dict[str, bytes] | Exception]) -> None:
    """Only the node's own thread may call `say`, so messages go by the result's queue."""
    try:
        progress.put(store.fill(store.cache_folder(), progress.put))
    except Exception as error:
        progress.put(error)
