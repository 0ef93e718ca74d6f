"""Runs tool calls under strace, which makes the kernel fail, or kill the caller at, one chosen system call.

strace counts calls for each thread, so a call runs in one thread of one process, its media jobs included.
Each call gets a fork of a process that has already loaded everything.
"""

import asyncio
import ctypes
import errno
import io
import json
import mmap
import os
import socket
import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest import mock

import respx
from PIL import Image

from provider_mcp.core.settings import Settings
from provider_mcp.demo.simulator import footage, pexels
from provider_mcp.demo.simulator.messages import KEYS
from provider_mcp.media import photo
from provider_mcp.tools.services import Services
from provider_mcp.tools.toolbox import Toolbox
from provider_mcp.workers import process
from provider_mcp.workers.mailbox import memory_file, post
from provider_mcp.workers.pool import Workers
from tests.support.parts import ROOT
from tests.support.web import Web

PHOTO_ID, VIDEO_ID = 10, 20
_PR_SET_PTRACER = 0x59616D61


class Caller:
    """Calls tools on `folder`/projects, with its state in `folder`/state."""

    def __init__(self, folder):
        command = [sys.executable, "-m", __name__, folder]
        self._process = subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def call(self, tool, arguments, named=False, strace=()):
        """The reply's text, or None if the process was killed. `strace` is its command, less the process id."""
        print(json.dumps([tool, arguments, named, strace]), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())

    def close(self):
        self._process.communicate(timeout=60)


def without_tmpfile():
    """As on a bind mount from a Mac or Windows host."""

    def opener(path, flags, *mode, real=os.open, **where):
        if flags & os.O_TMPFILE == os.O_TMPFILE:
            raise OSError(errno.EOPNOTSUPP, os.strerror(errno.EOPNOTSUPP))
        return real(path, flags, *mode, **where)

    return mock.patch("os.open", opener)


def picture(colour="teal", size=(500, 60)):
    output = io.BytesIO()
    Image.new("RGB", size, colour).save(output, "JPEG")
    return output.getvalue()


class _Inline(ThreadPoolExecutor):
    def submit(self, work, /, *arguments):
        future = Future()
        try:
            future.set_result(work(*arguments))
        except Exception as error:
            future.set_exception(error)
        return future


async def _ask_here(_, job, seconds):
    with memory_file() as mailbox:
        return process.answer(mailbox, list(map(os.dup, post(mailbox, (*job, seconds)))), lambda _: None)


@contextmanager
def _one_thread_on_small_media():
    with (
        respx.mock(assert_all_called=False) as router,
        mock.patch.multiple(Workers, ask=_ask_here, warm=lambda *_: None),
        mock.patch.object(photo, "ThreadPoolExecutor", _Inline),
    ):
        web = Web(router)
        web.reply(f"/v1/photos/{PHOTO_ID}", pexels.photo(PHOTO_ID) | {"width": 500, "height": 60})
        web.reply("images.pexels.com", content=picture())
        web.reply("videos.pexels.com", content=footage.mp4(footage.panning(0, 64, 36, 5)))
        yield web


async def _call(settings, tool, arguments, named, reply, ready=lambda: None):
    asyncio.get_running_loop().set_default_executor(_Inline())
    toolbox = Toolbox(Services(settings))
    with without_tmpfile() if named else ExitStack():
        ready()
        reply.write((await toolbox.call(tool, arguments)).text.encode())
    await toolbox.services.close()


def _call_traced(settings, tool, arguments, named, reply, strace):
    """Says whether the call was killed."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        if not (child := os.fork()):
            try:
                ctypes.CDLL(None).prctl(_PR_SET_PTRACER, os.getppid(), 0, 0, 0)
                asyncio.run(_call(settings, tool, arguments, named, reply, lambda: (theirs.send(b"."), theirs.recv(1))))
            finally:
                os._exit(0)
        ours.recv(1)
        with subprocess.Popen([*strace, "-p", str(child)], stderr=subprocess.PIPE) as tracer:
            said = tracer.stderr.readline()
            assert b"attached" in said, said
            ours.send(b".")
            return os.WIFSIGNALED(os.waitpid(child, 0)[1])


def _serve(folder):
    folders = {"NEURAL_LABS_PROJECTS_ROOT": folder / "projects", "NEURAL_LABS_STATE_DIR": folder / "state"}
    settings = Settings.of(KEYS | folders, KEYS)
    with _one_thread_on_small_media() as web:
        for line in sys.stdin:
            *call, strace = json.loads(line)
            with mmap.mmap(-1, 2**16) as reply:  # Shared memory, since a lasting fault would fail a pipe too.
                if strace:
                    killed = _call_traced(settings, *call, reply, strace)
                else:
                    killed = asyncio.run(_call(settings, *call, reply))
                print(json.dumps(None if killed else reply[:].rstrip(b"\0").decode()), flush=True)
            web.requests.clear()


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
