"""Settings that are written back into a pipeline's file."""

import errno
import os
import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest

from sensepipe import BadFile
from sensepipe.tools import write_settings

LAYOUTS = {
    "plain": '[nodes.w]\ntype = "a"  # mine\n\n# The next\n[nodes.x]\ntype = "b"\n',
    "dotted": '[nodes.w]\nwarp.gamma = 2  # mine\ntype = "a"\nwarp.crop = 1\n# The next\n[nodes.x]',
    "inline": 'nodes.w = { type = "a" }  # mine\n# The next\nnodes.x.type = "b"\n',
    "inline warp": '[nodes.w]\nwarp = { gamma = 2 }  # mine\n# The next\n[nodes.x]\ntype = "b"\n',
    "scattered": 'nodes.w.type = "a"  # mine\n# The next\nnodes.x.type = "b"\nnodes.w.size = nan\n',
    "apart": "[nodes.w]\n[nodes.y]\n[nodes.w.warp]\ngamma = 2  # mine\n\n# The next\n[nodes.x]\n",
    "last, unended": '# The next\n[nodes.x]\n[nodes.w]\ntype = "a"  # mine',
}
GRID = [[[x / 8, y / 8] for x in range(5)] for y in range(5)]


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_dotted_settings_come_and_go_in_any_layout_and_comments_keep_their_places(tmp_path, text):
    (file := tmp_path / "p.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    before = tomllib.loads(text)["nodes"]["w"].get("warp", {})
    for grid in (GRID, GRID[::-1], GRID[:2]):
        write_settings(file, "w", {"warp.grid": grid, "warp.mirror": "both"}, backup=False)
        now = file.read_text("utf-8-sig")
        assert tomllib.loads(now)["nodes"]["w"]["warp"] == before | {"grid": grid, "mirror": "both"}
        assert "  # mine" in now and now.partition("# The next\n")[2].lstrip("[")[:7] == "nodes.x"
    write_settings(file, "w", {"warp.grid": None, "warp.mirror": None}, backup=False)
    assert tomllib.loads(file.read_text("utf-8-sig"))["nodes"]["w"].get("warp", {}) == before
    data = file.read_bytes()
    assert data.startswith(b"\xef\xbb\xbf") and data.count(b"\n") == data.count(b"\r\n")
    assert list(tmp_path.iterdir()) == [file]


def test_comments_between_the_points_of_a_list_are_kept(tmp_path):
    text = "[nodes.w]\nwarp.corners = [\n  [0, 0],  # by the door\n  [1, 0],\n]\n"
    (file := tmp_path / "p.toml").write_bytes(text.encode())
    write_settings(file, "w", {"warp.corners": [[0.0, 0.5], [1.0, 0.0]]})
    assert file.read_text("utf-8") == text.replace("[0, 0]", "[0, 0.5]")


def test_a_full_disk_leaves_the_file_whole_and_nothing_beside_it(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (file := tmp_path / "p.toml").write_bytes(LAYOUTS["plain"].encode())
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(BadFile, match="No space left"):
        write_settings(file, "w", {"size": [1, 2]})
    assert list(tmp_path.iterdir()) == [file] and file.read_text("utf-8") == LAYOUTS["plain"]


@pytest.mark.wine
def test_writers_at_the_same_time_lose_none_of_each_others_settings(tmp_path):
    (file := tmp_path / "p.toml").write_bytes(b"[nodes.w]\n")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda key: write_settings(file, "w", {key: 1}, backup=False), "abcdefgh"))
    assert tomllib.loads(file.read_text("utf-8"))["nodes"]["w"] == dict.fromkeys("abcdefgh", 1)
