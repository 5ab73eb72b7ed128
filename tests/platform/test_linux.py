"""What only Linux can show of the layer: the kernel's own account of memory and permissions."""

import os
import random
import stat
import sys
from pathlib import Path

import pytest

from sensepipe import platform
from sensepipe.channels import _ring

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads Linux's own accounts")


def test_a_ring_touches_only_the_memory_that_it_has_committed():
    memory, chance = _ring.create("test"), random.Random(0)
    writer, reader = _ring.Writer(memory), _ring.Reader(memory, 0)
    writer.keep_backlog(0, True)
    for sequence in range(1, 1500):
        size = chance.choice([9, 16_000, 16_384, 16_385, 65_536, chance.randrange(1 << 20)])
        lease = writer.borrow(size // 3) if sequence % 3 == 0 else None
        writer.write([b"x" * size], 0, 0, lease)
        assert bytes(reader.read(sequence)[2]).endswith(b"x" * size)
        if sequence % 37 == 0:
            reader.cursor = sequence
            writer.trim()
        assert os.fstat(memory.handle.value).st_blocks * 512 <= writer.committed_bytes


def test_a_rings_file_and_address_space_are_in_proportion_to_its_messages():
    memory = _ring.create("measured")
    writer, reader = _ring.Writer(memory), _ring.Reader(memory, 0)
    writer.keep_backlog(0, True)
    for sequence in range(1, 200):
        writer.write([bytes(600_000)], 0, 0)
        assert reader.read(sequence)
    maps = [line for line in Path("/proc/self/maps").read_text().splitlines() if "measured" in line]
    ranges = [[int(end, 16) for end in line.split()[0].split("-")] for line in maps]
    in_use = 65 * 600_000
    assert in_use < os.fstat(memory.handle.value).st_size < 2 * in_use
    assert 2 * in_use < sum(end - start for start, end in ranges) < 2 * 2 * in_use


def test_private_files_are_closed_to_other_users(tmp_path):
    platform.make_private_folder(folder := tmp_path / "keys")
    open(folder / "key", "x", opener=platform.private_opener).close()
    assert [stat.S_IMODE(p.stat().st_mode) for p in (folder, folder / "key")] == [0o700, 0o600]
