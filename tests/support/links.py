"""A link between machines, with no network."""

from types import SimpleNamespace

from sensepipe import Pose, pack, vec
from sensepipe_plugins.network.handshake import Partner, Route
from sensepipe_plugins.network.packets import OutgoingMessage
from sensepipe_plugins.network.peer import Peer


def connection_to(wire):
    return SimpleNamespace(put=wire.append, put_in_background=lambda encode: wire.append(encode()))


class Pair:
    """Two ends in virtual time, with wires whose packets a test may hold."""

    def __init__(self, mode="newest", message=Pose):
        self.wire, self.bulk_wire, self.back, self.delivered = [], [], [], []
        port = SimpleNamespace(send=self.delivered.append)
        self.link = SimpleNamespace(now=1.0, wake=lambda: None, pose=port)
        routes = (Route(port="pose", message=message, mode=mode),)
        out = [connection_to(self.wire), connection_to(self.bulk_wire)]
        self.sender = Peer(self.link, Partner(address="", sends=routes), {}, out)
        back = [connection_to(self.back)] * 2
        self.taker = Peer(self.link, Partner(address="", takes=routes), {}, back)
        self.sent, self.is_bulk_held = 0, False
        self.pass_time(0.5)

    def send(self, message=None):
        self.sent += 1
        now = self.link.now
        raw = pack((message or Pose(position=vec(self.sent, 0, 0))).replace(time=now))
        outgoing = OutgoingMessage(raw.replace(sequence=self.sent, sent=now), False)
        self.sender.senders[0].add(outgoing, now)
        self.sender.flush()

    def pass_time(self, seconds, is_cut=False, sending=False):
        for _ in range(round(10 * seconds)):
            self._carry(is_cut)
            self.link.now += 0.001
            self.sender.send_heartbeat()
            self.sender.ping_bulk()
            self.taker.send_heartbeat()
            self.send() if sending else self.sender.flush()
            self._carry(is_cut)
            self.link.now += 0.099

    def _carry(self, is_cut):
        bulk = [] if self.is_bulk_held else self.bulk_wire
        for packets, end in [(self.wire, self.taker), (bulk, self.taker), (self.back, self.sender)]:
            while packets and not is_cut:
                end.receive(packets.pop(0))

    @property
    def values(self):
        return [pose.position[0] for pose in self.delivered]
