import platform
import signal
import sys

import psutil
import pytest

from provider_mcp.core.settings import MIB
from provider_mcp.demo import launch
from tests.support.waiting import until

# A server in which 200 MiB are freed between blocks that stay in use, as after a burst of large replies.
AFTER_A_BURST = """
import runpy, signal

def burst(*_):
    global kept
    blocks = [b"x" * 65536 for _ in range(3200)]
    kept = blocks[::100] + blocks[-1:]
    del blocks
    print("freed", flush=True)

signal.signal(signal.SIGUSR1, burst)
runpy.run_module("provider_mcp", run_name="__main__")
"""


@pytest.mark.slow
@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc needs to be asked")
async def test_the_server_gives_back_the_memory_of_a_burst(tmp_path):
    with launch.serving(tmp_path, {}, (sys.executable, "-c", AFTER_A_BURST, "serve")) as server:
        process = psutil.Process(server.process.pid)
        before = process.memory_info().rss
        process.send_signal(signal.SIGUSR1)
        await until(lambda: "freed" in server.log.read_text())
        await until(lambda: process.memory_info().rss < before + 50 * MIB, seconds=40)
