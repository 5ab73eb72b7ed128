"""The `pipe` command."""

import os
import sys

from sensepipe import system
from sensepipe.runtime.nursery import Nursery


def main() -> None:
    # Until a run has something to stop, there is nothing to tidy.
    system.on_stop_signal(lambda signal: os._exit(128 + signal))
    if sys.argv[1:2] == ["run"]:
        Nursery.prepare()

    from cyclopts import CycloptsError

    from sensepipe.cli.app import build_app
    from sensepipe.errors import SensepipeError

    try:
        build_app()()
    except CycloptsError:  # which it has shown already
        sys.exit(2)
    except BrokenPipeError:  # as in `pipe nodes | head`
        os._exit(1)
    except SensepipeError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
