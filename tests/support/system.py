"""What the tests do differently on each system."""

import ctypes
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

IS_WINDOWS = sys.platform == "win32"
IS_WINE = IS_WINDOWS and hasattr(ctypes.windll.ntdll, "wine_get_version")

if IS_WINE:  # which aborts at this call. Without it, `shutil` copies by reading and writing.
    vars(sys.modules["_winapi"]).pop("CopyFile2", None)


def linux_only(reason):
    return pytest.mark.skipif(IS_WINDOWS, reason=reason)


def windows_only(reason):
    return pytest.mark.skipif(not IS_WINDOWS, reason=reason)


def host_path(path):
    """What the system under Wine calls a path. Elsewhere, the path itself."""
    if not IS_WINE:
        return str(path)
    convert = ctypes.cdll.kernel32.wine_get_unix_file_name
    convert.restype = ctypes.c_char_p
    return convert(str(path.absolute())).decode()


def run_on_host(*command):
    """Returns the output of a program that must succeed. Under Wine, it is one of Linux's."""
    words = [host_path(word) if isinstance(word, Path) else str(word) for word in command]
    if not IS_WINE:
        return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout
    import _winapi

    # Wine starts such a program, but gives no handle to it: so a file tells when it has ended.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        lines = [f"cd {shlex.quote(host_path(folder))}", "export PATH=/usr/bin:/bin"]
        lines += ["unset TEMP TMP TMPDIR", f"{shlex.join(words)} >output 2>errors"]
        lines += ["echo $? >ending", "mv ending status"]
        (folder / "run").write_bytes("\n".join(lines).encode())
        line, startup = f'sh "{host_path(folder / "run")}"', subprocess.STARTUPINFO()
        _winapi.CreateProcess(r"Z:\bin\sh", line, None, None, False, 0, None, None, startup)
        while not (folder / "status").exists():
            time.sleep(0.02)
        assert (folder / "status").read_text() == "0\n", (folder / "errors").read_text("utf-8")
        return (folder / "output").read_text("utf-8")


def compile_library(source, library, *flags):
    """From C or C++. Under Wine, it is cross-compiled."""
    library.parent.mkdir(parents=True, exist_ok=True)
    compiler = "g++" if source.suffix == ".cpp" else "gcc"
    if IS_WINDOWS:
        compiler, flags = f"x86_64-w64-mingw32-{compiler}", [*flags, "-static"]
    run_on_host(compiler, "-shared", "-fPIC", source, "-o", library, *flags)
    return library
