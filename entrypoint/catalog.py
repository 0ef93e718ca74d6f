"""The plugin catalog: what the workspace knows about its one plugin at this moment."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, Field

from entrypoint.registration import SERVER_NAME, TRANSPORT
from entrypoint.service import State
from provider_mcp.core.settings import GOOGLE_KEY, KLIPY_KEY
from provider_mcp.sources.pexels import PEXELS_KEY


@dataclass(frozen=True)
class Provider:
    name: str
    key_variable: str


# By the ids in the MCP server's health reply.
PROVIDERS = {
    "googlePlaces": Provider("Google Places", GOOGLE_KEY),
    "googleGeocoding": Provider("Google Geocoding", GOOGLE_KEY),
    "klipy": Provider("KLIPY", KLIPY_KEY),
    "pexels": Provider("Pexels", PEXELS_KEY),
}


class Tool(BaseModel):
    name: str
    title: str
    description: str
    writes: bool
    available: bool
    provider: str | None = None


class McpHealth(BaseModel):
    tools: list[Tool] = Field(alias="toolDetails")


@dataclass(frozen=True)
class Plugin:
    endpoint: str
    mcp: State
    gateway: State
    attached: bool
    # Which key variables are set; never their values.
    keys: frozenset[str]
    # As the MCP server last reported them. Empty until it has answered once.
    tools: list[Tool]

    id = SERVER_NAME
    name = "Neural Labs Tools"
    description = "Business search, geocoding, GIFs, and credited stock photos and video for every agent."

    @property
    def state(self) -> State | Literal["detached"]:
        for state in "offline", "starting":
            if state in (self.mcp, self.gateway):
                return state
        return "ready" if self.attached else "detached"

    @property
    def providers(self) -> dict[str, bool]:
        return {id: provider.key_variable in self.keys for id, provider in PROVIDERS.items()}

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
                "providers": self.providers,
                "tools": [tool.name for tool in self.tools if tool.available and self.mcp == "ready"],
            },
        }
