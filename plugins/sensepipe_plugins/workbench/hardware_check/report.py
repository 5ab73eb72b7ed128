"""The small file that a check leaves, to attach to a bug. It says nothing of who made it."""

import getpass
import platform
import re
from contextlib import suppress
from datetime import date
from importlib.metadata import packages_distributions, version
from itertools import count
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from sensepipe import BadFile
from sensepipe_plugins.workbench.hardware_check.findings import Finding
from sensepipe_plugins.workbench.hardware_check.trace import Rows

TRACE_ROWS = 300
COLUMNS = "arrival time x y z qx qy qz qw tracked"
_SDK_PACKAGES = ("numpy", "openni", "pyrealsense2", "openvr", "xr")
_FOLDERS = re.compile(r"""(?<![\w.:/])(?:[A-Za-z]:|~)?(?:[\\/]+[^\\/\n"':,]+)+[\\/]+""")


class Results(msgspec.Struct):
    """What one run of a guide found."""

    is_complete: bool = False
    findings: list[Finding] = []
    trace: list[str] = []


def rounded(finding: Finding) -> Finding:
    """With figures that are short, and plain floats."""
    figures = {name: float(f"{figure:.5g}") for name, figure in finding.figures.items()}
    return msgspec.structs.replace(finding, figures=figures)


def thinned(rows: Rows) -> list[str]:
    """A line of `COLUMNS` for each of a few rows, evenly spread."""
    some = rows[:: len(rows) // TRACE_ROWS + 1]
    poses = np.column_stack([some["position"], some["orientation"], some["tracked"]])
    return [
        f"{arrival:.3f} {time:.4f} " + " ".join(f"{number:.4g}" for number in pose)
        for arrival, time, pose in zip(some["arrival"], some["time"], poses, strict=True)
    ]


def environment(driver: type) -> dict[str, Any]:
    """The system, and the versions of sensepipe, of the driver's package and of the SDKs'."""
    owners = packages_distributions()
    packages = (driver.__module__.partition(".")[0], *_SDK_PACKAGES)
    names = ["sensepipe", *(name for package in packages for name in owners.get(package, ()))]
    return {
        "system": platform.platform(),
        "versions": {"python": platform.python_version()} | {name: version(name) for name in names},
    }


def anonymous(text: str) -> str:
    """Without folders, or the names of the user and the computer."""
    text = _FOLDERS.sub(".../", text.replace(str(Path.home()), "~"))
    names = [Path.home().name, platform.node()]
    with suppress(OSError, KeyError):  # an account may have no name
        names.append(getpass.getuser())
    for name in names:
        if len(name) > 1:
            text = re.sub(rf"(?i)(?<![^\W_]){re.escape(name)}(?![^\W_])", "NAME", text)
    return text


def public_setting(override: str) -> str:
    key, _, value = override.partition("=")
    if re.search("(?i)password|secret|token|api_?key", key):
        return f"{key}=..."
    return f"{key}=" + anonymous(re.sub(r".*[\\/]", ".../", value))


def reserve(node_type: str) -> Path:
    """A new, empty file here. It is made first, so that nobody's effort is lost for want of it."""
    name = re.sub(r"[^A-Za-z0-9]+", "-", node_type.rpartition(":")[2])[:60]
    for number in count(1):
        path = Path(f"check-{name}-{date.today()}-{number}.json")
        try:
            path.touch(exist_ok=False)
        except FileExistsError:
            continue
        except OSError as error:
            reason = f"cannot be written: {error.strerror}. Run this in a folder of your own."
            raise BadFile(path, reason) from None
        break
    return path


def write(path: Path, report: dict[str, Any]) -> None:
    try:
        path.write_bytes(msgspec.json.format(msgspec.json.encode(report), indent=1) + b"\n")
    except OSError as error:
        raise BadFile(path, f"cannot be written: {error.strerror}.") from None
