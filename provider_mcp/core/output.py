"""The standard output of commands."""

import io
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def command_output() -> Iterator[None]:
    """UTF-8 whatever the locale. When its reader leaves, as `head` does, the command ends as other programs do."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", line_buffering=True)
    try:
        yield
    except BrokenPipeError:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        signal.raise_signal(signal.SIGPIPE)
