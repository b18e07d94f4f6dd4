"""The `crawlmill` command. Each subcommand has a module, which imports what it needs only when it runs."""

import atexit
import gc
import os
import signal
import sys
from contextlib import suppress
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
    atexit._run_exitfuncs()
    for stream in sys.stdout, sys.stderr:
        with suppress(OSError):
            stream.flush()
    os._exit(code)  # unloading NumPy and Numba would take a tenth of a small run


def _open_streams() -> None:
    """A supervisor may have closed them, and a locale may lack the characters of a page."""
    for name in "stdin", "stdout", "stderr":
        if getattr(sys, name) is None:  # the lowest free descriptor is its own, so no shard gets it
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), "r+"))
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")
