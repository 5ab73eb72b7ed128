"""No code outside the platform layer depends on one system. import-linter holds the imports."""

import re

import pytest

from support.command import ROOT

PYTHON = re.compile(
    r"""
    \b(sys\.platform|os\.name|platform\.system)\b
    | \bos\.(fork|kill|killpg|set[ps]g?id|get[eu]+id|uname|nice|sched_\w+|eventfd\w*|memfd_create
        |pidfd_open|p(read|write)|f?chmod|chown|umask|mkfifo|posix_\w+|O_[A-Z]+)\b
    | \b(AF_UNIX|SO_REUSE\w+|send_fds|recv_fds|pass_fds|preexec_fn|add_signal_handler)\b
    | ["']/(proc|sys|dev|usr|tmp|var)/ | \w\.(so|dll)\b | \b0o[0-7]{3}\b | \bXDG_ | "DISPLAY"
    """,
    re.VERBOSE,
)
NATIVE = re.compile(
    r"""
    \bposix\.\w | <(pthread|unistd|poll|dlfcn|windows|sys/\w+)\.h> | __(atomic|sync|builtin)_\w
    | <long> | ^\s*(cdef\ )?long\ (?!long)
    """,
    re.VERBOSE,
)
LAYER = ("core/sensepipe/platform/", "ext/platform/platform_")


def findings(pattern, folders, suffixes):
    files = [f for folder in folders for f in (ROOT / folder).rglob("*") if f.suffix in suffixes]
    assert files
    return {
        (name, found[0])
        for file in files
        if not (name := file.relative_to(ROOT).as_posix()).startswith(LAYER)
        for line in file.read_text("utf-8").splitlines()
        if (found := pattern.search(line.partition("  # ")[0]))
    }


def test_no_python_outside_the_layer_depends_on_one_system():
    assert findings(PYTHON, ["core", "plugins", "pipelines"], {".py"}) == set()


def test_no_native_code_outside_the_layer_depends_on_one_system_or_compiler():
    assert findings(NATIVE, ["ext", "plugins"], {".pyx", ".pxd", ".pxi", ".h", ".c"}) == set()


@pytest.mark.parametrize(
    "pattern, line",
    [
        (PYTHON, 'ctypes.CDLL("libusb.so.1")'),
        (PYTHON, 'Path("/proc/self/comm")'),
        (PYTHON, "os.sched_setaffinity(0, cores)"),
        (NATIVE, "from posix.time cimport clock_gettime"),
        (NATIVE, "    long posted"),
    ],
)
def test_the_search_finds_what_it_is_for(pattern, line):
    assert pattern.search(line)
