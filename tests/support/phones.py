"""A phone with no browser, and a `pipe` that says where it listens."""

import json
import re
import socket
import ssl
from contextlib import closing
from http.client import HTTPSConnection
from urllib.parse import urlsplit

from websockets.exceptions import ConnectionClosed
from websockets.frames import Close
from websockets.sync.client import connect

from support.command import eventually

TRUSTING = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
TRUSTING.check_hostname, TRUSTING.verify_mode = False, ssl.CERT_NONE
# The client reads on one thread as it writes on another, which TLS 1.3's late tickets can upset.
TRUSTING.maximum_version = ssl.TLSVersion.TLSv1_2
WITHOUT_WEBSOCKET = """
    window.WebSocket = class extends WebSocket {
        constructor(url) { super(String(url).replace(/[^/]+.socket$/, "refused/socket")); }
    };
"""
"""For a page: the server refuses its WebSockets, as they lack the token."""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def start_listening(pipe, *arguments):
    """Returns the process, and the address that it gives. What it says goes to the file `said`."""
    with (pipe.folder / "said").open("w") as said:
        run = pipe.start("run", *arguments, stderr=said)
    found = eventually(
        lambda: (
            run.poll()
            or re.search(r"https?://\S+", "".join(f"{line}\n" for line in pipe.lines("said")))
        )
    )
    assert run.poll() is None, pipe.lines("said")
    return run, found[0]


def url_of(link):
    return re.search(r"https://\S+", link.said[0])[0]


def post(url, body=b"", **headers):
    """Returns the status and the body, which is text unless it is a picture."""
    parts = urlsplit(url)
    with closing(HTTPSConnection(parts.netloc, timeout=30, context=TRUSTING)) as connection:
        connection.request("POST", parts.path, body, headers)
        answer = connection.getresponse()
        is_picture = answer.getheader("Content-Type") == "image/jpeg"
        return answer.status, answer.read() if is_picture else answer.read().decode()


class PollingSocket:
    """Plain requests, behind the methods of a WebSocket."""

    def __init__(self, url):
        self.url, (_, self.key) = url, post(url + "open")

    def send(self, message):
        self._request("send", message)

    def recv(self, _timeout):
        return self._request("receive")

    def close(self):
        self._request("close")

    def _request(self, action, body=b""):
        status, answer = post(f"{self.url}{action}/{self.key}", body)
        if status == 410:
            raise ConnectionClosed(Close(int(answer), ""), None)
        assert status in (200, 204)
        return answer


def open_socket(url, **options):
    return connect(url.replace("https", "wss") + "socket", ssl=TRUSTING, proxy=None, **options)


class RawPhone:
    def __init__(self, url, id="the first phone", polling=False, **hello):
        if polling:
            self.socket = PollingSocket(url)
        else:
            self.socket = open_socket(url, max_queue=None, close_timeout=5).__enter__()
        self.say("hello", id=id, **hello)
        self.driving = self.next("seat")["driving"]

    def say(self, kind, **fields):
        self.socket.send(json.dumps({"type": kind, **fields}))

    def next(self, kind=None):
        while True:
            data = self.socket.recv(30)
            news = {"type": "picture", "data": data} if type(data) is bytes else json.loads(data)
            if kind in (None, news["type"]):
                return news
