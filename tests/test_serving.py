"""`sensepipe.serving`."""

import signal
import socket
import struct
from contextlib import closing
from http.client import HTTPConnection

import pytest

from sensepipe.serving import WebServer
from support.system import IS_WINDOWS

RESET_ON_CLOSE = struct.pack("HH" if IS_WINDOWS else "ii", 1, 0)


@pytest.mark.parametrize(
    ("options", "words"),
    [({}, "printed in its terminal"), ({"advice": "Ask <me> {now}."}, "Ask &lt;me&gt; {now}.")],
)
def test_a_wrong_token_gets_a_page_that_says_what_to_do(tmp_path, options, words):
    with (
        closing(WebServer("127.0.0.1", 0, "secret", tmp_path, None, **options)) as server,
        closing(HTTPConnection("127.0.0.1", server.port, timeout=30)) as visitor,
    ):
        visitor.request("GET", "/wrong/")
        answer = visitor.getresponse()
        assert (answer.status, answer.headers.get_content_type()) == (403, "text/html")
        assert words in answer.read().decode()


@pytest.mark.wine
def test_clients_that_hang_up_at_once_do_not_stop_it(tmp_path):
    with closing(WebServer("127.0.0.1", 0, "secret", tmp_path, None)) as server:
        for _ in range(20):
            with socket.create_connection(("127.0.0.1", server.port)) as abrupt:
                abrupt.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, RESET_ON_CLOSE)
        with closing(HTTPConnection("127.0.0.1", server.port, timeout=30)) as visitor:
            visitor.request("GET", "/secret/absent.js")
            assert visitor.getresponse().status == 404
        assert signal.set_wakeup_fd(-1) == -1, "it has taken Ctrl-C's wake-up"
