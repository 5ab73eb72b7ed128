"""An OpenXR session, and its frames."""

import ctypes
import math
import time
from contextlib import ExitStack, suppress
from typing import Any, Final

import moderngl
import xr

from sensepipe import Disconnected, Pose, Presentation, Rumble
from sensepipe.geometry import ZERO
from sensepipe_plugins.openxr.controllers import Controllers
from sensepipe_plugins.openxr.instance import XrInstance, translating_errors
from sensepipe_plugins.openxr.spaces import eye_from, locate
from sensepipe_plugins.openxr.swapchain import Swapchain
from sensepipe_plugins.render import EYE_HEIGHT, Eye, Headset, Sighting

IDLE_WAIT = 0.02
_STEREO = xr.ViewConfigurationType.PRIMARY_STEREO
_VIEWS_VALID = int(xr.ViewStateFlags.POSITION_VALID_BIT | xr.ViewStateFlags.ORIENTATION_VALID_BIT)
_UNKNOWN_EYE = Eye(Pose(position=ZERO), (-1, 1, -1, 1))


class OpenXRRuntime:
    """A `Runtime` on one OpenXR session."""

    def __init__(self, headset: Headset) -> None:
        self._headset = headset
        self._session: Any = None
        self._running = False
        self._period = math.inf
        self._eyes = (_UNKNOWN_EYE, _UNKNOWN_EYE)
        self._views: Any = []
        self._action_set: Any = None
        with translating_errors(), ExitStack() as on_failure:
            self._instance = instance = XrInstance.open(headset.run.name, headset.say)
            on_failure.callback(instance.close, headset.say)
            about = (instance.handle, instance.system, _STEREO)
            info = xr.enumerate_view_configuration_views(*about)[0]
            self._blending = xr.EnvironmentBlendMode(
                xr.enumerate_environment_blend_modes(*about)[0]
            )
            on_failure.pop_all()
        self.size = (info.recommended_image_rect_width, info.recommended_image_rect_height)

    @translating_errors()
    def attach(self, ctx: moderngl.Context, size: tuple[int, int]) -> None:
        self._session = session = self._instance.open_session()
        kinds = xr.ReferenceSpaceType
        floor = xr.ReferenceSpaceCreateInfo(kinds.STAGE)
        if self._headset.seated or kinds.STAGE.value not in xr.enumerate_reference_spaces(session):
            below = xr.Vector3f(0, 0 if self._headset.seated else -EYE_HEIGHT, 0)
            floor = xr.ReferenceSpaceCreateInfo(kinds.LOCAL, xr.Posef(position=below))
        self._room = xr.create_reference_space(session, floor)
        self._head = xr.create_reference_space(session, xr.ReferenceSpaceCreateInfo(kinds.VIEW))
        info = xr.ActionSetCreateInfo("hands", "Hands")
        self._action_set = xr.create_action_set(self._instance.handle, info)
        self._controllers = Controllers(self._instance.handle, session, self._action_set)
        self._swapchains = [Swapchain(session, ctx, size) for _ in range(2)]

    @translating_errors()
    def wait(self, timeout: float) -> bool:
        with suppress(xr.EventUnavailable):
            while True:
                self._on_event(xr.poll_event(self._instance.handle))
        if self._running:
            self._frame = xr.wait_frame(self._session)
        else:
            time.sleep(min(timeout, IDLE_WAIT))
        return self._running

    @translating_errors()
    def look(self) -> Sighting:
        with suppress(xr.FrameDiscarded):
            xr.begin_frame(self._session)
        when = self._frame.predicted_display_time
        seen_at = self._headset.now + self._instance.seconds_until(self._frame)
        state, views = xr.locate_views(self._session, xr.ViewLocateInfo(_STEREO, when, self._room))
        head = None
        place = locate(self._head, self._room, when)
        if place and int(state.view_state_flags) & _VIEWS_VALID == _VIEWS_VALID:
            head = Pose(time=seen_at, **place)
            self._eyes, self._views = (eye_from(views[0], head), eye_from(views[1], head)), views
        hands = self._controllers.read(self._room, when, seen_at)
        wanted = bool(self._frame.should_render and len(self._views))
        return Sighting(seen_at, head, self._eyes, hands, wanted)

    @translating_errors()
    def vibrate(self, rumble: Rumble) -> None:
        self._controllers.vibrate(rumble)

    @translating_errors()
    def submit(self, pictures: list[moderngl.Framebuffer]) -> None:
        eyes = []
        for picture, swapchain, view in zip(pictures, self._swapchains, self._views, strict=False):
            swapchain.fill(picture)
            eyes.append(xr.CompositionLayerProjectionView(view.pose, view.fov, swapchain.image))
        layer = xr.CompositionLayerProjection(space=self._room, views=eyes)
        when, layers = self._frame.predicted_display_time, [ctypes.byref(layer)] if eyes else []
        xr.end_frame(self._session, xr.FrameEndInfo(when, self._blending, layers=layers))

    def presented(self, sighting: Sighting) -> Presentation:
        """OpenXR only predicts. A frame that was not ready by then is put at the next refresh."""
        # A runtime gives a multiple of the period to a program that it has slowed down.
        self._period = period = min(self._period, 1e-9 * self._frame.predicted_display_period)
        overdue = max(math.ceil((self._headset.now - sighting.seen_at) / period), 0)
        source: Final = "openxr" if self._instance.shares_clock else "predicted"
        return Presentation(sighting.seen_at + overdue * period, source, period)

    def close(self) -> None:
        with suppress(xr.XrException):  # as when the runtime has gone
            if self._session:
                xr.destroy_session(self._session)
        with suppress(xr.XrException):
            if self._action_set:  # the instance may outlive it, and takes each name only once
                xr.destroy_action_set(self._action_set)
        self._instance.close(self._headset.say)

    def _on_event(self, event: Any) -> None:
        if event.type == xr.StructureType.EVENT_DATA_INSTANCE_LOSS_PENDING:
            raise Disconnected("the OpenXR runtime is going away")
        if event.type != xr.StructureType.EVENT_DATA_SESSION_STATE_CHANGED:
            return
        state = xr.SessionState(xr.EventDataSessionStateChanged.from_buffer(event).state)
        if state is xr.SessionState.READY and not self._running:
            xr.begin_session(self._session, xr.SessionBeginInfo(_STEREO))
            self._running = True
        elif state is xr.SessionState.STOPPING and self._running:
            self._running = False
            xr.end_session(self._session)
        elif state is xr.SessionState.LOSS_PENDING:
            raise Disconnected("the headset has gone")
        elif state is xr.SessionState.EXITING:
            self._running = False
            self._headset.say("the OpenXR runtime has asked it to quit.")
            self._headset.end_run("the VR runtime asked it to quit")
