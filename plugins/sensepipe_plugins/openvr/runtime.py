"""OpenVR, whose axes and units are ours."""

import math
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import moderngl
import numpy as np
import openvr
from openvr import error_code as errors

from sensepipe import (
    Controller,
    DeviceError,
    Disconnected,
    NoDevice,
    Pose,
    Presentation,
    Rumble,
    platform,
    vec,
)
from sensepipe.geometry import Floats, quaternion_of
from sensepipe_plugins.openvr.buttons import ActionInput, LegacyInput
from sensepipe_plugins.openvr.vibration import Motor
from sensepipe_plugins.render import Eye, Headset, Sighting

RUNNING_START = 0.003
"""How long before a refresh the runtime lets a frame begin. It is shown at the one after."""
_EYES = (openvr.Eye_Left, openvr.Eye_Right)
_HANDS = (openvr.TrackedControllerRole_LeftHand, openvr.TrackedControllerRole_RightHand)
_HEAD = openvr.k_unTrackedDeviceIndex_Hmd


class OpenVRRuntime:
    """A `Runtime` on SteamVR's compositor."""

    def __init__(self, headset: Headset) -> None:
        self._headset = headset
        self._poses = (openvr.TrackedDevicePose_t * openvr.k_unMaxTrackedDeviceCount)()
        self._event = openvr.VREvent_t()
        self._plugged_in, self._quitting = True, False
        try:
            with ExitStack() as on_failure:
                on_failure.callback(openvr.shutdown)
                self._system = openvr.init(openvr.VRApplication_Scene)
                self._compositor = openvr.VRCompositor()
                on_failure.pop_all()
        except errors.OpenVRError as error:
            raise _startup_error(error) from None
        self._buttons = self._open_buttons()  # which must come before any event is polled
        self._motors = [Motor(self._buttons, side) for side in range(2)]
        seated, standing = openvr.TrackingUniverseSeated, openvr.TrackingUniverseStanding
        self._compositor.setTrackingSpace(seated if headset.seated else standing)
        self.size: tuple[int, int] = self._system.getRecommendedRenderTargetSize()
        self._period = 1 / (self._property(openvr.Prop_DisplayFrequency_Float) or 90)
        self._vsync_to_photons = self._property(openvr.Prop_SecondsFromVsyncToPhotons_Float)
        self._prediction_time = RUNNING_START + self._period + self._vsync_to_photons

    def attach(self, ctx: moderngl.Context, size: tuple[int, int]) -> None:
        pass

    def wait(self, timeout: float) -> bool:
        while not self._quitting and self._system.pollNextEvent(self._event):
            if self._event.eventType == openvr.VREvent_Quit:
                self._quitting = True
                self._system.acknowledgeQuit_Exiting()
                self._headset.say("SteamVR has asked it to quit.")
                self._headset.end_run("the VR runtime asked it to quit")
        if not self._quitting:
            with _translating_errors():
                self._compositor.waitGetPoses(self._poses, None)
                return True
        return False

    def look(self) -> Sighting:
        seen_at, head = self._headset.now + self._prediction_time, self._poses[_HEAD]
        if bool(head.bDeviceIsConnected) != self._plugged_in:
            self._plugged_in = not self._plugged_in
            self._headset.say(f"the headset is {'back' if self._plugged_in else 'unplugged'}.")
        left, right = map(self._eye, _EYES)  # each frame, as the wearer may move the lenses
        with _translating_errors():
            self._buttons.update()
            hands = (self._hand(0, seen_at), self._hand(1, seen_at))
        tracked = Pose(time=seen_at, **_motion_fields(head)) if head.bPoseIsValid else None
        return Sighting(seen_at, tracked, (left, right), hands)

    def vibrate(self, rumble: Rumble) -> None:
        self._motors[rumble.side == "right"].play(rumble)

    def submit(self, pictures: list[moderngl.Framebuffer]) -> None:
        for eye, picture in zip(_EYES, pictures, strict=True):
            name = picture.color_attachments[0].glo
            texture = openvr.Texture_t(name, openvr.TextureType_OpenGL, openvr.ColorSpace_Gamma)
            with _translating_errors():
                self._compositor.submit(eye, texture)
        self._feed_motors()

    def presented(self, sighting: Sighting) -> Presentation:
        """At the refresh that the frame was meant for or, if that has gone by, at the next."""
        is_known, since_vsync, _ = self._system.getTimeSinceLastVsync()
        period = self._period
        if not is_known:
            return Presentation(sighting.seen_at, "predicted", period)
        last = self._headset.now - since_vsync + self._vsync_to_photons
        ahead = max(round((sighting.seen_at - last) / period), math.floor(since_vsync / period) + 1)
        return Presentation(last + ahead * period, "openvr", period)

    def close(self) -> None:
        del self._system, self._compositor, self._buttons, self._motors  # or a call would crash
        openvr.shutdown()

    def _open_buttons(self) -> ActionInput | LegacyInput:
        try:
            return ActionInput()
        except errors.OpenVRError as error:
            refusal = f"SteamVR refuses the controllers' bindings ({_error_text(error)})"
            self._headset.say(f"{refusal}, so an Index's A will read as its grip.")
            return LegacyInput(self._system)

    def _feed_motors(self) -> None:
        for motor, role in zip(self._motors, _HANDS, strict=True):
            device = self._system.getTrackedDeviceIndexForControllerRole(role)
            with _translating_errors():
                motor.feed(device, self._headset.now, self._period)

    def _property(self, which: int) -> float:
        with suppress(errors.TrackedPropertyError):
            return float(self._system.getFloatTrackedDeviceProperty(_HEAD, which))
        return 0

    def _eye(self, which: int) -> Eye:
        # The third of these is called "top", but is the edge toward -y.
        tangents = self._system.getProjectionRaw(which)
        return Eye(Pose(**_pose_fields(self._system.getEyeToHeadTransform(which))), tangents)

    def _hand(self, side: int, time: float) -> Controller | None:
        device = self._system.getTrackedDeviceIndexForControllerRole(_HANDS[side])
        if device >= len(self._poses) or not self._poses[device].bPoseIsValid:
            return None
        controls = self._buttons.read(side, device)
        return Controller(time=time, **_motion_fields(self._poses[device]), **controls)


@contextmanager
def _translating_errors() -> Iterator[None]:
    try:
        yield
    except errors.CompositorError_DoNotHaveFocus:
        pass  # another program has the headset for now, and the runtime slows us to 10 Hz
    except (errors.CompositorError_RequestFailed, errors.InputError_IPCError):
        raise Disconnected("SteamVR has stopped answering") from None
    except errors.CompositorError as error:
        raise DeviceError(f"SteamVR refuses the frame: {_error_text(error)}.") from None
    except errors.InputError as error:
        raise DeviceError(f"SteamVR cannot read the controllers: {_error_text(error)}.") from None


def _pose_fields(matrix: Any) -> dict[str, Any]:
    rows = np.frombuffer(matrix, np.float32).reshape(3, 4).astype(np.float64)
    return {"position": rows[:, 3].copy(), "orientation": quaternion_of(rows[:, :3])}


def _motion_fields(pose: Any) -> dict[str, Any]:
    speeds: dict[str, Floats] = {
        "velocity": vec(*pose.vVelocity.v),
        "angular_velocity": vec(*pose.vAngularVelocity.v),
    }
    return _pose_fields(pose.mDeviceToAbsoluteTracking) | speeds


def _startup_error(error: Exception) -> DeviceError:
    words = _error_text(error)
    if re.search("installation not|path registry not|dll not", words):
        opener = platform.system_advice(linux="Run: steam", windows="Install Steam, and run: start")
        return NoDevice(f"SteamVR is not installed ({words}). {opener} steam://install/250820")
    if "hmd not found" in words:
        return NoDevice("SteamVR finds no headset.")
    return DeviceError(f"SteamVR cannot be started: {words}.")


def _error_text(error: Exception) -> str:
    """Its text is empty, but its class is called something like InitError_Init_HmdNotFound."""
    name = type(error).__name__.rpartition("_")[2]
    return re.sub("(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name).lower()
