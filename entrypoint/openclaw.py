"""OpenClaw's command line. Its config is JSON5 with includes and placeholders, so only OpenClaw reads it."""

import asyncio
import json
import re
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from entrypoint.process import Command, stop
from provider_mcp.core.errors import Refusal
from provider_mcp.sources.registry import KEY_VARIABLES

DEFAULT_PORT = 18789
CLI_SECONDS = 120
# The build argument comes in with the rest of .env, and OpenClaw would believe it over its own release.
WITHHELD = {*KEY_VARIABLES, "OPENCLAW_VERSION"}


def environment(inherited: Mapping[str, str]) -> dict[str, str]:
    env = {name: value for name, value in inherited.items() if name not in WITHHELD}
    # OpenClaw sends even loopback requests, the MCP server's among them, through HTTP_PROXY.
    exempt = [host.strip() for name in ("NO_PROXY", "no_proxy") for host in env.get(name, "").split(",")]
    hosts = ["*"] if "*" in exempt else dict.fromkeys([*filter(None, exempt), "127.0.0.1", "localhost"])
    env["NO_PROXY"] = env["no_proxy"] = ",".join(hosts)
    # The gateway then exits to ask for a restart, and OpenClaw neither updates itself nor installs a service.
    env["OPENCLAW_SUPERVISOR_MODE"] = env["OPENCLAW_SERVICE_REPAIR_POLICY"] = "external"
    return env


class OpenClaw:
    def __init__(self, folder: Path, inherited: Mapping[str, str]) -> None:
        """Commands run in `folder`, since OpenClaw would load the provider keys from our own ./.env."""
        self.folder = folder
        self.env = environment(inherited)
        self._config_file: Path | None = None

    def command(self, *arguments: str) -> Command:
        return Command(["openclaw", *arguments], self.env, self.folder)

    async def release(self) -> str:
        _, output, errors = await self._run("--version")
        if found := re.search(r"\d+\.\d+\S*", output):
            return found[0]
        raise Refusal(f"openclaw --version failed: {errors or output}")

    async def repair(self) -> int:
        """Run OpenClaw's migrations, for as long as they take. Its report goes to the log."""
        process = await self.command("doctor", "--fix", "--non-interactive").start()
        try:
            return await process.wait()
        finally:
            await stop(process, grace=20)

    async def config_file(self) -> Path:
        if self._config_file is None:
            self._config_file = Path((await self._ask("config", "file"))["path"])
        return self._config_file

    async def get(self, section: str) -> dict[str, Any]:
        """One top-level section of the config, with secrets masked. Empty if it is unset."""
        reply = await self._ask("config", "get", section)
        if reply.get("ok") is not False:
            return reply
        if issues := reply.get("issues"):
            problems = "; ".join(f"{issue['path']}: {issue['message']}" for issue in issues)
            raise Refusal(
                f"The OpenClaw config {await self.config_file()} is invalid, and was left as it is. "
                f"{problems}. Correct it, then check it with: openclaw config validate"
            )
        if "valid but unset" in (message := reply["error"]["message"]):
            return {}
        raise Refusal(f"OpenClaw could not read {await self.config_file()}: {message}")

    async def sections(self, *names: str) -> list[dict[str, Any]]:
        """Read side by side, since each takes a process and over a second."""
        reads = [asyncio.create_task(self.get(name)) for name in names]
        await asyncio.gather(*reads, return_exceptions=True)
        return [read.result() for read in reads]

    async def set(self, values: Mapping[str, object]) -> None:
        """Set these paths and no others. OpenClaw writes nothing if they already hold these values."""
        batch = json.dumps([{"path": path, "value": value} for path, value in values.items()])
        code, output, errors = await self._run("config", "set", "--batch-json", batch)
        if code != 0:
            raise Refusal(f"OpenClaw could not update {await self.config_file()}: {errors or output}")

    async def gateway_health_url(self) -> str:
        gateway = await self.get("gateway")
        chosen = self.env.get("OPENCLAW_GATEWAY_PORT", "").strip()
        port = chosen if chosen.isdecimal() else gateway.get("port", DEFAULT_PORT)
        scheme = "https" if gateway.get("tls", {}).get("enabled") else "http"
        return f"{scheme}://127.0.0.1:{port}/readyz"

    async def asked_for_restart(self, pid: int) -> bool:
        """A gateway exits with 0 both to stop and to restart; for a restart it leaves a note behind."""
        reply = await self._ask("gateway", "restart-handoff", "consume", "--expected-pid", str(pid))
        return reply.get("status") == "accepted"

    async def _ask(self, *arguments: str) -> dict[str, Any]:
        _, output, errors = await self._run(*arguments, "--json")
        try:
            return dict(json.loads(output))
        except ValueError, TypeError:
            raise Refusal(f"openclaw {' '.join(arguments)} failed: {errors or output}") from None

    async def _run(self, *arguments: str) -> tuple[int, str, str]:
        # Files, not pipes: a helper that outlives the command would hold a pipe open.
        with TemporaryFile() as stdout, TemporaryFile() as stderr:
            process = await self.command(*arguments).start(stdout, stderr)
            try:
                async with asyncio.timeout(CLI_SECONDS):
                    code = await process.wait()
            except TimeoutError:
                raise Refusal(f"openclaw {' '.join(arguments[:2])} took over {CLI_SECONDS} seconds.") from None
            finally:
                await stop(process, grace=5)
            stdout.seek(0)
            stderr.seek(0)
            output, errors = (file.read().decode(errors="replace").strip() for file in (stdout, stderr))
        return code, output, errors
