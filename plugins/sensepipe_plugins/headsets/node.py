"""The node that every headset with a runtime is."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property

import numpy as np

from sensepipe import (
    Controller,
    Display,
    Hands,
    In,
    Length,
    Many,
    Out,
    Placed,
    PlayArea,
    Pose,
    Problem,
    Rumble,
    Scene,
    Thing,
    Views,
    external,
    optional,
    vec,
)
from sensepipe.geometry import ZERO
from sensepipe_plugins.displays.config import Detail, WindowConfig
from sensepipe_plugins.displays.opening import open_display
from sensepipe_plugins.drawing.last_pass_renderer import LastPassRenderer
from sensepipe_plugins.headsets.play_area import Locomotion, Movable
from sensepipe_plugins.headsets.rumble import Rumbler
from sensepipe_plugins.headsets.runtime import Runtime
from sensepipe_plugins.headsets.teleport import Arc, arc_things
from sensepipe_plugins.headsets.tracking import HeadsetTracking


class Headset(Movable, LastPassRenderer, Placed):
    """Draws scenes in a headset, whose runtime a subclass opens. The window mirrors both eyes."""

    views: In[Views] = optional()
    """Not needed, and not read: the headset gives its own."""
    head: Out[Pose] = external()
    """Midway between the eyes."""
    left_hand: Out[Controller] = external()
    """The controller in that hand."""
    right_hand: Out[Controller] = external()
    """The controller in that hand."""
    hands: Out[Hands] = external()
    """`in.tracked_hands`, moved with the play area."""
    play_area: Out[PlayArea] = external()
    """Where the play area is, each time that it moves."""
    rumble: Many[Rumble] = optional()
    """Vibrations for the controllers."""
    rumbled: Out[Rumble] = external()
    """Each hand's vibration as it begins, and one with no amplitude where it is cut short."""

    seated: bool = False
    """Whether `position` is where a seated wearer's eyes start, and not the floor's middle."""
    near: Length = 0.05
    """Nothing nearer to the eye than this is drawn."""
    far: Length = 200.0
    """Nor anything farther than this."""
    detail: Detail = 1.0
    """Scales the width and height of each eye's picture."""

    _preloads_arc = False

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

            rumbler = Rumbler(self.rumble, self.rumbled)
            display = HeadsetDisplay(window, self, runtime, self._tracking, rumbler, self.detail)
            on_failure.pop_all()
        self._headset_display = display
        return display

    def wait(self, timeout: float) -> bool:
        return self._headset_display.wait(timeout)

    def warm_up(self) -> None:
        # Or the first arc would hold up a frame, for its meshes and shaders.
        self._preloads_arc = bool(self.ground or self.rumble) and not self.run.virtual
        super().warm_up()
        self._preloads_arc = False

    def _read_scenes(self) -> None:
        super()._read_scenes()
        things = self._tracking.locomotion.things() | self._own_things()
        if self._preloads_arc:
            things = arc_things(Arc(np.array([ZERO, vec(0, 0.5, 0)]), landing=ZERO))
        self._own = Scene(objects=things) if things else None

    def _own_things(self) -> dict[str, Thing]:
        return {}

    @cached_property
    def _tracking(self) -> HeadsetTracking:
        """One for all connections, so that the view is still held when a runtime comes back."""
        locomotion = Locomotion(self, floor=0 if self.seated else float(self.position[1]))
        clip_distances = (self.near, self.far)
        return HeadsetTracking(
            self.placement, self.seated, clip_distances, self._send_pose, locomotion
        )

    def _send_pose(self, output: str, pose: Pose) -> None:
        getattr(self, output).send(pose)
