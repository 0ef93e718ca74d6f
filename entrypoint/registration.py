"""Attaches the MCP server and its skill to OpenClaw."""

import json
import logging
import os
import secrets
import shutil
from itertools import zip_longest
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
# Exact names, since a wildcard here makes it fail to fork a Codex session.
EXCLUDED_TOOLS = ["resources_list", "resources_read", "prompts_list", "prompts_get"]
# What 0.1.0 wrote in their place.
REPLACED = {"resources_*": "resources_list", "prompts_*": "prompts_list"}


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


def _amended(path: str, present: list[str], wanted: list[str]) -> dict[str, object]:
    """Changes by index, since writing the whole list back would expand its placeholders."""
    items = [REPLACED.get(item, item) for item in present]
    items += [item for item in wanted if item not in items]
    return {f"{path}[{index}]": new for index, (old, new) in enumerate(zip_longest(present, items)) if old != new}


class Registration:
    def __init__(self, openclaw: OpenClaw, endpoint: str, agent_workspace: Path) -> None:
        self.endpoint = endpoint
        self._openclaw = openclaw
        self._agent_workspace = agent_workspace

    async def register(self) -> None:
        config = await self._openclaw.config_file()
        skills = self._openclaw.folder / "skills"
        if not os.path.lexists(config):
            self._write_first_config(config)
        mcp, skill_settings = await self._openclaw.sections("mcp", "skills")
        entry = mcp.get("servers", {}).get(SERVER_NAME, {})
        if "command" in entry:
            raise Refusal(
                f"{config} already starts another program under the name {SERVER_NAME}. "
                f"Remove that entry with: openclaw mcp unset {SERVER_NAME}"
            )
        shutil.copytree(SKILL, skills / SERVER_NAME, dirs_exist_ok=True, copy_function=shutil.copyfile)
        skill_dirs = skill_settings.get("load", {}).get("extraDirs", [])
        excluded = entry.get("toolFilter", {}).get("exclude", [])
        await self._openclaw.set(
            {
                f"{ENTRY}.url": self.endpoint,
                f"{ENTRY}.transport": TRANSPORT,
                # Makes each result one text block; OpenClaw shows a structured one three times.
                f"{ENTRY}.headers.X-Neural-Labs-Client": "openclaw",
                **{f"{ENTRY}.{key}": value for key, value in TUNING.items() if key not in entry},
                **_amended(f"{ENTRY}.toolFilter.exclude", excluded, EXCLUDED_TOOLS),
                **_amended("skills.load.extraDirs", skill_dirs, [str(skills)]),
            }
        )
        log.info("Registered %s in %s", SERVER_NAME, config)
        if entry.get("enabled") is False:
            log.warning("Agents will not see the tools while %s.enabled is false", ENTRY)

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
