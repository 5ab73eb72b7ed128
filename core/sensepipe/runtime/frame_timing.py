"""Presents a renderer's frames, sends `shown`, and says when the next frame should begin."""

import math
from collections.abc import Callable, Sequence

from sensepipe.channels._outlet import Outlet
from sensepipe.display import Presentation, Renderer
from sensepipe.messages.display import Exposure, Shown
from sensepipe.node import Frame
from sensepipe.runtime.clocks import Clock
from sensepipe.runtime.frame_pacing import FramePacer
from sensepipe.timed_scenes import TimedScenes


class FrameTiming:
    """For one opening of a display.

    A display that keeps step with no refresh shows a frame as soon as it is drawn, so a slow frame
    would shorten a stimulus. Once scenes are timed, each frame is therefore held until the next
    tick of the renderer's rate, which then serves as the refresh.

    A timed frame begins as soon as the one before is shown, as it must not miss its refresh.
    Other frames begin as late as is safe.
    """

    def __init__(
        self,
        node: Renderer,
        scenes: Sequence[TimedScenes],
        shown: Outlet | None,
        clock: Clock,
        is_paced: bool,
    ) -> None:
        self._node, self._scenes, self._shown, self._clock = node, scenes, shown, clock
        self._rate = node.rate or node.display.rate
        self._period = 1 / self._rate
        self._number = -1
        self._last: Presentation | None = None
        self._is_timed = self._holds = False
        self._keeps_pace = not (is_paced or node.run.virtual)
        self._pacer = FramePacer()
        self._wait_for_refresh: Callable[[], Presentation | None] | None = None
        if self._keeps_pace and node.run.speed == 1:
            self._wait_for_refresh = getattr(node.display, "wait_for_refresh", None)
        self.missed = 0
        """How many refreshes went by before the last frame."""

    @property
    def next_start(self) -> float | None:
        """When the next frame should begin. None unless the display's refreshes set the pace."""
        return self._clock.now() if self._is_synced() else self._pacer.next_start

    def begin(self, frame: Frame) -> Frame:
        """The display's frame, with the time that it is really expected at."""
        self._holds = self._is_timed and self._keeps_pace and not self._is_synced()
        if self._holds:
            tick = math.floor(self._clock.now() * self._rate) + 1
            frame = frame._replace(time=tick / self._rate)
        self._expected = frame.time
        for scenes in self._scenes:
            scenes.begin_frame(frame.time, self._period)
        return frame

    def present(self, is_wanted: bool, may_block: bool) -> None:
        """`is_wanted` is whether anybody reads `shown`, and `may_block` whether waiting for the
        refresh would hold up no other node.
        """
        self._number += 1
        self._is_timed = self._is_timed or any(scenes.is_timed for scenes in self._scenes)
        if is_wanted or self._is_timed:
            self._present_timed()
        else:
            self._present_untimed(may_block)

    def _is_synced(self) -> bool:
        return self._keeps_pace and bool(self._last and self._last.period)

    def _present_timed(self) -> None:
        self._pacer.skip()
        if self._holds:
            self._finish()
            while self._clock.now() < self._expected:
                self._clock.sleep_until(self._expected)
        self._node.display.present()
        if presentation := self._presented():
            self._tell(presentation)

    def _present_untimed(self, may_block: bool) -> None:
        pacer, now = self._pacer, self._clock.now
        if pacer.next_start is not None:
            self._finish()  # so that the GPU's share of the cost is counted
        ready_at = now()
        self._node.display.present()
        wait = self._wait_for_refresh if may_block and not pacer.is_paused(ready_at) else None
        if wait and (refresh := wait()) and refresh.period:
            pacer.update(ready_at, refresh.time, refresh.period, now())
        else:
            pacer.skip()
        self._last, self.missed = None, pacer.missed
        for scenes in self._scenes:
            scenes.pass_frame(self._expected)

    def _presented(self) -> Presentation | None:
        if self._node.run.virtual:
            return Presentation(self._expected, "virtual", 1 / self._rate)
        if presented := getattr(self._node.display, "presented", None):
            presentation: Presentation | None = presented()
            return presentation
        self._finish()
        return Presentation(self._clock.now(), "finish")

    def _finish(self) -> None:
        if finish := getattr(self._node.display.ctx, "finish", None):
            finish()

    def _tell(self, presentation: Presentation) -> None:
        time, last = presentation.time, self._last
        period = self._period = presentation.period or 1 / self._rate
        missed = self.missed = max(round((time - last.time) / period) - 1, 0) if last else 0
        self._last = presentation
        new: list[str] = []
        ended: list[Exposure] = []
        for scenes in self._scenes:
            labels, exposures = scenes.end_frame(time, period, missed)
            new += labels
            ended += exposures
        if self._shown:
            shown = Shown(
                time=time,
                frame=self._number,
                period=period,
                source=presentation.source,
                synced=presentation.period is not None,
                missed=missed,
                new=tuple(new),
                ended=tuple(ended),
            )
            self._shown.send(shown)
