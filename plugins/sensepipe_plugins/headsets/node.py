"""The node that every headset with a runtime is."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property

from sensepipe import (
    Controller,
    Display,
    In,
    Length,
    Out,
    Placed,
    Pose,
    Problem,
    Views,
    external,
    optional,
)
from sensepipe_plugins.displays.config import Detail, WindowConfig
from sensepipe_plugins.displays.opening import open_display
from sensepipe_plugins.drawing.last_pass_renderer import LastPassRenderer
from sensepipe_plugins.headsets.runtime import Runtime
from sensepipe_plugins.headsets.tracking import HeadsetTracking


class Headset(LastPassRenderer, Placed):
    """Draws scenes in a headset, whose runtime a subclass opens. The window mirrors both eyes."""

    views: In[Views] = optional()
    """Not needed, and not read: the headset gives its own."""
    head: Out[Pose] = external()
    """Midway between the eyes."""
    left_hand: Out[Controller] = external()
    """The controller in that hand."""
    right_hand: Out[Controller] = external()
    """The controller in that hand."""

    seated: bool = False
    """Whether `position` is where a seated wearer's eyes start, and not the floor's middle."""
    near: Length = 0.05
    """Nothing nearer to the eye than this is drawn."""
    far: Length = 200.0
    """Nor anything farther than this."""
    detail: Detail = 1.0
    """Scales the width and height of each eye's picture."""

    def open_runtime(self) -> Runtime:
        """Connect to the runtime, or raise NoDevice. There is no OpenGL context yet."""
        raise NotImplementedError

    def check_settings(self) -> Iterator[Problem]:
        yield from super().check_settings()
        if self.far <= self.near:
            yield Problem("far", f"must be more than near, which is {self.near:g}.")

    def open_display(self) -> Display:
        with ExitStack() as on_failure:
            window_closing = on_failure.enter_context(ExitStack())  # last: the runtime uses it
            runtime = self.open_runtime()
            on_failure.callback(runtime.close)
            window = open_display(self, WindowConfig(multisampled=False, vsync=not self.is_live()))
            window_closing.callback(window.close)
            from sensepipe_plugins.headsets.display import HeadsetDisplay

            display = HeadsetDisplay(window, self, runtime, self._tracking, self.detail)
            on_failure.pop_all()
        self._headset_display = display
        return display

    def wait(self, timeout: float) -> bool:
        return self._headset_display.wait(timeout)

    @cached_property
    def _tracking(self) -> HeadsetTracking:
        """One for all connections, so that the view is still held when a runtime comes back."""
        return HeadsetTracking(self.placement, self.seated, (self.near, self.far), self._send_pose)

    def _send_pose(self, output: str, pose: Pose) -> None:
        getattr(self, output).send(pose)
