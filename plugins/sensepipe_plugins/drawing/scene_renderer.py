"""The base of every renderer that shows a `Scene`."""

from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache
from typing import Any, cast

import numpy as np

from sensepipe import Many, Renderer, Scene, Text, TimedScenes, View, optional, rgb
from sensepipe_plugins.drawing.preloading import Preloader, unseen


class SceneRenderer(Renderer):
    """Draws scenes, lit and with shadows. A subclass chooses the display."""

    scene: Many[Scene] = optional()
    """One source, or a list."""

    _own: Scene | None = None
    """What a subclass shows of its own accord, in this frame."""

    def start(self) -> None:
        from sensepipe_plugins.drawing.scene_drawer import SceneDrawer

        layers = len(self.scene) + 2  # the last are for its own scene, and for a notice
        self._drawer = SceneDrawer(self.display.ctx, layers, self.say, self.run.watched)
        self._lit_background = any(rgb(self.background))
        self._scenes: list[Scene | None] = []
        self._preloaders = [Preloader() for _ in self.scene]
        self._to_preload: list[tuple[int, Scene]] = []
        self._must_be_whole = False

    def warm_up(self) -> None:
        # Meshes load and shaders compile on first use, which would cost the first frames.
        for view in self.display.targets([View(view=np.eye(4), projection=np.eye(4))]):
            SceneRenderer.draw(self, self.display.ctx, view)

    def stop(self) -> None:
        self._drawer.close()

    def draw(self, ctx: Any, view: View) -> None:
        if view.eye != "right" or not self._scenes:  # both eyes must see the same moment
            self._read_scenes()
        notice = _overlay(view.notice) if view.notice else None
        seen_at = self.next_frame.time
        waits = self.run.virtual or seen_at == 0  # a real clock stands at 0 in `warm_up`
        scenes = [*self._scenes, self._own, notice]
        waits |= self._must_be_whole
        for index, waiting in self._to_preload:
            with unseen(ctx, rgb(self.background)):
                ahead = [*scenes[:index], waiting, *scenes[index + 1 :]]
                self._drawer.draw(ahead, view, self._lit_background, seen_at, waits)
        with self._around_view(view):
            self._drawer.draw(scenes, view, self._lit_background, seen_at, waits)

    @property
    def _timed_sources(self) -> tuple[TimedScenes, ...]:
        return cast("tuple[TimedScenes, ...]", self.scene)

    def _read_scenes(self) -> None:
        self._scenes, self._to_preload, self._must_be_whole = [], [], False
        for index, source in enumerate(self._timed_sources):
            self._scenes.append(scene := source.latest())
            if waiting := source.upcoming():
                self._to_preload += [(index, s) for s in self._preloaders[index].pick(waiting)]
            # `shown` would be untrue of a scene whose words were still being set.
            self._must_be_whole |= scene is not None and scene.label is not None
        self._must_be_whole |= bool(self._to_preload)

    def _around_view(self, view: View) -> AbstractContextManager[None]:
        return nullcontext()


@lru_cache(1)
def _overlay(text: str) -> Scene:
    return Scene(objects={"notice": Text(text=text, size=0.04, overlay=True, backing="black")})
