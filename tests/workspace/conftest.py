import ctypes
import os
import subprocess

import pytest
from playwright.sync_api import sync_playwright

from tests.support.parts import need
from tests.support.simulator import Simulator
from tests.workspace.deployment import Deployment

CLONE_NEWNET = 0x40000000


@pytest.fixture(scope="module", autouse=True)
def own_network():
    """Move the test's thread, and so all that it starts, to a network with nothing but loopback.

    The default ports are then free, and nothing that OpenClaw tries can leave the machine.
    The value is a command prefix that runs a program back in the machine's network.
    """
    ip = need("ip")
    libc = ctypes.CDLL(None, use_errno=True)
    with open("/proc/thread-self/ns/net") as outside:
        if libc.unshare(CLONE_NEWNET) != 0:
            unable = pytest.fail if os.environ.get("CI") else pytest.skip
            unable(f"a network namespace needs root: {os.strerror(ctypes.get_errno())}")
        try:
            subprocess.run([ip, "link", "set", "lo", "up"], check=True)
            yield ["nsenter", f"--net=/proc/{os.getpid()}/fd/{outside.fileno()}"]
        finally:
            assert libc.setns(outside.fileno(), CLONE_NEWNET) == 0


@pytest.fixture(scope="module")
def simulator(own_network):
    with Simulator() as simulator:
        yield simulator


@pytest.fixture(scope="module")
def browser(own_network):
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=need("chromium")) as browser:
        yield browser


@pytest.fixture
def deployment(tmp_path):
    with Deployment(tmp_path) as deployment:
        yield deployment
