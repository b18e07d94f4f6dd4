"""The `crawlmill` command. Each subcommand has a module, which imports what it needs only when it runs."""

import gc
import os
import signal
import sys
from io import TextIOWrapper
from typing import cast

from crawlmill.frames import with_room


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the pool already has a process for each core
    gc.set_threshold(250_000)  # importing NumPy and Numba would set off hundreds of collections
    gc.callbacks.append(lambda *_: gc.set_threshold(50_000))  # after the first, start-up is over
    _open_streams()
    try:
        from crawlmill.cli.tree import run  # Ctrl-C may come while this loads

        code = with_room(lambda: run(sys.argv[1:] or ["--help"]))
    except KeyboardInterrupt:
        code = 128 + signal.SIGINT
    for stream in sys.stdout, sys.stderr:
        try:
            stream.flush()
        except OSError:  # Python would try again as it exits, and complain
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    gc.freeze()  # unloading NumPy and Numba would set off collections too
    sys.exit(code)


def _open_streams() -> None:
    """A supervisor may have closed them, and a locale may lack the characters of a page."""
    for name in "stdin", "stdout", "stderr":
        if getattr(sys, name) is None:  # the lowest free descriptor is its own, so no shard gets it
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), "r+"))
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")
