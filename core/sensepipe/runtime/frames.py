"""The tasks that make frames: a renderer's, and those of the projectors that it steps."""

import math
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import numpy as np

from sensepipe import platform
from sensepipe.declarations import declaration_of
from sensepipe.display import Display, Renderer, has_warp_setting
from sensepipe.errors import Disconnected
from sensepipe.graph.plan import Plan
from sensepipe.messages.display import Photo, View
from sensepipe.node import Frame, Projector
from sensepipe.plugins import Plugins, load
from sensepipe.ports import Mark
from sensepipe.runtime.frame_timing import FrameTiming
from sensepipe.runtime.task import NODE_ERRORS, Task

BLANK_FRAME_EVERY = 0.1
_SHARED_REFRESHES = (
    "its frames are timed, so it waits for each refresh, and holds up the other renderer in its"
    " group. Take one of them out of the group."
)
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
    """While a failed renderer waits for an edit, a blank window stands in for its own."""

    node: Renderer
    projectors: tuple[ProjectorTask, ...] = ()
    _blank: Display | None = None
    _blank_due = 0.0
    _plan_seen: Plan | None = None
    _is_shown_read = _is_alone = _is_sharing_untold = False
    _next_start = math.inf
    """While refreshes set the pace. It is no alarm, as a frame that comes sooner must cancel it."""

    def poll(self) -> float:
        if self._next_start <= self.now():
            self._next_start, self._woken = math.inf, True
        due = min(super().poll(), self._next_start)
        if self._blank and self._blank_due <= self.now():
            self._show_blank(self._blank)
        return min(due, self._blank_due) if self._blank else due

    def stop(self) -> None:
        self._close_blank()
        super().stop()

    def _open(self) -> None:
        self._close_blank()
        is_warped = has_warp_setting(type(self.node)) and self.node.warp is not None
        display = self.node._sensepipe_display = self.node.open_display()
        if is_warped:
            ensure_warped = load(Plugins.installed().displays.target("warped"))
            display = self.node._sensepipe_display = ensure_warped(self.node)
        self.node._sensepipe_frame = Frame(self.now(), self.node.size)
        ports, clock = self._assembler, self._context.clock
        self._timing = FrameTiming(self.node, ports.scenes, ports.shown, clock, self.paced)
        self._follows_refreshes, self._next_start = False, math.inf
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
        frame = node._sensepipe_frame = self._timing.begin(display.begin())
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
        self._read_plan()
        shown = self._assembler.shown
        is_wanted = shown is not None and (self._is_shown_read or shown.wanted)
        self._timing.present(is_wanted, may_block=self._is_alone)
        self._has_drawn = True
        self._pace()

    def _pace(self) -> None:
        """A timer would drift against the refreshes, and so miss one now and then."""
        if (start := self._timing.next_start) is not None:
            self._follows_refreshes, self._next_start = True, start
            self.timer.tick_at(0, self.now())
            self._count_missed(self._timing.missed)
            if self._is_sharing_untold:
                self._is_sharing_untold = False
                self.say(_SHARED_REFRESHES)
        elif self._follows_refreshes:
            self._follows_refreshes, self._next_start = False, self.now()
            self._count_missed(self._timing.missed)
            self._schedule()

    def _read_plan(self) -> None:
        if (plan := self._endpoints.plan) is not self._plan_seen:
            links = (link for node in plan.nodes for link in node.links if not link.queued)
            self._is_shown_read = any(link.output == f"{self.name}.shown" for link in links)
            others = (node for node in plan.nodes if self.name not in (node.name, node.renderer))
            kinds = {node.spec.kind for node in others if node.process == self._plan.process}
            self._is_alone, self._is_sharing_untold = not kinds, "Renderer" in kinds
            self._plan_seen = plan

    def _has_unread(self) -> bool:
        return True

    def _close(self) -> None:
        with closing(self.node.display) as display:
            display.activate()
            try:
                if self.run.snapshots and self._has_drawn:
                    self._save_snapshot(display, self.run.snapshots)
            finally:
                super()._close()

    def _save_snapshot(self, display: Display, folder: Path) -> None:
        from PIL import Image

        nodes = self._context.endpoints.plan.nodes  # which an edit may have taken this one from
        renderers = {self.name, *(node.name for node in nodes if node.spec.kind == "Renderer")}
        file = folder / f"{platform.distinct_names(sorted(renderers))[self.name]}.png"
        picture = Image.fromarray(display.picture())
        saved = platform.save_over(file, partial(picture.save, compress_level=1))
        if saved.stem != self.name:
            why = f"{file.name} is in use" if saved != file else "Windows could not keep its name"
            self.say(f"its snapshot is {saved.name}, as {why}.")

    def _fail(self, error: BaseException) -> None:
        super()._fail(error)
        is_waiting = self._context.waits_for_edits and not self.running
        if is_waiting and not (self._blank or self.run.headless or isinstance(error, Disconnected)):
            with suppress(*NODE_ERRORS):  # then the window was the fault, which has been told
                self._blank = Renderer.open_display(self.node)  # the node's own may be what failed

    def _show_blank(self, blank: Display) -> None:
        """So that it is repainted, and can still be closed."""
        blank.activate()
        blank.begin()
        list(blank.targets(()))
        blank.present()
        self._blank_due = self.now() + BLANK_FRAME_EVERY

    def _close_blank(self) -> None:
        if blank := self._blank:
            self._blank = None
            blank.close()
