"""How a tool is declared."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, get_type_hints

from provider_mcp.core.concurrency import Progress
from provider_mcp.core.models import Result
from provider_mcp.sources.registry import PROVIDERS
from provider_mcp.tools.arguments import Arguments
from provider_mcp.tools.services import Services

PROVIDER_KEYS = {name: provider.key_variable for name, provider in PROVIDERS.items()}
# Both are under the 60 seconds after which MCP clients give up by default.
LOOKUP_SECONDS, FILE_SECONDS = 25.0, 55.0

Run = Callable[[Any, Services, Progress], Awaitable[Result]]


@dataclass(frozen=True)
class Tool:
    name: str
    title: str
    description: str
    arguments: type[Arguments]
    run: Run
    provider: str | None
    writes: bool  # It can change a project. A contact sheet is a throwaway view, so making one is no write.
    destructive: bool  # It can replace or remove a file.
    open_world: bool  # It can reach a provider.
    handles_files: bool = False  # It gets longer than a look-up, and fewer such calls run at once.

    @property
    def seconds(self) -> float:
        return FILE_SECONDS if self.handles_files else LOOKUP_SECONDS


def tool(
    title: str,
    provider: str | None = None,
    writes: bool = False,
    destructive: bool = False,
    open_world: bool = False,
    handles_files: bool = False,
) -> Callable[[Run], Tool]:
    """The function's name, docstring and first parameter give the tool's name, description and arguments."""

    def declare(run: Run) -> Tool:
        return Tool(
            name=run.__name__,
            title=title,
            description=" ".join((inspect.getdoc(run) or "").split()),
            arguments=get_type_hints(run)["given"],
            run=run,
            provider=provider,
            writes=writes,
            destructive=destructive,
            open_world=open_world or provider is not None,
            handles_files=handles_files or writes or provider is None,
        )

    return declare
