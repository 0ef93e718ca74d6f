"""The plugin catalog: what the workspace knows about its one plugin at this moment."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from entrypoint.policy import Policy
from entrypoint.registration import SERVER_NAME, TRANSPORT
from entrypoint.service import State

Trouble = Literal["noKey", "keyRejected", "usedUp", "rateLimited", "failing"]


class _Reported(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class Provider(_Reported):
    id: str
    name: str
    key_variable: str


class Standing(_Reported):
    """How a provider met the last call with the present key."""

    outcome: Literal["answered", "keyRejected", "rateLimited", "failing"] | None = None
    at: datetime | None = None
    error: str | None = None
    until: datetime | None = None
    calls_left: int | None = None
    calls_limit: int | None = None
    resets_at: datetime | None = None
    # The setting behind `calls_limit`, if that is the workspace's own cap.
    cap_variable: str | None = None

    @property
    def trouble(self) -> Trouble | None:
        """Why the next call is not expected to work."""
        if self.outcome == "keyRejected":
            return "keyRejected"
        if self.calls_left == 0:
            return "usedUp"
        if self.until:
            return "rateLimited"
        return "failing" if self.outcome == "failing" else None


class Tool(_Reported):
    name: str
    title: str
    description: str
    writes: bool
    # Whether the server lists it, which it does if its provider has a key.
    available: bool
    provider: str | None = None


class McpHealth(_Reported):
    """The MCP server's health reply. Empty until it has answered once."""

    configured: dict[str, bool] = Field({}, alias="providers")
    providers: list[Provider] = Field([], alias="providerDetails")
    standings: dict[str, Standing] = Field({}, alias="providerStatus")
    tools: list[Tool] = Field([], alias="toolDetails")

    def standing(self, provider: str) -> Standing:
        return self.standings.get(provider, Standing())

    def trouble(self, provider: str | None) -> Trouble | None:
        if provider is None:
            return None
        return self.standing(provider).trouble if self.configured[provider] else "noKey"

    @property
    def needs_setting(self) -> bool:
        """Whether a change of a key or a cap would end some provider's trouble."""
        return any(self.trouble(provider.id) in ("noKey", "keyRejected", "usedUp") for provider in self.providers)


@dataclass(frozen=True)
class Plugin:
    endpoint: str
    mcp: State
    gateway: State
    health: McpHealth
    # None until the server has been registered.
    policy: Policy | None
    config_unreadable: bool = False

    id = SERVER_NAME
    name = "Neural Labs Tools"
    description = "Business search, geocoding, GIFs, and credited photos and video for every agent."

    @cached_property
    def hiding(self) -> dict[str, dict[str, str | None]]:
        """By tool and agent, the setting of OpenClaw's that hides the one from the other, or None."""
        return {tool.name: self.policy.hiding(tool.name) if self.policy else {} for tool in self.health.tools}

    @cached_property
    def offered(self) -> list[str]:
        """The tools that an agent has while everything runs."""
        if not self.policy or self.policy.fault(self.endpoint):
            return []
        return [tool.name for tool in self.health.tools if tool.available and None in self.hiding[tool.name].values()]

    @property
    def attached(self) -> bool:
        return bool(self.offered)

    @property
    def state(self) -> State | Literal["detached"]:
        for state in "offline", "silent", "unready", "starting":
            if state in (self.mcp, self.gateway):
                return state
        return "ready" if self.attached else "detached"

    @property
    def tools(self) -> list[str]:
        """The tools that an agent has now."""
        return self.offered if self.mcp == "ready" and self.gateway in ("ready", "unready") else []

    @cached_property
    def working(self) -> list[str]:
        """Those of `tools` whose provider is in no trouble."""
        had = [tool for tool in self.health.tools if tool.name in self.tools]
        return [tool.name for tool in had if not self.health.trouble(tool.provider)]

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "name": self.name,
            "description": self.description,
            "type": "mcp",
            "scope": "global",
            "ownership": "system",
            "editable": False,
            "ready": self.state == "ready",
            "mcp": {
                "ready": self.mcp == "ready",
                "attached": self.attached,
                "mode": "workspace-local",
                "endpoint": self.endpoint,
                "transport": TRANSPORT,
                "agentServerName": SERVER_NAME,
                "agentScope": "shared-workspace",
                "publicAccess": False,
                "providers": self.health.configured,
                "providerStatus": {
                    id: standing.model_dump(mode="json", by_alias=True, exclude_none=True)
                    for id, standing in self.health.standings.items()
                },
                "tools": self.tools,
                "workingTools": self.working,
            },
        }
