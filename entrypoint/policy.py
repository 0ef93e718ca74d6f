"""Which of the MCP server's tools OpenClaw's config leaves to its agents.

OpenClaw tells this only of a session that has had a turn, so its rules are followed here. Those for
one model provider, sender or sandbox are not: they depend on the turn.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from entrypoint.registration import ENTRY, SERVER_NAME, TRANSPORT

Section = dict[str, Any]
# In a policy's lists, these stand for every MCP tool.
GROUPS = "bundle-mcp", "group:plugins"


def _matches(patterns: Iterable[str], name: str) -> bool:
    return any(re.fullmatch(re.escape(pattern.strip()).replace(r"\*", ".*"), name) for pattern in patterns)


def _lists(entries: Iterable[str], tool: str) -> bool:
    patterns = [entry.strip().lower() for entry in entries]
    return any(group in patterns for group in GROUPS) or _matches(patterns, f"{SERVER_NAME}__{tool}")


@dataclass(frozen=True)
class Policy:
    """Made from the config's sections of these names."""

    mcp: Section
    tools: Section
    agents: Section

    def fault(self, endpoint: str) -> str | None:
        """Why no agent reaches the server at all, if that is so."""
        if not self._entry:
            return f"{ENTRY} is missing"
        if self._entry.get("enabled") is False:
            return f"{ENTRY}.enabled is false"
        if "command" in self._entry or (self._entry.get("url"), self._entry.get("transport")) != (endpoint, TRANSPORT):
            return f"{ENTRY} points elsewhere"
        return None

    def hiding(self, tool: str) -> dict[str, str | None]:
        """For each agent, the setting that hides `tool` from it, or None."""
        agents = self.agents.get("entries") or {"main": {}}
        return {id: self._filtered(tool) or self._denied(tool, id, agent) for id, agent in agents.items()}

    @property
    def _entry(self) -> Section:
        return dict(self.mcp.get("servers", {}).get(SERVER_NAME, {}))

    def _filtered(self, tool: str) -> str | None:
        chosen = self._entry.get("toolFilter", {})
        passes = _matches(chosen.get("include") or ["*"], tool) and not _matches(chosen.get("exclude", []), tool)
        return None if passes else "toolFilter"

    def _denied(self, tool: str, id: str, agent: Section) -> str | None:
        own, place = agent.get("tools", {}), f"agents.entries.{id}.tools"
        merged = self.tools | own
        if merged.get("profile") == "minimal" and not _lists(merged.get("alsoAllow", []), tool):
            return f"{place if 'profile' in own else 'tools'}.profile"
        for path, rules in ("tools", self.tools), (place, own):
            if _lists(rules.get("deny", []), tool):
                return f"{path}.deny"
            if rules.get("allow") and not _lists(rules["allow"], tool):
                return f"{path}.allow"
        return None
