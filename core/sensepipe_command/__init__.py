"""The `pipe` command's first lines, which must come before numpy is imported."""

import os
import signal


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # so that an early Ctrl-C shows no traceback
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # or its pool spins while we start

    from sensepipe import cli

    cli.main()
