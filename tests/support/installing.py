"""Installs the project afresh, and runs it away from the checkout."""

import os
import subprocess
import sys

from support.command import ROOT


class Refused(Exception):
    """A program failed. This is what it said."""


class Installation:
    """A new virtual environment, which is never activated."""

    def __init__(self, folder, python=sys.executable):
        self.programs = folder / "bin"
        self.python = self.programs / "python"
        self._pins = ["--constraint", ROOT / "constraints.txt"] * (python == sys.executable)
        subprocess.run([python, "-m", "venv", "--without-pip", folder], check=True)

    def add(self, *requirements):
        """At the versions of `constraints.txt`, if this is the Python that those are for."""
        command = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--python", self.python]
        subprocess.run([*command, *self._pins, *requirements], check=True)
        return self

    def run(self, program, *arguments, cwd, check=True, prefix=(), **variables):
        """One of its own programs. `prefix` is a command to run that under."""
        command = [*prefix, self.programs / program, *arguments]
        left_out = ("DISPLAY", "PYTHONDONTWRITEBYTECODE")
        environment = {k: v for k, v in os.environ.items() if k not in left_out} | variables
        done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
        if check and done.returncode:
            raise Refused(done.stderr)
        return done
