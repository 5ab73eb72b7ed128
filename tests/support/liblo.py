"""OSC packets, as liblo makes them."""

from support.system import run_on_host


def by_liblo(address, *words):
    script = 'oscsend - "$@" | od -An -v -tx1'
    return bytes.fromhex(run_on_host("bash", "-o", "pipefail", "-c", script, "-", address, *words))
