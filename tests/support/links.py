"""A link between machines, with no network."""

from types import SimpleNamespace

from sensepipe import Pose, pack, vec
from sensepipe_plugins.network.handshake import Partner, Route
from sensepipe_plugins.network.packets import OutgoingMessage
from sensepipe_plugins.network.peer import Peer


class Pair:
    """Two ends in virtual time, with a wire whose packets a test may hold."""

    def __init__(self, mode="newest"):
        self.wire, self.back, self.delivered = [], [], []
        port = SimpleNamespace(send=self.delivered.append)
        self.link = SimpleNamespace(now=1.0, wake=lambda: None, pose=port)
        routes = (Route(port="pose", message=Pose, mode=mode),)
        self.sender = Peer(
            self.link, Partner(address="", sends=routes), {}, lambda p, _: self.wire.append(p)
        )
        self.taker = Peer(
            self.link, Partner(address="", takes=routes), {}, lambda p, _: self.back.append(p)
        )
        self.sent = 0
        self.pass_time(0.3)

    def send(self):
        self.sent += 1
        now = self.link.now
        raw = pack(Pose(time=now, position=vec(self.sent, 0, 0)))
        parcel = OutgoingMessage(raw.replace(sequence=self.sent, sent=now), False)
        self.sender.senders[0].add(parcel, now)
        self.sender.flush()

    def pass_time(self, seconds, is_cut=False, sending=False):
        for _ in range(round(10 * seconds)):
            self._carry(is_cut)
            self.link.now += 0.001
            self.sender.send_heartbeat()
            self.taker.send_heartbeat()
            self.send() if sending else self.sender.flush()
            self._carry(is_cut)
            self.link.now += 0.099

    def _carry(self, is_cut):
        for packets, end in [(self.wire, self.taker), (self.back, self.sender)]:
            while packets and not is_cut:
                end.receive(packets.pop(0))

    @property
    def values(self):
        return [pose.position[0] for pose in self.delivered]
