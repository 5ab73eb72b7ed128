"""The `pipe` command's first lines, which must come before numpy is imported."""

import gc
import os
import signal


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # so that an early Ctrl-C shows no traceback
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # or its pool spins while we start

    gc.disable()  # imports make no garbage to speak of, and tracing them takes a tenth of the time
    from sensepipe import cli

    gc.freeze()
    gc.enable()
    cli.main()
