"""A sound device, opened through miniaudio, whose thread calls the native mixer."""

import ctypes
import threading
import time
from contextlib import suppress
from typing import Any

from _miniaudio import ffi, lib

from sensepipe import DeviceError, Disconnected, NoDevice, platform, suggest
from sensepipe_plugins.sound._mixer import ALSA_ERROR_HANDLER, Mixer, device_callbacks

# Never miniaudio's null back end, which would play to nobody without saying so.
_BACKENDS = (lib.ma_backend_wasapi, lib.ma_backend_pulseaudio, lib.ma_backend_alsa)
_DUMMY_IDS = (b"auto_null", b"null")  # what PulseAudio and ALSA offer where there is no card
_PERIODS = 3
_SETTLING, _LONGEST_START, _LONGEST_CLOSE, _STALL = 0.15, 4.0, 0.5, 1.0
_NO_CARD = "no sound device was found"


class SoundSystem:
    """The first of the system's sound interfaces that has a device. Raises NoDevice."""

    def __init__(self) -> None:
        for backend in _BACKENDS:
            if backend == lib.ma_backend_alsa:
                _quieten_alsa()
            self.context = ffi.new("ma_context*")
            config = ffi.new("ma_context_config*", lib.ma_context_config_init())
            self._name = config.pulse.pApplicationName = ffi.new("char[]", b"sensepipe")
            config.threadPriority = lib.ma_thread_priority_highest
            if lib.ma_context_init([backend], 1, config, self.context) != lib.MA_SUCCESS:
                continue
            self.backend = _text(lib.ma_get_backend_name(backend))
            self.devices = self._list()
            if self.devices:
                return
            self.close()
        raise NoDevice(_NO_CARD)

    def find(self, name: str) -> str:
        """The device of that name, or the only one with that in its name. Raises NoDevice."""
        matches = [each for each in self.devices if each == name]
        matches = matches or [each for each in self.devices if name.lower() in each.lower()]
        if not matches:
            raise NoDevice(f'there is no sound device "{name}". {suggest(name, self.devices)}')
        if len(matches) > 1:
            raise DeviceError(f'"{name}" may be any of these devices: {", ".join(matches)}.')
        return matches[0]

    def default(self) -> str:
        return next((name for name, info in self.devices.items() if info.isDefault), "default")

    def close(self) -> None:
        lib.ma_context_uninit(self.context)

    def _list(self) -> dict[str, Any]:
        infos, count = ffi.new("ma_device_info**"), ffi.new("ma_uint32*")
        if lib.ma_context_get_devices(self.context, infos, count, ffi.NULL, ffi.NULL):
            return {}
        devices: dict[str, Any] = {}
        for info in infos[0][0 : count[0]] if count[0] else ():
            if ffi.string(ffi.cast("char*", ffi.addressof(info, "id")), 256) not in _DUMMY_IDS:
                name = plain = _text(info.name)
                for number in range(2, len(devices) + 2):  # two cards of one make
                    name = f"{plain} #{number}" if name in devices else name
                devices[name] = ffi.new("ma_device_info*", info)
        return devices


class DeviceOutput:
    """A device that is playing its `mixer`. Raises NoDevice or DeviceError."""

    def __init__(self, name: str | None, buffer: float, limit: float) -> None:
        self._system = SoundSystem()
        self._device: Any = None
        self._delivered, self._delivered_at = 0.0, 0.0
        self.backend = self._system.backend
        try:
            self.name = self._system.default() if name is None else self._system.find(name)
            self._open(name is None, buffer, limit)
            self._settle()
        except BaseException:
            self.close()
            raise

    def check(self) -> None:
        """Raises Disconnected if it has stopped asking for sound."""
        now, delivered = platform.monotonic(), self.mixer.counters()["delivered"]
        if delivered != self._delivered:
            self._delivered, self._delivered_at = delivered, now
        is_stalled = now - self._delivered_at > _STALL + self.latency
        if is_stalled or not lib.ma_device_is_started(self._device):
            raise Disconnected(f"{self.name} has stopped playing")
        # The system has moved it to another device, which may be a dummy, or have another rate.
        if self.mixer.was_notified(lib.ma_device_notification_type_rerouted):
            raise Disconnected(f"{self.name} is no longer the one that plays")

    def close(self) -> None:
        """On a thread, which keeps the mixer alive, as a sound server that hangs would hang it."""
        closer = threading.Thread(target=self._close, name="closing sound", daemon=True)
        closer.start()
        closer.join(_LONGEST_CLOSE)

    def _open(self, is_default: bool, buffer: float, limit: float) -> None:
        config = ffi.new(
            "ma_device_config*", lib.ma_device_config_init(lib.ma_device_type_playback)
        )
        config.playback.format, config.playback.channels = lib.ma_format_f32, 2
        if not is_default:
            config.playback.pDeviceID = ffi.addressof(self._system.devices[self.name], "id")
        # To PulseAudio, miniaudio gives one period as the whole latency. For the others it keeps
        # all the periods full, and mixes one more while it waits for room.
        periods = 1 if self._system.context.backend == lib.ma_backend_pulseaudio else _PERIODS + 1
        config.periodSizeInMilliseconds = max(round(1000 * buffer / periods), 1)
        self.latency = config.periodSizeInMilliseconds * periods / 1000
        config.periods, config.noFixedSizedCallback = _PERIODS, True
        config.wasapi.usage = lib.ma_wasapi_usage_pro_audio
        on_data, on_notification = device_callbacks(ffi.offsetof("ma_device", "pUserData"))
        config.dataCallback = ffi.cast("ma_device_data_proc", on_data)
        config.notificationCallback = ffi.cast("ma_device_notification_proc", on_notification)
        device = ffi.new("ma_device*")
        if code := lib.ma_device_init(self._system.context, config, device):
            absence = f"{_NO_CARD} that opens" if is_default else f"{self.name} does not open"
            raise NoDevice(f"{absence} ({self.backend}, error {code})")
        self._device = device
        self.mixer = Mixer(device.sampleRate, limit, self.latency)
        device.pUserData = ffi.cast("void*", self.mixer.address)
        if code := lib.ma_device_start(device):
            raise NoDevice(f"{self.name} cannot be started: {self.backend} gave error {code}")

    def _settle(self) -> None:
        """Wait until it flows, so that its clock is known before the first sound."""
        began = platform.monotonic()
        time.sleep(_SETTLING)
        while (counters := self.mixer.counters())["delivered"] < 2 * self.latency + _SETTLING:
            if platform.monotonic() > began + _LONGEST_START:
                raise NoDevice(f"{self.name} opens, but does not play")
            time.sleep(0.01)
        # One that never makes its thread wait plays to nobody, and would spin at high priority.
        if counters["delivered"] > platform.monotonic() - began + _STALL + 2 * self.latency:
            raise NoDevice(f"{self.name} takes sound faster than it could play it")
        self.mixer.raise_priority()
        self.at_start = counters
        self._delivered, self._delivered_at = counters["delivered"], platform.monotonic()

    def _close(self) -> None:
        if self._device is not None:
            lib.ma_device_stop(self._device)
            lib.ma_device_uninit(self._device)
        self._system.close()


def _quieten_alsa() -> None:
    """It would print thirty lines to say that there is no card."""
    with suppress(OSError):
        alsa = platform.load_library("asound", "2")
        alsa.snd_lib_error_set_handler(ctypes.c_void_p(ALSA_ERROR_HANDLER))


def _text(characters: Any) -> str:
    return str(ffi.string(characters).decode(errors="replace"))
