"""Builds a commit, and works an installation of it from an empty folder."""

import json
import os
import re
import subprocess
import sys
from urllib.parse import quote

from support.command import ROOT
from support.installing import Refused

# Pipelines run with their own defaults, so whatever they listen on or send to is kept in here.
_NO_NETWORK = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && "$@"', "-"]


def git_url(revision):
    commit = subprocess.check_output(["git", "rev-parse", revision], cwd=ROOT, text=True).strip()
    return f"git+file://localhost{quote(str(ROOT))}@{commit}"  # pip 23 insists on a host


def wheel_of(revision, python, folder):
    pip = [sys.executable, "-m", "pip", "--python", python, "wheel", "--quiet", "--no-deps"]
    subprocess.run([*pip, "-w", folder, f"sensepipe @ {git_url(revision)}"], check=True)
    return next(folder.glob("*.whl"))


class User:
    def __init__(self, installation, folder):
        self.installation, self.folder = installation, folder
        self.variables = {}

    def call(self, program, *arguments, check=True):
        options = {"cwd": self.folder, "check": False, "prefix": _NO_NETWORK}
        done = self.installation.run(program, *arguments, **options, **self.variables)
        assert "Traceback" not in done.stderr, done.stderr
        if check and done.returncode:
            raise Refused(done.stderr)
        return done

    def shell(self, script):
        """With the installation's programs first on the PATH."""
        path = f"{self.installation.programs}{os.pathsep}{os.environ['PATH']}"
        return self.call("/usr/bin/env", f"PATH={path}", "bash", "-ec", script)

    def run(self, file, *flags):
        """`pipe run`. Returns the nodes of its report."""
        self.call("pipe", "run", file, "--headless", "--report=report.json", *flags)
        return self.nodes()

    def nodes(self, report="report.json"):
        return json.loads((self.folder / report).read_text())["nodes"]

    def follow_advice(self, said):
        """Types the one install command in what a run said, in a shell with nothing activated."""
        (command,) = set(re.findall(r"(?:/\S+ -m|uv) pip install [^)\n]*", said))
        subprocess.run(command, shell=True, check=True, cwd=self.folder, capture_output=True)
