"""A machine that holds a rig's key, but sends nonsense; and a stranger that holds none."""

import itertools
import json
import signal
import socket
import ssl
import struct

import numpy as np
import pytest
import zstandard
from numpy.typing import NDArray

from sensepipe import Message, platform
from sensepipe_plugins.network.fragments import FRAGMENT_BYTES, Reassembler, fragments_of
from sensepipe_plugins.network.keys import read_key
from sensepipe_plugins.network.session import open_session
from sensepipe_plugins.network.transport import Transport
from support.command import eventually
from support.links import Pair
from support.phones import free_port

HEADER = struct.calcsize("<3s??HQQQddd")


def test_a_backlog_is_never_delivered_but_the_newest_is():
    pair = Pair()
    pair.pass_time(2, is_cut=True, sending=True)
    pair.pass_time(0.5)
    assert pair.values == [20]
    assert pair.delivered[0].time == pytest.approx(3.401, abs=0.001)


def test_events_outlast_a_hiccup_but_not_a_cut():
    pair = Pair("every")
    for seconds in (0.7, 3):
        pair.pass_time(seconds, is_cut=True, sending=True)
        pair.pass_time(0.5)
    assert pair.values[:7] == list(range(1, 8))
    assert 28 <= pair.values[7] <= pair.values[-1] == 37
    assert pair.taker.receivers[0].lost == 37 - len(pair.values)


class Sized(Message):
    data: NDArray[np.uint8]


def send_sizes(pair, *sizes):
    for size in sizes:
        pair.send(Sized(data=np.zeros(size, np.uint8)))
        pair.link.now += 0.001


def test_a_small_state_overtakes_a_large_one_and_stays_the_newest():
    pair = Pair("newest", Sized)
    pair.is_bulk_held = True
    send_sizes(pair, 50_000, 50_001, 1)
    pair.pass_time(0.1)
    assert [len(each.data) for each in pair.delivered] == [1]
    pair.is_bulk_held = False
    pair.pass_time(0.5)
    assert [len(each.data) for each in pair.delivered] == [1]
    send_sizes(pair, 50_002)
    pair.pass_time(0.5)
    assert [len(each.data) for each in pair.delivered] == [1, 50_002]


@pytest.mark.parametrize("mode", ["every", "both"])
def test_a_queue_of_small_and_large_messages_keeps_its_order(mode):
    pair, sizes = Pair(mode, Sized), [1, 2, 50_000, 3, 50_001, 4]
    send_sizes(pair, *sizes)
    while pair.bulk_wire:  # which might be the quicker
        pair.taker.receive(pair.bulk_wire.pop(0))
    pair.is_bulk_held = True  # or the slower
    pair.pass_time(0.3)
    pair.is_bulk_held = False
    pair.pass_time(0.5)
    assert [len(each.data) for each in pair.delivered] == sizes
    assert pair.taker.receivers[0].lost == 0


def test_each_cut_and_a_bomb_are_counted():
    pair = Pair()
    pair.send()
    (packet,) = pair.wire
    for length in range(len(packet)):
        pair.taker.receive(packet[:length])
    pair.taker.receive(b"sp2\1" + packet[4:HEADER] + zstandard.compress(bytes(129 << 20), 1))
    assert (pair.taker.counts["bad"], pair.delivered) == (len(packet) + 1, [])
    assert "oversized" in pair.taker.last_fault


def test_a_packet_that_lacks_a_piece_is_lost_whole():
    packets = [np.random.default_rng(seed).bytes(3 * FRAGMENT_BYTES - 9) for seed in range(2)]
    pieces = [piece for packet in packets for piece in fragments_of(packet)]
    for came in itertools.product([False, True], repeat=6):
        joined = filter(None, map(Reassembler().add, itertools.compress(pieces, came)))
        assert list(joined) == list(itertools.compress(packets, [all(came[:3]), all(came[3:])]))


def test_a_cut_or_oversized_piece_is_counted():
    pair, piece = Pair(), next(fragments_of(bytes(2 * FRAGMENT_BYTES)))
    for faulty in (piece[:9], piece[:-1], piece[:11] + struct.pack("<I", 1 << 30) + piece[15:]):
        pair.taker.receive(Reassembler().add(faulty))
    assert pair.taker.counts["bad"] == 3


def test_a_running_link_drops_nonsense_and_turns_strangers_away(pipe):
    one, two = (f"127.0.0.1:{free_port()}" for _ in range(2))
    pipe.write(f"""
        machines = {{ one = "{one}", two = "{two}" }}
        nodes.count = {{ type = "mine:Count", machine = "two" }}
        nodes.note = {{ type = "mine:Note", in.number = "count" }}
    """)
    pipe("keys", "p.toml")
    with (pipe.folder / "said").open("w") as said:
        run = pipe.start("run", "p.toml", "--machine=one", "--report=report.json", stderr=said)
    rng = np.random.default_rng(0)
    with open_session(read_key(pipe.folder / "p.keys/two.pem", two), one, dials=True) as session:
        line = Transport(session, "sensepipe", "two", "one")
        eventually(lambda: line.put(rng.bytes(99)) or "faulty" in "".join(pipe.lines("said")))
    keyless = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    keyless.check_hostname, keyless.verify_mode = False, ssl.CERT_NONE
    plain = socket.create_connection(("127.0.0.1", int(one.partition(":")[2])))
    with pytest.raises(ssl.SSLError, match="CERTIFICATE_REQUIRED"), plain:
        keyless.wrap_socket(plain).recv(1)
    run.send_signal(signal.SIGINT)
    assert run.wait() == platform.CTRL_C_STATUS
    link = json.loads((pipe.folder / "report.json").read_text())["nodes"]["link"]["details"]["two"]
    assert (link["received"], pipe.lines()) == (0, [])
    assert link["bad"] > 0
