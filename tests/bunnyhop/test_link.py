"""`phone.link`, against clients that are no browser."""

import io
import os
import socket
import ssl
import urllib.error
import urllib.request
from contextlib import ExitStack, suppress
from functools import partial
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
from support.phones import TRUSTING, RawPhone, free_port, open_socket, post, url_of
from support.privacy import is_private


@pytest.fixture
def link(own_folders, capfd):
    with Rig("phone.link", host="127.0.0.1", port=0) as rig:
        rig.url = url_of(rig)
        yield rig
    assert capfd.readouterr().err == ""


@pytest.fixture(params=[False, True], ids=["websocket", "polling"])
def connect(request):
    return partial(RawPhone, polling=request.param)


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
        status, page = get(root + path)
        assert (status, b"Scan the code" in page, token.encode() in page) == (403, True, False)
    assert get(link.url, Origin="https://elsewhere.example")[0] == 403
    assert get(link.url + "..%2flink.py")[0] == 404
    for url, origin in [(f"{root}/wrong/", None), (link.url, "https://elsewhere.example")]:
        with pytest.raises(InvalidStatus, match="403"), open_socket(url, origin=origin):
            pass


def test_each_plain_request_needs_the_token_and_the_pages_origin(link):
    phone, wrong = RawPhone(link.url, polling=True), link.url[:-1] + "0/"
    state = '{"type":"state","gravity":[-1,0,0]}'
    for path in ["open", *(f"{verb}/{phone.socket.key}" for verb in ("send", "receive", "close"))]:
        assert post(wrong + path, state)[0] == 403
        assert post(link.url + path, state, Origin="https://elsewhere.example")[0] == 403
    assert post(link.url + "send/another", state)[0] == 410
    phone.say("state", gravity=[0.5, 0, 0])
    assert tilts(link)[0] == 0.5


def test_at_most_64_phones_may_poll(link):
    assert [post(link.url + "open")[0] for _ in range(65)] == [200] * 64 + [503]


def test_a_plain_request_may_hold_2_kib(link):
    phone, state = RawPhone(link.url, polling=True), '{"type":"state","gravity":[0.5,0,0]}'
    phone.socket.send(state.ljust(2048))
    assert tilts(link)[0] == 0.5
    with pytest.raises(ConnectionClosed, match="1009"):
        phone.socket.send(state.ljust(2049))


@pytest.mark.wine
def test_what_it_keeps_is_private_and_lasts_until_it_has_gone_unused(own_folders):
    def token():
        with Rig("phone.link", host="127.0.0.1", port=0) as rig:
            (certificate,) = kept.glob("*.pem")
            assert get(url_of(rig), ssl.create_default_context(cafile=certificate))[0] == 200
            return urlsplit(url_of(rig)).path

    kept = state_folder() / "phone"
    assert (first := token()) == token()
    assert set(map(is_private, kept.iterdir())) == {True}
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


def test_what_a_phone_says_comes_out_typed_and_is_released_when_it_falls_silent(link, connect):
    phone = connect(link.url)
    phone.say("state", gravity=[0.8, -0.6, 0], touches=[[3, 0.5, -0.25]], buttons=["left"])
    keys = []
    eventually(lambda: keys.extend(link.sent("keys")) or len(keys) == 2)
    assert [(key.name, key.pressed) for key in keys] == [("left", True), ("left", False)]
    tilted, gone = link.sent("motion")
    assert (tilted.gravity.tolist(), gone.gravity.tolist()) == ([0.8, -0.6, 0], [0, 0, 0])
    assert (tilted.tracked, gone.tracked) == (True, False)
    down, up = link.sent("touches")
    assert ([(t.id, t.x, t.y) for t in down.touches], up.touches) == ([(3, 0.5, -0.25)], ())


def test_malformed_messages_are_dropped(link, connect):
    phone = connect(link.url)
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
def test_a_huge_message_or_a_flood_is_cut_off(link, connect, messages, code):
    phone = connect(link.url)
    if connect.keywords["polling"]:
        messages = ["\n".join(messages[:600])] * 5
    with pytest.raises(ConnectionClosed) as closing:
        for message in messages:
            phone.socket.send(message)
        phone.next("nothing")
    assert closing.value.rcvd is None or closing.value.rcvd.code == code
    assert connect(link.url).driving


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


def test_a_second_phone_waits_even_while_the_first_reconnects(link, connect, monkeypatch):
    first, second = connect(link.url), connect(link.url, "another phone")
    assert (first.driving, second.driving) == (True, False)
    second.say("state", gravity=[-1, 0, 0])
    first.say("state", gravity=[0.5, 0, 0])
    assert tilts(link)[0] == 0.5
    first.socket.close()
    assert not any(second.next("seat")["driving"] for _ in range(2))
    first = connect(link.url)
    assert first.driving
    assert -1 not in [motion.gravity[0] for motion in link.sent("motion")]
    monkeypatch.setattr("sensepipe_plugins.phone.control_queue.KEPT_FOR", 0)
    first.socket.close()
    eventually(lambda: second.next("seat")["driving"])


def test_a_phone_that_comes_back_has_its_place_in_line(link, connect, monkeypatch):
    first, second, third = (connect(link.url, f"the phone {name}") for name in "abc")
    second.socket.close()
    second = connect(link.url, "the phone b")
    monkeypatch.setattr("sensepipe_plugins.phone.control_queue.KEPT_FOR", 0)
    first.socket.close()
    eventually(lambda: second.next("seat")["driving"])
    eventually(lambda: third.next("seat")["ahead"] == 1)


def test_the_line_holds_64(link, monkeypatch):
    monkeypatch.setattr("sensepipe_plugins.phone.control_queue.KEPT_FOR", 600)
    for number in range(64):
        RawPhone(link.url, f"the phone {number}").socket.close()
    with pytest.raises(ConnectionClosed):
        RawPhone(link.url, "one too many")
    assert RawPhone(link.url, "the phone 0").driving


@pytest.mark.wine
def test_the_line_outlasts_a_restart(own_folders, connect):
    settings = {"host": "127.0.0.1", "port": free_port()}
    for order in ("abc", "cba", "bac"):
        with Rig("phone.link", **settings) as link:
            phones = {name: connect(url_of(link), f"the phone {name}") for name in order}
            assert [phones[name].driving for name in "abc"] == [True, False, False]
            if order != "abc":
                assert [phones[name].next("seat")["ahead"] for name in "abc"] == [0, 1, 2]
    assert set(map(is_private, state_folder().glob("phone/*"))) == {True}


def test_after_a_restart_the_controls_do_not_wait_for_ever(own_folders, monkeypatch):
    settings = {"host": "127.0.0.1", "port": free_port()}
    with Rig("phone.link", **settings) as link:
        RawPhone(url_of(link))
    monkeypatch.setattr("sensepipe_plugins.phone.control_queue.KEPT_FOR", 0.5)
    with Rig("phone.link", **settings) as link:
        other = RawPhone(url_of(link), "another phone")
        eventually(lambda: other.next("seat")["driving"])


def keys_after_a_press_of_right(link, phone):
    phone.say("state", buttons=["left"])
    phone.say("state")
    phone.say("state", buttons=["right"])
    keys = []
    eventually(lambda: keys.extend(link.sent("keys")) or "right" in [key.name for key in keys])
    return [key.name for key in keys if key.pressed]


def test_a_button_held_through_a_stall_is_pressed_once(link, connect):
    phone = connect(link.url)
    phone.say("state", buttons=["left"])
    eventually(lambda: any(not key.pressed for key in link.sent("keys")))
    assert keys_after_a_press_of_right(link, phone) == ["right"]


def test_a_button_held_while_waiting_is_no_press_on_taking_over(link, connect, monkeypatch):
    first, second = connect(link.url), connect(link.url, "another phone")
    second.say("state", buttons=["left"])
    for _ in range(2):
        second.next("seat")
    monkeypatch.setattr("sensepipe_plugins.phone.control_queue.KEPT_FOR", 0)
    first.socket.close()
    eventually(lambda: second.next("seat")["driving"])
    assert keys_after_a_press_of_right(link, second) == ["right"]


def test_a_change_of_phone_is_marked_in_the_motion(link, connect):
    connect(link.url, tab="one").say("state", gravity=[0, 0, -1])
    motions = eventually(lambda: link.sent("motion"))
    connect(link.url, tab="two").say("state", gravity=[1, 0, 0])
    eventually(lambda: motions.extend(link.sent("motion")) or any(m.gravity[0] for m in motions))
    assert [motion.tracked for motion in motions[:3]] == [True, False, True]


def test_a_slow_phone_gets_the_newest_and_never_a_backlog(link, connect):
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

    phone = connect(link.url)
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
