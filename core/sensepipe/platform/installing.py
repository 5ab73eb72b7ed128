"""How to add a package to the environment that is running."""

import shutil
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path

from sensepipe.platform.backend import shell_quote


def install_command(*requirements: str) -> str:
    """What to type to install them for this Python, whether or not its environment is activated."""
    packages = " ".join(map(shell_quote, requirements))
    python = shell_quote(sys.executable)
    if not find_spec("pip"):  # as in an environment that uv made
        return f"uv pip install {packages} --python {python}"
    if (pip := shutil.which("pip")) and Path(pip).parent == Path(sysconfig.get_path("scripts")):
        return f"pip install {packages}"
    return f"{python} -m pip install {packages}"
