"""The tasks that make frames: a renderer's, and those of the projectors that it steps."""

import math
from contextlib import closing

import numpy as np

from sensepipe.declarations import declaration_of
from sensepipe.display import Renderer
from sensepipe.messages.display import Photo, View
from sensepipe.node import Frame, Projector
from sensepipe.ports import Mark
from sensepipe.runtime.task import Task

_IDENTITY = View(view=np.eye(4), projection=np.eye(4))


class ProjectorTask(Task):
    node: Projector

    def step_for(self, frame: Frame) -> None:
        if self.active:
            self.node._sensepipe_frame = frame
            self.step(0)

    def poll(self) -> float:
        return math.inf if self.running else super().poll()

    def _has_unread(self) -> bool:
        return False


class RendererTask(Task):
    node: Renderer
    projectors: tuple[ProjectorTask, ...] = ()

    def _open(self) -> None:
        display = self.node._sensepipe_display = self.node.open_display()
        try:
            super()._open()
        except BaseException:
            display.close()
            raise
        self._has_drawn = False
        needs_views = declaration_of(type(self.node)).ports["views"].mark is not Mark.OPTIONAL
        self._default_views = () if needs_views else (_IDENTITY,)

    def _schedule(self) -> None:
        if not self.paced:
            self.timer.tick_at(self.node.rate or self.node.display.rate, self.now())

    def _warm_up(self) -> None:
        self.node.display.activate()
        super()._warm_up()

    def _work(self) -> None:
        node, display = self.node, self.node.display
        display.activate()
        frame = display.begin()
        for projector in self.projectors:
            projector.step_for(frame)
        node.step()
        views = frame.views or node.views.latest()
        for view in display.targets(views.views if views else self._default_views):
            node.draw(display.ctx, view)
        if views:
            self.stats.pose_ages.add(self.now() - views.time)
        if node.photos.wanted:
            node.photos.send(Photo(time=self.now(), pixels=display.picture()))
        display.present()
        self._has_drawn = True

    def _has_unread(self) -> bool:
        return True

    def _close(self) -> None:
        with closing(self.node.display) as display:
            display.activate()
            try:
                if self.run.snapshots and self._has_drawn:
                    from PIL import Image

                    picture = Image.fromarray(display.picture())
                    picture.save(self.run.snapshots / f"{self.name}.png", compress_level=1)
            finally:
                super()._close()
