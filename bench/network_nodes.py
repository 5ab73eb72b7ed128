"""The two ends: as nodes or, run as `send|receive ADDRESS ADDRESS`, on bare Zenoh."""

import struct
import sys
import time
from pathlib import Path

import numpy as np

from common import Meter
from sensepipe import DepthFrame, In, Intrinsics, Out, Pose, Sink, Source, optional, vec

RATE, SECONDS = 100, 3


class Sender(Source):
    pose: Out[Pose]
    frame: Out[DepthFrame]
    depth: bool = False

    def start(self) -> None:
        noise = self.rng.integers(1000, 1008, (480, 640), np.uint16)
        self._frame = DepthFrame(
            depth=noise, scale=1, intrinsics=Intrinsics(fx=1, fy=1, cx=0, cy=0)
        )

    def step(self) -> None:
        if self.depth:
            self.frame.send(self._frame.replace(scale=time.perf_counter()))
        else:
            self.pose.send(Pose(position=vec(time.perf_counter(), 0, 0)))


class Receiver(Sink):
    """Once all are up, prints its stream, the hop's median and p99 in µs, and messages a second."""

    pose: In[Pose] = optional()
    frame: In[DepthFrame] = optional()

    def start(self) -> None:
        self._hops: list[float] = []
        self._began = 0.0
        self._is_greeted = False

    def step(self) -> None:
        pose, frame = self.pose.fresh(), self.frame.fresh()
        if not (pose or frame):
            return
        now, sent = time.perf_counter(), pose.position[0] if pose else frame.scale
        if self._began:
            self._hops.append(now - sent)
        elif not self._is_greeted:
            self._is_greeted = True
            sys.stdout.write("up\n")  # in one piece, as two nodes may share the stream
        elif Path("go").exists():
            self._began = now
        if self._began and now > self._began + SECONDS:
            median, p99 = 1e6 * np.quantile(self._hops, [0.5, 0.99])
            rate = len(self._hops) / (now - self._began)
            sys.stdout.write(f"{'pose' if pose else 'frame'} {median} {p99} {rate}\n")
            self._began = float("inf")


def on_bare_zenoh(role: str, sender: str, receiver: str) -> None:
    """With our own TLS and settings, and an ordinary callback."""
    from sensepipe_plugins.network.keys import read_key
    from sensepipe_plugins.network.session import open_session

    name, own = ("m0", sender) if role == "send" else ("m1", receiver)
    key = read_key(Path(f"p.keys/{name}.pem"), own)
    with open_session(key, sender, dials=role != "send") as session:
        publisher, meter = session.declare_publisher("pose", express=True), Meter()
        while role == "send":
            time.sleep(1 / RATE)
            publisher.put(struct.pack("14d", time.perf_counter(), *range(13)))

        def hear(sample) -> None:
            sent = struct.unpack("14d", sample.payload.to_bytes())[0]
            meter.note(1e9 * (time.perf_counter() - sent))

        session.declare_subscriber("pose", hear)
        while len(meter.hops) < RATE * SECONDS:
            time.sleep(0.5)
        meter.print()


if __name__ == "__main__":
    on_bare_zenoh(*sys.argv[1:])
