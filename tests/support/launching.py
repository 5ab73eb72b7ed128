"""Starts workers whose program is a module of the tests, and kills those that are left."""

import os
from contextlib import closing, contextmanager
from pathlib import Path
from unittest import mock

from sensepipe import platform

TESTS = str(Path(__file__).parents[1])
INHERITED = platform.OutputStreams()


@contextmanager
def launcher_for(module):
    """Gives a function that starts one."""
    started = []

    def launch(name="test", streams=INHERITED):
        started.append(mock.Mock(wraps=(process := launcher.launch(name, streams))))
        started[-1].connection = process.connection
        return started[-1]

    with (
        mock.patch.dict(os.environ, PYTHONPATH=TESTS),
        closing(platform.open_launcher(module)) as launcher,
    ):
        try:
            yield launch
        finally:
            for process in started:
                if not process.kill.called:
                    process.kill()
