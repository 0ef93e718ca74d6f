"""Runs the simulator as a process."""

import json
import subprocess
import sys
from typing import Self


class Simulator:
    env: dict[str, str]  # Points a server at this simulator, with keys that it accepts.

    def __enter__(self) -> Self:
        self._process = self._start()
        assert self._process.stdout
        self.env = json.loads(self._process.stdout.readline())
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate(timeout=30)

    def _start(self) -> subprocess.Popen[bytes]:
        command = [sys.executable, "-P", "-m", "provider_mcp.demo.simulator"]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
