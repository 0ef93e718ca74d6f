"""A worker process: runs one job at a time for `workers.Workers`, and ends with its server."""

import importlib
import os
import pickle
import resource
import select
import signal
import socket
import sys
import threading
import traceback
from contextlib import ExitStack
from typing import Any, BinaryIO

from provider_mcp.core.errors import Refusal

MEMORY_BYTES = 2 * 1024**3
MAX_FILES = 100


def post(mailbox: BinaryIO, message: Any) -> None:
    mailbox.seek(0)
    pickle.dump(message, mailbox)
    mailbox.flush()


def collect(mailbox: BinaryIO) -> Any:
    mailbox.seek(0)
    return pickle.load(mailbox)


def _run(job: str, options: dict[str, Any], fds: list[int]) -> Any:
    """The job's result, or the exception to raise in the server."""
    try:
        with ExitStack() as opened:
            files = [opened.enter_context(open(fd, "r+b")) for fd in fds]
            module, _, function = job.rpartition(".")
            return getattr(importlib.import_module(f"provider_mcp.{module}"), function)(*files, **options)
    except (Refusal, OSError) as error:
        return error
    except MemoryError:
        return Refusal(f"This file needs more than the limit of {MEMORY_BYTES >> 30} GiB of memory. Use another.")
    except Exception:
        return RuntimeError(traceback.format_exc())


def _end_with_server(server: socket.socket) -> None:
    watch = select.poll()
    watch.register(server, select.POLLHUP)
    watch.poll()
    os._exit(0)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(5)  # The server's replies come before any encoding.
    _, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if hard == resource.RLIM_INFINITY or hard > MEMORY_BYTES:
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, hard))
    server = socket.socket(fileno=0)
    threading.Thread(target=_end_with_server, args=(server,), daemon=True).start()
    for module in sys.argv[1:]:
        importlib.import_module(f"provider_mcp.{module}")
    while fds := socket.recv_fds(server, 1, MAX_FILES)[1]:
        with open(fds[0], "r+b", buffering=0) as mailbox:
            job, options = collect(mailbox)
            post(mailbox, _run(job, options, fds[1:]))
        server.send(b".")


if __name__ == "__main__":
    main()
