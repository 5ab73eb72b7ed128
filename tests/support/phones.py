"""A phone with no browser, and a `pipe` that says where it listens."""

import json
import re
import socket
import ssl

from websockets.sync.client import connect

from support.command import eventually

TRUSTING = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
TRUSTING.check_hostname, TRUSTING.verify_mode = False, ssl.CERT_NONE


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


def open_socket(url, **options):
    return connect(url.replace("https", "wss") + "socket", ssl=TRUSTING, proxy=None, **options)


class RawPhone:
    def __init__(self, url, id="the first phone"):
        self.socket = open_socket(url, max_queue=None, close_timeout=0).__enter__()
        self.say("hello", id=id)
        self.driving = self.next("seat")["driving"]

    def say(self, kind, **fields):
        self.socket.send(json.dumps({"type": kind, **fields}))

    def next(self, kind=None):
        while True:
            data = self.socket.recv(30)
            news = {"type": "picture", "data": data} if type(data) is bytes else json.loads(data)
            if kind in (None, news["type"]):
                return news
