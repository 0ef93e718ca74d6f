"""A worker process: runs one job at a time for `pool.Workers`, and ends with its server."""

import importlib
import math
import os
import resource
import signal
import socket
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import ExitStack, suppress
from queue import SimpleQueue
from typing import Any, BinaryIO

from provider_mcp.core.errors import Refusal
from provider_mcp.core.machine import limit_memory, set_limit
from provider_mcp.workers.mailbox import MAX_FILES, collect, post

MEMORY_BYTES = 2 * 1024**3


def answer(mailbox: BinaryIO, fds: list[int], allow_seconds: Callable[[int], None]) -> Any:
    """The result of the job in `mailbox`, or the exception to raise in the server. Closes `fds`."""
    try:
        with ExitStack() as opened:
            files = [opened.enter_context(open(fd, "r+b")) for fd in fds]
            module, function, args, kwargs, seconds = collect(mailbox, files)
            allow_seconds(seconds)
            return getattr(importlib.import_module(module), function)(*args, **kwargs)
    except (Refusal, OSError) as error:
        return error
    except MemoryError:
        return Refusal(f"This file needs more than the limit of {MEMORY_BYTES >> 30} GiB of memory. Use another.")
    except Exception:
        return RuntimeError(traceback.format_exc())


def _allow_seconds(seconds: int) -> None:
    """Of CPU time, so that a busy machine refuses nothing that an idle one would finish."""
    set_limit(resource.RLIMIT_CPU, math.ceil(time.process_time()) + seconds)


def _receive(server: socket.socket, jobs: SimpleQueue[list[int]]) -> None:
    """Queues each job's descriptors. When the server is gone it ends the process, even in the middle of a job."""
    with suppress(OSError):
        while fds := socket.recv_fds(server, 1, MAX_FILES + 1)[1]:
            jobs.put(fds)
    os._exit(0)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(5)  # The server's replies come before any encoding.
    limit_memory(MEMORY_BYTES)
    set_limit(resource.RLIMIT_CORE, 0)
    server = socket.socket(fileno=0)
    jobs: SimpleQueue[list[int]] = SimpleQueue()
    threading.Thread(target=_receive, args=(server, jobs), daemon=True).start()
    for module in sys.argv[1:]:
        importlib.import_module(module)
    while fds := jobs.get():
        with open(fds[0], "r+b", buffering=0) as mailbox:
            post(mailbox, answer(mailbox, fds[1:], _allow_seconds))
        server.send(b".")


if __name__ == "__main__":
    main()
