"""Guards the standard streams.

The SDK's own reader takes a line of any length, is silent on one that it cannot read, and fails when the client leaves.
"""

import io
import json
import os
import signal
import sys
from typing import Any, BinaryIO

from mcp.types import INVALID_REQUEST, PARSE_ERROR

from provider_mcp.core.models import MAX_REQUEST_BYTES


def guard_standard_streams() -> None:
    """The SDK serves the buffers that it finds in `sys`. It then shares our writer, whose lock keeps lines whole."""
    source, answers = io.BufferedReader(_Channel(os.dup(0))), io.BufferedWriter(_Channel(os.dup(1), "w"))
    os.dup2(2, 1)  # What a C library prints must miss the client.
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Else Ctrl-C would wait for the next line of input.
    sys.stdin = io.TextIOWrapper(io.BufferedReader(_Answerable(source, answers)), "utf-8")
    sys.stdout = io.TextIOWrapper(answers, "utf-8")


class _Channel(io.FileIO):
    """To a client that may go at any moment. Its input then ends, which ends the server, and answers are dropped."""

    def readinto(self, buffer: Any) -> int | None:
        try:
            return super().readinto(buffer)
        except ConnectionError:  # Node's pipes are sockets.
            return 0

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except ConnectionError:
            return len(data)


class _Answerable(io.RawIOBase):
    """The lines of `source` that the SDK can deal with. The others are refused here."""

    def __init__(self, source: BinaryIO, answers: BinaryIO) -> None:
        self._source, self._answers = source, answers
        self._unread = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (count := self._unread.readinto(buffer)) and (line := _read_line(self._source)):
            if fault := _unanswered_fault(line):
                refusal = {"jsonrpc": "2.0", "id": None, "error": {"code": fault[0], "message": fault[1]}}
                self._answers.write(f"{json.dumps(refusal)}\n".encode())
                self._answers.flush()
            else:
                self._unread = io.BytesIO(line)
        return count


def _read_line(source: BinaryIO) -> bytes:
    """The next line; of one over the limit, only enough to tell."""
    line = rest = source.readline(MAX_REQUEST_BYTES + 1)
    while rest and not rest.endswith(b"\n"):
        rest = source.readline(MAX_REQUEST_BYTES)
    return line


def _unanswered_fault(line: bytes) -> tuple[int, str] | None:
    """The SDK answers whatever has an id and a method. Notifications, responses and blank lines get no answer."""
    if len(line) > MAX_REQUEST_BYTES:
        return INVALID_REQUEST, f"Request too large: over the limit of {MAX_REQUEST_BYTES} bytes"
    try:
        match json.loads(line.decode(errors="replace")):
            case {"id": _, "method": _} | {"method": str()} | {"result": _} | {"error": _}:
                return None
    except ValueError, RecursionError:
        return None if line.isspace() else (PARSE_ERROR, "Parse error")
    return INVALID_REQUEST, "Invalid request"
