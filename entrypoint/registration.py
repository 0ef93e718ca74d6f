"""Attaches the MCP server and its skill to OpenClaw, and tells whether they still are attached."""

import asyncio
import json
import logging
import os
import secrets
import shutil
import time
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from entrypoint.openclaw import OpenClaw
from provider_mcp.core.errors import Refusal

log = logging.getLogger(__name__)

SERVER_NAME = "neural-labs-tools"
TRANSPORT = "streamable-http"
ENTRY = f"mcp.servers.{SERVER_NAME}"
SKILL = Path(__file__).with_name("skill")
# Set only where the operator has chosen no value. Without a request timeout OpenClaw gives
# tools/list 1.5 seconds; this one also lies well above the longest tool deadline.
TUNING = {"connectionTimeoutMs": 5_000, "requestTimeoutMs": 120_000, "supportsParallelToolCalls": True}
# OpenClaw would add four tools for resources and prompts, of which this server has none.
EXCLUDED_TOOLS = ["resources_*", "prompts_*"]
# An edit to the config file shows at once; this bounds the delay for a file that it includes.
RECHECK_SECONDS = 60


def first_config(workspace: Path, *, with_token: bool) -> dict[str, Any]:
    auth = {"mode": "token"} | ({"token": secrets.token_hex(32)} if with_token else {})
    return {
        # A published container port cannot reach a gateway that listens on loopback.
        "gateway": {"mode": "local", "bind": "lan", "auth": auth},
        "agents": {"defaults": {"workspace": str(workspace)}},
        "update": {"checkOnStart": False},
        "telemetry": {"enabled": False},
        "discovery": {"mdns": {"mode": "off"}},
        "models": {"catalogRefresh": {"enabled": False}},
    }


def _appended(path: str, present: list[str], wanted: list[str]) -> dict[str, object]:
    """Additions by index, since writing the whole list back would expand its placeholders."""
    missing = [item for item in wanted if item not in present]
    return {f"{path}[{index}]": item for index, item in enumerate(missing, len(present))}


class Registration:
    def __init__(self, openclaw: OpenClaw, endpoint: str, agent_workspace: Path) -> None:
        self.endpoint = endpoint
        self._openclaw = openclaw
        self._agent_workspace = agent_workspace
        self._config: Path | None = None
        self._lock = asyncio.Lock()
        self._attached = False
        self._checked: object = None

    async def register(self) -> None:
        config = await self._openclaw.config_file()
        skills = self._openclaw.folder / "skills"
        if not os.path.lexists(config):
            self._write_first_config(config)
        entry = await self._entry()
        if "command" in entry:
            raise Refusal(
                f"{config} already starts another program under the name {SERVER_NAME}. "
                f"Remove that entry with: openclaw mcp unset {SERVER_NAME}"
            )
        shutil.copytree(SKILL, skills / SERVER_NAME, dirs_exist_ok=True, copy_function=shutil.copyfile)
        skill_dirs = (await self._openclaw.get("skills")).get("load", {}).get("extraDirs", [])
        excluded = entry.get("toolFilter", {}).get("exclude", [])
        await self._openclaw.set(
            {
                f"{ENTRY}.url": self.endpoint,
                f"{ENTRY}.transport": TRANSPORT,
                # Makes each result one text block; OpenClaw shows a structured one three times.
                f"{ENTRY}.headers.X-Neural-Labs-Client": "openclaw",
                **{f"{ENTRY}.{key}": value for key, value in TUNING.items() if key not in entry},
                **_appended(f"{ENTRY}.toolFilter.exclude", excluded, EXCLUDED_TOOLS),
                **_appended("skills.load.extraDirs", skill_dirs, [str(skills)]),
            }
        )
        self._config = config
        log.info("Registered %s in %s", SERVER_NAME, config)
        if entry.get("enabled") is False:
            log.warning("Agents will not see the tools while %s.enabled is false", ENTRY)

    async def attached(self) -> bool:
        """Whether OpenClaw's config, as it is now, points agents at this server."""
        if self._config is None:
            return False
        async with self._lock:
            try:
                file = self._config.stat()
                version = file.st_ino, file.st_mtime_ns, time.monotonic() // RECHECK_SECONDS
                if version != self._checked:
                    self._attached, self._checked = self._points_here(await self._entry()), version
            except (OSError, Refusal) as error:
                log.warning("%s", error)
                return False
            return self._attached

    def _points_here(self, entry: dict[str, Any]) -> bool:
        in_use = entry.get("enabled") is not False and "command" not in entry
        return in_use and (entry.get("url"), entry.get("transport")) == (self.endpoint, TRANSPORT)

    async def _entry(self) -> dict[str, Any]:
        return dict((await self._openclaw.get("mcp")).get("servers", {}).get(SERVER_NAME, {}))

    def _write_first_config(self, config: Path) -> None:
        given = self._openclaw.env.get("OPENCLAW_GATEWAY_TOKEN", "").strip()
        config.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Whole or absent: half a config would stop every later start.
        with NamedTemporaryFile("w", dir=config.parent, delete=False) as draft:
            json.dump(first_config(self._agent_workspace, with_token=not given), draft, indent=2)
            draft.flush()
            os.fsync(draft.fileno())
        os.rename(draft.name, config)
        log.info("Wrote a first OpenClaw config to %s", config)
