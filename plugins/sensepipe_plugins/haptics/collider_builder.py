"""Turns the scenes of all a stylus's sources into the one set of colliders that its tick feels."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from sensepipe import Instances, Many, Model, Scene
from sensepipe_plugins.haptics._colliders import COLLIDER, ColliderSet
from sensepipe_plugins.haptics.scene_colliders import (
    Location,
    Material,
    SceneColliders,
    check_count,
)


@dataclass
class _Source:
    colliders: SceneColliders
    job: Future[ColliderSet] | None = None
    built: ColliderSet | None = None
    count: int = 0


class ColliderBuilder:
    """A tree may take a second to build, so each source's are built on a thread, in real time."""

    def __init__(
        self, inputs: Many[Scene], default: Material, watched: bool, say: Callable[[str], None]
    ) -> None:
        self._inputs, self._say = inputs, say
        self._has_said_unfelt = self._has_said_timing = False
        self._sources = [_Source(SceneColliders(i, default, watched)) for i in range(len(inputs))]
        self._threads = ThreadPoolExecutor(max(len(inputs), 1), "trees")

    def poll(self, now: float, wait: bool) -> ColliderSet | None:
        """All the colliders, if any have changed. Raises BadFile or BadMessage."""
        changed = False
        for port, source in zip(self._inputs, self._sources, strict=True):
            if source.job and source.job.done():
                source.built, source.job, changed = source.job.result(), None, True
                source.count = source.colliders.count
            if source.job:
                continue
            # A stylus that has connected again starts from the scenes that it had read before.
            scene = port.fresh() if source.built else port.latest()
            if scene is None and now < source.colliders.next_expiry:
                continue
            if scene and (scene.frames or scene.then):
                self._report_timing(port.source, scene)
            if wait:
                source.built, changed = source.colliders.update(scene, now), True
                source.count = source.colliders.count
            else:
                source.job = self._threads.submit(source.colliders.update, scene, now)
        return self._joined() if changed else None

    def name_of(self, thing: int) -> str:
        """Its key in its scene, by the id that the tick knows it by."""
        for source in self._sources:
            if name := source.colliders.name_of(thing):
                return name
        return ""

    def locate(self, node: str, name: str) -> Location | None:
        """A model in the scene that this node sends."""
        for port, source in zip(self._inputs, self._sources, strict=True):
            if port.source.partition(".")[0] == node:
                return source.colliders.locate(name)
        return None

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _report_timing(self, source: str, scene: Scene) -> None:
        if self._has_said_timing:
            return
        things = (thing for each in (scene, *scene.then) for thing in each.objects.values())
        if any(isinstance(thing, Model | Instances) and thing.solid for thing in things):
            self._has_said_timing = True
            self._say(
                f"{source} times its scenes, but a stylus feels each from when it comes until the "
                "next, and passes over `at`, `frames` and `then`."
            )

    def _report_unfelt(self) -> None:
        for source in self._sources:
            if (name := source.colliders.first_unfelt) is not None and not self._has_said_unfelt:
                self._has_said_unfelt = True
                self._say(
                    f'"{name}" is not felt. No model is felt while it plays an animation, or has '
                    "animation_phases or posed bones. Hold it with animation_time, or set "
                    "solid = false."
                )

    def _joined(self) -> ColliderSet:
        self._report_unfelt()
        check_count(sum(source.count for source in self._sources))
        members = [source.built for source in self._sources]
        rows = np.zeros(len(members), COLLIDER)
        rows["members"] = [member.address if member else 0 for member in members]
        return ColliderSet(rows, members, ())
