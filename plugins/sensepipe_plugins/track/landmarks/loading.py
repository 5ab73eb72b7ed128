"""Gets a node its models, without holding it up for as long as a download may take."""

import math
import threading
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from queue import Empty, SimpleQueue

from sensepipe import Filter, platform
from sensepipe_plugins.track.landmarks import store
from sensepipe_plugins.track.landmarks.store import NoModels

START_PATIENCE = 20.0
"""Seconds that `start` may wait: a node that restarts is taken to have hung after 30."""


class UsesModels:
    """Mix this into a node for the setting that says where MediaPipe's models are."""

    models: Path | None = None
    """A folder that `pipe models FOLDER` has filled, so that nothing is fetched. By default, the
    one that SENSEPIPE_MODELS names, or else a cache that fills itself when colour first comes."""


class ModelLoader:
    """Nothing is read or fetched until the first `get`."""

    def __init__(self, node: Filter, names: Iterable[str], folder: Path | None) -> None:
        self._node, self._names, self._folder = node, list(names), store.named_folder(folder)
        self._news: SimpleQueue[str | dict[str, bytes] | Exception] | None = None

    def get(self, patience: float = 0) -> dict[str, bytes] | None:
        """The models by name, or None while they are being fetched. Raises NoModels.

        In virtual time it waits for them, so that a first run gives the same as any other.
        """
        if self._news is None:
            if not (find_spec("ai_edge_litert") and find_spec("cv2")):
                raise NoModels("tracking in colour needs an extra: pip install 'sensepipe[face]'")
            if self._folder:
                return store.require_models(self._folder, self._names)
            cached = store.read_models(store.cache_folder(), self._names)
            if len(cached) == len(self._names):
                return cached
            self._news = SimpleQueue()
            threading.Thread(target=_fetch, args=[self._news], daemon=True).start()
        deadline = math.inf if self._node.run.virtual else platform.monotonic() + patience
        while True:
            left = deadline - platform.monotonic()
            try:
                news = self._news.get(timeout=min(max(left, 0), 1))
            except Empty:
                if left <= 0:
                    return None
                continue
            if isinstance(news, str):
                self._node.say(news)
                continue
            self._news = None
            if isinstance(news, Exception):
                raise news
            return {name: news[name] for name in self._names}


def _fetch(news: SimpleQueue[str | dict[str, bytes] | Exception]) -> None:
    """Only the node's own thread may speak for it, so words and outcome both go by the queue."""
    try:
        news.put(store.fill(store.cache_folder(), news.put))
    except Exception as error:
        news.put(error)
