"""The C header, through a small library that includes it."""

import ctypes
import sys
import sysconfig
from pathlib import Path

import pytest

from sensepipe import platform
from support.command import ROOT
from support.system import IS_WINDOWS, compile_library


@pytest.fixture(scope="module")
def native(tmp_path_factory):
    """Calls a function of header_checks.c, which must build as standard C with no warning."""
    file = tmp_path_factory.mktemp("header") / platform.library_file_name("checks")
    flags = ["-I", ROOT / "ext/platform", "-isystem", Path(sysconfig.get_path("include"))]
    flags += ["-std=c11", "-pedantic", "-Wall", "-Wextra", "-Wvla", "-Werror", "-O2"]
    if IS_WINDOWS:
        python = Path(sys.base_prefix, "libs", "python{}{}.lib".format(*sys.version_info))
        flags += ["-DMS_WIN64=", python, "-lavrt", "-lwinmm"]
    compile_library(Path(__file__).with_name("header_checks.c"), file, *flags)
    library = ctypes.PyDLL(str(file))

    def call(name, *arguments):
        function = getattr(library, name)
        function.restype = ctypes.c_int64
        return function(*map(ctypes.c_int64, arguments))

    return call


def test_threads_lose_no_update(native):
    assert native("count_on_four_threads", 200_000) == 4 * 200_000 * (2**32 + 1)


@pytest.mark.parametrize("value", [5, -(2**40), 2**62])
def test_words_and_pointers_keep_all_their_bits(native, value):
    assert native("through_words", value) == value + 1


def test_leading_zeros(native):
    assert [native("leading_zeros", 1 << bit | 1) for bit in range(64)] == [*range(63, -1, -1)]


def test_no_sleep_ends_early(native):
    assert native("sleeps_that_end_early") == 0


def test_real_time_priority_is_reported_truly_and_only_for_the_thread_that_asked(native):
    assert native("realtime_outcome") == platform.is_realtime_allowed()


@pytest.mark.parametrize("offset", [0, 5 << 30])
def test_memory_is_committed_and_discarded_in_parts(native, offset):
    assert native("commit_and_discard_at", offset) == 0
