"""`phone.relay`, against raw sockets."""

import re
import socket
from contextlib import ExitStack

import pytest

from sensepipe.testing import Rig
from sensepipe_plugins.phone import Place
from support.command import eventually
from support.phones import free_port


@pytest.fixture
def relay():
    with Rig("phone.relay", port=0) as rig:
        rig.port = int(re.search(r"port (\d+) of 127.0.0.1", rig.said[0])[1])
        yield rig


def call(port):
    return socket.create_connection(("127.0.0.1", port), 30)


def ask(line, message):
    line.sendall(message)
    return line.recv(4096)


def phone_says(port, message):
    with call(port) as line:
        return ask(line, message)


def test_both_original_clients_alone_in_a_pipeline(pipe):
    port = free_port()
    pipe.write(f'nodes.relay = {{ type = "phone.relay", port = {port} }}')
    assert "listening" in pipe.start("run", "p.toml").next_notice()
    with call(port) as desktop:
        assert ask(desktop, b"c|0") == b"0|0"
        assert ask(desktop, b"c|17") == b"0|17"
        for angle in [-30, -90, 450]:
            assert phone_says(port, b"p|%d" % angle) == b"%d|17" % angle
        assert ask(desktop, b"c|18") == b"450|18"
    assert phone_says(port, b"p|450") == b"450|18"
    assert "it is in use" in pipe("run", "p.toml", status=1).stderr


def test_messages_that_arrive_joined_or_split(relay):
    with call(relay.port) as line:
        assert ask(line, b"c|1c|22p|-3\r\nc|") == b"0|10|22-3|22"
        assert ask(line, b"4") == b"-3|4"


@pytest.mark.parametrize(
    "rubbish",
    [
        b"c|x",
        b"p|1.5",
        b"xc|9",
        b"c|9|9",
        b"C|9",
        b"\xff\0",
        b"p|99999999999",
        b"GET /?c|9 HTTP/1.1",
    ],
)
def test_rubbish_changes_nothing(relay, rubbish):
    with call(relay.port) as line:
        assert ask(line, b"p|90") == b"90|0"
        assert ask(line, rubbish) == b"90|0"
        assert ask(line, b"c|2") == b"90|2"
    assert [(v.angle, v.position) for v in relay.sent("values")] == [(0, 0), (90, 0), (90, 2)]


def test_silent_connections_lock_nobody_out(relay):
    with call(relay.port) as desktop, ExitStack() as crowd:
        ask(desktop, b"c|1")
        silent = [crowd.enter_context(call(relay.port)) for _ in range(100)]
        assert phone_says(relay.port, b"p|90") == b"90|1"
        assert ask(desktop, b"c|2") == b"90|2"
        assert silent[0].recv(1) == b""


def test_the_game_tells_it_the_place(relay):
    relay.send("place", Place(index=41))
    relay.run(0.1)
    eventually(lambda: phone_says(relay.port, b"p|0") == b"0|41")


def test_a_client_waits_for_its_relay_and_comes_back_with_it():
    port = free_port()
    with Rig("phone.relay_client", port=port) as client:
        client.send("place", Place(index=7))
        client.run(0.1)
        for angle in (90, -90):
            eventually(lambda: client.said and "waiting" in client.said[-1])
            with Rig("phone.relay", port=port):
                eventually(lambda a=angle: phone_says(port, b"p|%d" % a) == b"%d|7" % a)
                eventually(lambda a=angle: a in [v.angle for v in client.sent("values")])
