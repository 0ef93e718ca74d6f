"""Starts the simulator as a process and tells it what to do."""

import json
import subprocess
import sys
from typing import Any, Self

import httpx


class Simulator:
    env: dict[str, str]  # Points a server at this simulator, with keys that it accepts.

    def __enter__(self) -> Self:
        command = [sys.executable, "-P", "-m", "provider_mcp.demo.simulator", "--until-eof"]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._process.stdout
        self.env = json.loads(self._process.stdout.readline())
        self._control = httpx.Client(base_url=self.env["HTTPS_PROXY"], trust_env=False, timeout=30)
        return self

    def __exit__(self, *_: object) -> None:
        self._control.close()
        self._process.communicate(timeout=30)

    def fail(self, match: str, kind: str, **options: Any) -> None:
        """Applies a `faults.Fault` to requests whose URL or body holds `match`."""
        self._control.post("/fault", json={"match": match, "kind": kind, **options}).raise_for_status()

    def reset(self, latency: float = 0) -> None:
        """Forgets faults and traffic, and delays each reply from now on by `latency` seconds."""
        self._control.post("/reset", json={"latency": latency}).raise_for_status()

    def traffic(self) -> dict[str, Any]:
        """`counts` of requests and `connections`, each by host, the number of `faults`, and the latest `requests`."""
        found: dict[str, Any] = self._control.get("/traffic").json()
        return found

    def count(self, host: str) -> int:
        return int(self.traffic()["counts"].get(host, 0))
