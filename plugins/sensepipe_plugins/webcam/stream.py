"""A live webcam's newest frame, through FFmpeg.

It is polled, and never blocks: FFmpeg's blocking read cannot be interrupted, and does not say
whether a newer frame waits behind the one that it returns.
"""

import errno
import math
import time
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensepipe import DeviceError, platform
from sensepipe.platform import WebcamDevice, WebcamMode

WARM_UP = 10.0
"""Seconds that a camera has to send its first frame."""
POLL_EVERY = 0.001
QUIET_SHARE = 0.6
"""For this share of a period after a frame, no other is expected, so it is not polled."""
STALE_AFTER, STALE_PERIODS = 0.15, 4
"""After so many seconds or periods unread, a queue may have filled and refused newer frames. It is
thrown away, unless its last frame is known to be more recent."""
_NONBLOCK = 4  # AVFMT_FLAG_NONBLOCK, which has no name among the options
_OPTIONS = {"fflags": str(_NONBLOCK), "max_ts_probe": "0", "fpsprobesize": "0"}


class Capture(NamedTuple):
    pixels: NDArray[np.uint8]
    stamp: float
    """In seconds. See `WebcamInput.stamps_capture`."""
    gap: float
    """Since the camera's frame before, whether or not that was read. It is NaN if unknown."""


class WebcamStream:
    """An open camera. Making one, and reading it, raise DeviceError."""

    def __init__(self, device: WebcamDevice, mode: WebcamMode) -> None:
        import av

        self._av, self._name = av, device.name
        source = platform.webcam_input(device, mode)
        self.stamps_capture = source.stamps_capture
        options = _OPTIONS | source.options
        try:
            self._container: Any = av.open(
                source.url, format=source.format, container_options=options, timeout=(WARM_UP, None)
            )
        except av.FFmpegError as error:
            fault = platform.webcam_fault(OSError(error.errno or errno.EIO, error.strerror))
            raise DeviceError(f"{device.name} {fault}") from None
        self._decoder = self._container.streams.video[0].codec_context
        self._decoder.thread_count = 1  # each further thread would hold a frame back
        self._quiet = QUIET_SHARE / mode.rate if mode.rate else 0
        self._stale_after = min(STALE_AFTER, STALE_PERIODS / mode.rate if mode.rate else math.inf)
        self._polled_at = self._quiet_until = -math.inf
        self._stamp = self._gap = math.nan

    def read(self, timeout: float) -> Capture | None:
        """The newest frame, or None if none came in time. A damaged one is passed over."""
        deadline = platform.monotonic() + timeout
        while True:
            packets, now = self._waiting_packets(), platform.monotonic()
            is_recent = self.stamps_capture and 0 <= now - self._stamp < self._stale_after
            is_stale = now - self._polled_at > self._stale_after and not is_recent
            self._polled_at = now
            if is_stale:
                self._stamp = math.nan
            if (pixels := self._decoded(packets, is_wanted=not is_stale)) is not None:
                self._quiet_until = now + self._quiet
                return Capture(pixels, self._stamp, self._gap)
            if now >= deadline:
                return None
            time.sleep(min(max(self._quiet_until - now, POLL_EVERY), deadline - now, 0.05))

    def close(self) -> None:
        self._container.close()

    def _waiting_packets(self) -> list[bytes]:
        """Copies, as a packet is the driver's own buffer, and must not outlive the camera."""
        packets = []
        try:
            for packet in self._container.demux():
                if packet.size:
                    stamp = float(packet.pts * packet.time_base)
                    self._stamp, self._gap = stamp, stamp - self._stamp
                    packets.append(bytes(packet))
                del packet
        except self._av.BlockingIOError:
            return packets
        except self._av.FFmpegError:
            pass
        raise DeviceError(f"{self._name} was unplugged")

    def _decoded(self, packets: list[bytes], is_wanted: bool) -> NDArray[np.uint8] | None:
        """The last one's. The others are decoded only if it may depend on them."""
        if self._decoder.codec.intra_only:
            packets = packets[-1:] * is_wanted
        frames: list[Any] = []
        for packet in packets:
            frames = []
            with suppress(self._av.FFmpegError):
                frames = self._decoder.decode(self._av.Packet(packet))
        return frames[-1].to_ndarray(format="rgb24") if frames and is_wanted else None
