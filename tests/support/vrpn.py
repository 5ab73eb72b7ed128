"""A VRPN server, whose messages are laid out as VRPN's source has them."""

import socket
import struct
from contextlib import ExitStack

from sensepipe.testing import Rig

TYPES = ["vrpn_Tracker Pos_Quat", "vrpn_Button Change", "vrpn_Button States", "vrpn_Analog Channel"]
POSE, BUTTON, STATES, ANALOG = range(4)
EPOCH = 1_800_000_000


def message(kind, body, time=0, sender=0):
    stamp = EPOCH + int(time), round(time % 1 * 1e6)
    header = struct.pack(">6i", 24 + len(body), *stamp, sender, kind, 0)
    return header + body + b"\xaa" * (-len(body) % 8)


def opening(*devices):
    def named(kind, number, name):
        return message(kind, struct.pack(">i", len(name) + 1) + name.encode() + b"\0", 0, number)

    senders = [named(-1, *each) for each in enumerate(devices or ["Head"])]
    types = [named(-2, *each) for each in enumerate(TYPES)]
    return b"".join([b"vrpn: ver. 07.33  0".ljust(24, b"\0"), *senders, *types])


def pose(time, position=(0, 0, 0), turn=(0, 0, 0, 1), sensor=0):
    return message(POSE, struct.pack(">2i7d", sensor, sensor, *position, *turn), time)


class Lab(ExitStack):
    """A server's socket, and the node that is its client."""

    def open(self, device="Head", **settings):
        self.listener = self.enter_context(socket.create_server(("127.0.0.1", 0)))
        address = f"{device}@127.0.0.1:{self.listener.getsockname()[1]}"
        self.rig = self.enter_context(Rig("vrpn.tracker", address=address, **settings))
        self.accept()
        return self.rig

    def accept(self):
        self.client = self.enter_context(self.listener.accept()[0])
        self.client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)

    def send(self, data, then=0.01):
        """It arrives now, and that much time then passes."""
        self.client.sendall(data)
        self.rig.wait(then)

    def idle(self, seconds):
        self.rig._clock.advance(seconds)  # as `wait` would, but at once
        self.rig.wait(0.001)
