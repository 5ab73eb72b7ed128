"""Folders, libraries and sockets."""

import os
import socket
from pathlib import Path

import pytest

from sensepipe import platform


def test_the_state_folder_can_be_moved(monkeypatch, tmp_path):
    monkeypatch.delenv(platform.STATE_FOLDER_VARIABLE, raising=False)
    assert platform.state_folder().is_relative_to(Path.home())
    monkeypatch.setenv(platform.STATE_FOLDER_VARIABLE, str(tmp_path))
    assert platform.state_folder() == tmp_path / "sensepipe"


def test_a_private_folder_and_file_serve_their_owner(tmp_path):
    platform.make_private_folder(folder := tmp_path / "new" / "keys")
    with open(folder / "key", "x", opener=platform.private_opener) as file:
        file.write("secret")
    platform.make_private_folder(folder, exist_ok=True)
    with pytest.raises(FileExistsError):
        platform.make_private_folder(folder)
    assert (folder / "key").read_text() == "secret"


def test_any_file_has_a_short_ascii_path(tmp_path):
    (file := tmp_path / ("größe " * 25 + ".oni")).write_text("frames")
    with platform.short_ascii_path(file) as path:
        assert path.isascii() and len(path) < 200
        assert Path(os.fsdecode(path)).read_text() == "frames"


def test_a_library_is_found_by_its_plain_name(tmp_path):
    assert platform.find_library("Sample", ["", "2"], tmp_path) is None
    (file := tmp_path / platform.library_file_name("Sample", "2")).touch()
    assert platform.find_library("Sample", ["", "2"], tmp_path) == file
    assert platform.find_library("Sample", ["", "2"]) is None


def test_a_missing_library_is_an_os_error():
    with pytest.raises(OSError, match="no-such-library"):
        platform.load_library("no-such-library", "1")


def listening_on(port):
    server = socket.socket()
    platform.allow_rebinding(server)
    try:
        server.bind(("127.0.0.1", port))
    except OSError:
        server.close()
        raise
    server.listen()
    return server


def test_a_port_is_refused_while_in_use_and_free_as_soon_as_it_is_closed():
    with listening_on(0) as server, socket.create_connection(server.getsockname()):
        port = server.getsockname()[1]
        server.accept()[0].close()
        with pytest.raises(OSError):
            listening_on(port)
    listening_on(port).close()


def test_waiting_for_a_socket_ends_when_data_arrives():
    one, other = socket.socketpair()
    with one, other:
        assert not platform.wait_for_socket(one, 0.01)
        other.send(b"x")
        assert platform.wait_for_socket(one, 60)
