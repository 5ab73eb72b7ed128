"""`pipe doctor`. Each check has a process of its own, as an SDK may crash or hang."""

import subprocess
import sys
import tempfile
from typing import Annotated

from sensepipe import DeviceError, NoDevice, SensepipeError, platform
from sensepipe.tools import Argument, Plugins, RunOptions, load

TIMEOUT = 30
_VERDICT = "verdict: "


def doctor(
    *,
    node_type: Annotated[
        str | None,
        Argument("Be guided through a check of this camera, stylus, headset or tracker.", "--try"),
    ] = None,
    settings: Annotated[
        tuple[str, ...], Argument("With --try: a setting, as key=value. Repeatable.", "--set")
    ] = (),
    output: Annotated[str | None, Argument("With --try: which of its outputs to check.")] = None,
    no_buttons: Annotated[bool, Argument("With --try: it has no button to press.")] = False,
    headless: Annotated[bool, Argument("With --try: open no window.")] = False,
    virtual: Annotated[
        bool, Argument("With --try: run a simulated device fast.", "--virtual-time")
    ] = False,
) -> int:
    """Try each SDK, device and permission, OpenGL and the timer, and say how to mend them."""
    if node_type is not None:
        from sensepipe_plugins.workbench.hardware_check.command import check_hardware

        options = RunOptions(headless=headless, virtual=virtual)
        return check_hardware(node_type, settings, output, not no_buttons, options)
    if settings or output or no_buttons or headless or virtual:
        raise SensepipeError("those flags are for the check of one device. Add --try NODE_TYPE.")
    return _check_everything()


def _check_everything() -> int:
    plugins, faults = Plugins.installed(), 0
    for name, why in plugins.broken.items():
        faults += 1
        print(f"FAULT   The plugin {name}: {why}")
    for conflict in dict.fromkeys(map(str, plugins.flags.conflicts().values())):
        faults += 1
        print(f"FAULT   A flag: {conflict}")
    for label in plugins.checks.names():
        state, _, words = _verdict_on(plugins.checks.target(label)).partition(" ")
        faults += state == "FAULT"
        print(f"{state:7} {label}: {words}", flush=True)
    return int(faults > 0)


def _verdict_on(target: str) -> str:
    command = [sys.executable, "-P", "-m", __name__, target]
    # Not a pipe, which a server that an SDK starts would keep open.
    with tempfile.TemporaryFile() as output:
        try:
            tried = subprocess.run(command, stdout=output, stderr=output, timeout=TIMEOUT)
        except subprocess.TimeoutExpired:
            return f"FAULT it gave no answer in {TIMEOUT} s."
        output.seek(0)
        said = output.read().decode(errors="replace")
    if _VERDICT in said:
        return said.rpartition(_VERDICT)[2].splitlines()[0]
    last_line = said.strip().rpartition("\n")[2]
    return f"FAULT it crashed, with status {tried.returncode}. {last_line}"


def _try(target: str) -> str:
    from sensepipe.testing import Rig

    try:
        if ":" in target:
            return f"ok {load(target)()}"
        with Rig(target):
            return "ok it opens"
    except DeviceError as error:
        return (
            f"{'absent' if isinstance(error, NoDevice) else 'FAULT'} {' '.join(str(error).split())}"
        )


if __name__ == "__main__":
    platform.prepare_output()
    print(_VERDICT + _try(sys.argv[1]), flush=True)
