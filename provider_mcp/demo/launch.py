"""Starts a real server process on a free port, for the demo, tests and benchmarks."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import httpx

from provider_mcp.core.errors import Refusal

COMMAND = (sys.executable, "-P", "-m", "provider_mcp")
_START_SECONDS = 60


class Running(NamedTuple):
    process: subprocess.Popen[bytes]
    origin: str
    log: Path

    @property
    def url(self) -> str:
        return f"{self.origin}/mcp"


def scratch_environment(folder: Path, extra: Mapping[str, str]) -> dict[str, str]:
    """This process's environment without its settings, with projects and state in `folder`."""
    (folder / "projects").mkdir(parents=True, exist_ok=True)
    kept = {
        name: value
        for name, value in os.environ.items()
        if not (name.startswith("NEURAL_LABS_") or name.upper().endswith(("_API_KEY", "_PROXY")))
    }
    own = {"NEURAL_LABS_PROJECTS_ROOT": str(folder / "projects"), "NEURAL_LABS_STATE_DIR": str(folder / "state")}
    return kept | own | dict(extra)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def serving(folder: Path, extra: Mapping[str, str], command: Sequence[str] = (*COMMAND, "serve")) -> Iterator[Running]:
    """A healthy server that works in `folder`, and so reads no other folder's .env."""
    port = free_port()
    environment = scratch_environment(folder, extra) | {"NEURAL_LABS_WORKSPACE_MCP_PORT": str(port)}
    log = folder / "server.log"
    with httpx.Client(trust_env=False) as client, log.open("ab") as output:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=output, stderr=output)
        running = Running(process, f"http://127.0.0.1:{port}", log)
        try:
            _wait_until_healthy(client, running)
            yield running
        finally:
            process.terminate()
            process.wait()


def _wait_until_healthy(client: httpx.Client, running: Running) -> None:
    give_up = time.monotonic() + _START_SECONDS
    while running.process.poll() is None and time.monotonic() < give_up:
        with suppress(httpx.TransportError):
            if client.get(f"{running.origin}/healthz").is_success:
                return
        time.sleep(0.02)
    raise Refusal(f"The server did not start: {running.log.read_text()[-1000:]}")
