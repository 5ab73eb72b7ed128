"""`phone.link`, against clients that are no browser."""

import io
import os
import re
import socket
import ssl
import stat
import urllib.error
import urllib.request
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

import cv2
import numpy as np
import pytest
from PIL import Image
from websockets.exceptions import ConnectionClosed, InvalidStatus

from sensepipe import BadPipeline, DepthFrame, DeviceError, Intrinsics, state_folder
from sensepipe.testing import Rig
from sensepipe_plugins.phone import Chart
from support.command import eventually
from support.phones import TRUSTING, RawPhone, open_socket


def url_of(rig):
    return re.search(r"https://\S+", rig.said[0])[0]


@pytest.fixture
def link(own_folders, capfd):
    with Rig("phone.link", host="127.0.0.1", port=0) as rig:
        rig.url = url_of(rig)
        yield rig
    assert capfd.readouterr().err == ""


def get(url, tls=TRUSTING, **headers):
    opener = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=tls)
    )
    try:
        with opener.open(urllib.request.Request(url, headers=headers), timeout=30) as answer:
            return answer.status, answer.read()
    except urllib.error.HTTPError as refusal:
        with refusal:
            return refusal.code, refusal.read()


def tilts(link):
    return [motion.gravity[0] for motion in eventually(lambda: link.sent("motion"))]


def test_both_codes_lead_to_the_page(link):
    in_scene = link.sent("scene")[0].objects["code"].pixels
    halves = {"█": (1, 1), "▀": (1, 0), "▄": (0, 1), " ": (0, 0)}
    lines = [[halves[mark] for mark in line] for line in link.said[0].splitlines()[1:]]
    in_terminal = np.transpose(lines, (0, 2, 1)).reshape(2 * len(lines), -1)[:-1]
    in_terminal = np.pad(np.kron(in_terminal, np.ones((6, 6))), 20, constant_values=1) * 255
    for code in (in_scene, in_terminal.astype(np.uint8)):
        assert cv2.QRCodeDetectorAruco().detectAndDecode(code)[0] == link.url
    assert b"<canvas" in get(link.url)[1]
    assert get(link.url.rstrip("/"))[0] == 200


def test_nothing_is_given_without_the_token(link):
    root, token = link.url.rstrip("/").rsplit("/", 1)
    for path in ["/", "/main.js", f"/{token[:-1]}/", f"/{token}0/", "/%ff/", f"/x/{token}/"]:
        assert get(root + path) == (403, b"Forbidden")
    assert get(link.url, Origin="https://elsewhere.example")[0] == 403
    assert get(link.url + "..%2flink.py")[0] == 404
    for url, origin in [(f"{root}/wrong/", None), (link.url, "https://elsewhere.example")]:
        with pytest.raises(InvalidStatus, match="403"), open_socket(url, origin=origin):
            pass


def test_what_it_keeps_is_private_and_lasts_until_it_has_gone_unused(own_folders):
    def token():
        with Rig("phone.link", host="127.0.0.1", port=0) as rig:
            (certificate,) = kept.glob("*.pem")
            assert get(url_of(rig), ssl.create_default_context(cafile=certificate))[0] == 200
            return urlsplit(url_of(rig)).path

    kept = state_folder() / "phone"
    assert (first := token()) == token()
    assert {stat.S_IMODE(file.stat().st_mode) for file in kept.iterdir()} == {0o600}
    os.utime(kept / "token-0", (0, 0))
    assert token() != first


def test_the_users_own_certificate(link, tmp_path):
    (own,) = state_folder().glob("phone/*.pem")
    own = own.rename(tmp_path / "own.pem")
    with Rig("phone.link", host="127.0.0.1", port=0, certificate=str(own)) as rig:
        assert get(url_of(rig), ssl.create_default_context(cafile=own))[0] == 200
    own.write_text("nonsense")
    with pytest.raises(BadPipeline, match="is not a PEM certificate"):
        Rig("phone.link", certificate=str(own))


def test_a_port_in_use_is_named(link):
    port = urlsplit(link.url).port
    with (
        pytest.raises(DeviceError, match=f"port {port} .* in use"),
        Rig("phone.link", host="127.0.0.1", port=port),
    ):
        pass


def test_what_a_phone_says_comes_out_typed_and_is_released_when_it_falls_silent(link):
    phone = RawPhone(link.url)
    phone.say("state", gravity=[0.8, -0.6, 0], touches=[[3, 0.5, -0.25]], buttons=["left"])
    keys = []
    eventually(lambda: keys.extend(link.sent("keys")) or len(keys) == 2)
    assert [(key.name, key.pressed) for key in keys] == [("left", True), ("left", False)]
    tilted, gone = link.sent("motion")
    assert (tilted.gravity.tolist(), gone.gravity.tolist()) == ([0.8, -0.6, 0], [0, 0, 0])
    assert (tilted.tracked, gone.tracked) == (True, False)
    down, up = link.sent("touches")
    assert ([(t.id, t.x, t.y) for t in down.touches], up.touches) == ([(3, 0.5, -0.25)], ())


def test_malformed_messages_are_dropped(link):
    phone = RawPhone(link.url)
    for values in ["[NaN,0,0]", "[1e999,0,0]", "[9,0,0]", "[1,0]", '"left"', "[" * 1000]:
        phone.socket.send(f'{{"type":"state","gravity":{values}}}')
    for rubbish in [
        "",
        "[]",
        '{"type":"nothing"}',
        b"\xff\0",
        '{"type":"state","buttons":["escape"]}',
    ]:
        phone.socket.send(rubbish)
    phone.say("state", gravity=[0.5, 0, 0], orientation=[0, 0, 0, 0])
    assert tilts(link)[0] == 0.5
    assert link.sent("keys") == []


@pytest.mark.parametrize(("messages", "code"), [(["x" * 3000], 1009), (["{}"] * 3000, 1008)])
def test_a_huge_message_or_a_flood_is_cut_off(link, messages, code):
    phone = RawPhone(link.url)
    with pytest.raises(ConnectionClosed) as closing:
        for message in messages:
            phone.socket.send(message)
        phone.next("nothing")
    assert closing.value.rcvd is None or closing.value.rcvd.code == code
    assert RawPhone(link.url).driving


def test_silent_and_senseless_connections_lock_nobody_out(link):
    phone, place = RawPhone(link.url), ("127.0.0.1", urlsplit(link.url).port)
    with ExitStack() as crowd:
        silent = [crowd.enter_context(socket.create_connection(place, 30)) for _ in range(100)]
        silent[-1].sendall(b"GET / HTTP/1.1\r\n\r\n")
        crowd.enter_context(TRUSTING.wrap_socket(silent[-2])).sendall(b"\0nonsense\r\n\r\n")
        assert get(link.url)[0] == 200
        with suppress(ConnectionResetError):
            assert silent[0].recv(1) == b""
    phone.say("state", gravity=[0.5, 0, 0])
    assert tilts(link)[0] == 0.5


def test_a_second_phone_waits_even_while_the_first_reconnects(link, monkeypatch):
    first, second = RawPhone(link.url), RawPhone(link.url, "another phone")
    assert (first.driving, second.driving) == (True, False)
    second.say("state", gravity=[-1, 0, 0])
    first.say("state", gravity=[0.5, 0, 0])
    assert tilts(link)[0] == 0.5
    first.socket.close()
    assert not any(second.next("seat")["driving"] for _ in range(2))
    first = RawPhone(link.url)
    assert first.driving
    assert -1 not in [motion.gravity[0] for motion in link.sent("motion")]
    monkeypatch.setattr("sensepipe_plugins.phone.seats.KEPT_FOR", 0)
    first.socket.close()
    eventually(lambda: second.next("seat")["driving"])


def test_a_slow_phone_gets_the_newest_and_never_a_backlog(link):
    def show(number):
        color, lens = np.full((48, 64, 3), number, np.uint8), Intrinsics(fx=60, fy=60, cx=32, cy=24)
        link.send(
            "frame",
            DepthFrame(depth=np.ones((48, 64), np.uint16), scale=1, intrinsics=lens, color=color),
        )
        link.send("chart", Chart(title=str(number)))
        link.run(0.1)

    def received():
        """Until the link has twice had time to send more."""
        news = []
        while [item["type"] for item in news].count("seat") < 2:
            phone.say("state", shows="color", gravity=[0, 0, -1])
            news.append(phone.next())
        pictures = [
            Image.open(io.BytesIO(n["data"])).getpixel((9, 9))[0] for n in news if "data" in n
        ]
        return [int(n["title"]) for n in news if "title" in n], pictures

    phone = RawPhone(link.url)
    phone.say("state", shows="color", gravity=[0, 0, -1])
    tilts(link)
    for number in range(10, 50):
        show(number)
    assert [len(kind) for kind in received()] == [1, 1]
    phone.say("got", what="chart")
    phone.say("got", what="picture")
    assert received() == ([49], [])
    show(200)
    assert received() == ([], [200])
