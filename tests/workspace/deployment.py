"""The real entrypoint with the real OpenClaw, in a home folder of its own."""

import json
import subprocess
import time
from contextlib import suppress

import httpx
import psutil

from tests.entrypoint.helpers import ENTRYPOINT, THIS_CHECKOUT
from tests.support.parts import PATH, need

STATUS = "http://127.0.0.1:18790"
PAGE = f"{STATUS}/settings/plugins"
ENTRY = "mcp.servers.neural-labs-tools"


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"{condition} did not come true in {seconds} seconds"
        time.sleep(0.1)
    return value


def get(url, **options):
    """The reply, or None if nothing listens there."""
    with suppress(httpx.ConnectError, httpx.ReadError, httpx.RemoteProtocolError):
        return httpx.get(url, trust_env=False, verify=False, timeout=60, **options)
    return None


class Deployment:
    def __init__(self, folder):
        need("openclaw")
        self.home = folder / "home"
        self.home.mkdir()
        self.projects = self.home / "workspace/projects"
        self.config = self.home / ".openclaw/openclaw.json"
        self.env = {"HOME": str(self.home), "PATH": PATH, "NEURAL_LABS_PROJECTS_ROOT": str(self.projects)}
        self.env |= THIS_CHECKOUT
        self.process = None
        self._log = folder / "log"
        self._seen = set()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process:
            self.processes()
            self.process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(40)
            for process in self.processes():
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            print(self.log)

    @property
    def log(self):
        return self._log.read_text()

    def start(self, **env):
        with self._log.open("a") as log:
            self.process = subprocess.Popen(
                [ENTRYPOINT, "run"], cwd=self.home, env=self.env | env, stdout=log, stderr=log
            )
        return self

    def health(self):
        assert self.process.poll() is None, self.log
        return get(f"{STATUS}/healthz")

    def until_healthy(self):
        wait_for(lambda: (reply := self.health()) and reply.status_code == 200)
        self.processes()
        return self

    def run(self, *command, input=None, check=True):
        """A command as an operator would run it beside the workspace."""
        result = subprocess.run(command, cwd=self.home, env=self.env, input=input, capture_output=True, text=True)
        assert not check or result.returncode == 0, result.stdout + result.stderr
        return result

    def configure(self, patch):
        self.run("openclaw", "config", "patch", "--stdin", input=json.dumps(patch))

    def add_member(self, name):
        return self.run(ENTRYPOINT, "members", "add", name).stdout.splitlines()[-1]

    def call(self, tool, **arguments):
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
        accept = {"Accept": "application/json, text/event-stream"}
        return httpx.post("http://127.0.0.1:8792/mcp", json=request, headers=accept, trust_env=False, timeout=60)

    def catalog(self, login):
        return get(f"{STATUS}/api/plugins", auth=login).json()["plugins"][0]

    def listener(self, port):
        """The child that listens on `port`."""
        (child,) = (
            child
            for child in psutil.Process(self.process.pid).children()
            if any(socket.laddr.port == port and socket.status == "LISTEN" for socket in child.net_connections())
        )
        return child

    def processes(self):
        """Every living process that descends from the entrypoint, orphans included."""
        if self.process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                entrypoint = psutil.Process(self.process.pid)
                self._seen |= {entrypoint, *entrypoint.children(recursive=True)}
        living = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                ours = process in self._seen or process.environ().get("HOME") == str(self.home)
                if ours and process.status() != psutil.STATUS_ZOMBIE:
                    living.append(process)
        return living

    def ended(self):
        """The entrypoint's exit status, once it and everything that it started are gone."""
        status = self.process.wait(120)
        wait_for(lambda: not self.processes(), 20)
        return status
