"""The list of tools, and the one path that every call takes, whatever its transport."""

import asyncio
import json
import time
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from pydantic import ValidationError

from provider_mcp.core.concurrency import Progress, no_progress
from provider_mcp.core.errors import Refusal, describe, explain
from provider_mcp.core.logs import log
from provider_mcp.core.models import Result
from provider_mcp.core.text import clean
from provider_mcp.state.usage import CallUsage, current_call
from provider_mcp.tools import add_media, edits, geocoding, gifs, items, pages, pexels_media, places, site, stock_search
from provider_mcp.tools.arguments import Arguments
from provider_mcp.tools.definition import PROVIDER_KEYS, Tool
from provider_mcp.tools.services import Services

TOOLS = {
    tool.name: tool
    for tool in (
        places.google_places_search,
        places.google_place_details,
        places.google_place_photo,
        geocoding.google_geocode_address,
        geocoding.google_reverse_geocode,
        gifs.search_gif,
        *stock_search.TOOLS,
        pexels_media.pexels_download_media,
        pexels_media.pexels_preview_media,
        add_media.site_add_media,
        items.site_list_media,
        items.site_remove_media,
        edits.site_record_edit,
        pages.site_update_pages,
        site.site_media_credits,
        site.site_media_audit,
    )
}
# Calls under way at once. Each provider is counted apart, so that a slow one crowds out no other.
MAX_FILE_CALLS, MAX_LOOKUPS = 48, 256
ADDED_BY_CLIENTS = {"toolCallId"}  # n8n adds this one.


class Reply(NamedTuple):
    text: str
    is_error: bool = False
    jpeg: bytes | None = None
    failed: bool = False  # Whether a part of the work failed, though the call did not.


def unknown_tool(known: Iterable[str]) -> Refusal:
    return Refusal(f"Unknown tool. Use one of: {', '.join(known)}.")


class Toolbox:
    def __init__(self, services: Services) -> None:
        self.services = services
        keys = services.settings.keys
        self.available = {
            name: tool for name, tool in TOOLS.items() if not tool.provider or PROVIDER_KEYS[tool.provider] in keys
        }
        self._under_way: defaultdict[tuple[str | None, bool], set[asyncio.Timeout]] = defaultdict(set)
        self._stopping = False

    async def call(self, name: str, arguments: dict[str, Any], progress: Progress = no_progress) -> Reply:
        """Never raises, unless cancelled. Logs one line."""
        started, outcome = time.perf_counter(), "cancelled"
        redact = self.services.redactor.text
        try:
            tool = self._find(name)
            result = await self._run(tool, self._validate(tool, arguments), progress)
            outcome = result.outcome
            return Reply(redact(result.within_limit()), jpeg=result.jpeg, failed=result.failed)
        except Exception as error:
            message = clean(redact(describe(error)), 1500)
            outcome = f"error ({message[:120]})"
            return Reply(f"Error: {message}", is_error=True)
        finally:
            log.info(
                "%s %s %.0f ms", name if name in TOOLS else "unknown", outcome, (time.perf_counter() - started) * 1000
            )

    def input_schema(self, tool: Tool) -> dict[str, Any]:
        """A server for one project does not ask for its slug."""
        schema = tool.arguments.input_schema()
        if self.services.settings.project and schema["properties"].pop("project_slug", None):
            schema["required"].remove("project_slug")
        return schema

    def stop_calls(self) -> None:
        """Ends the calls under way, each with an error that its client can act on."""
        self._stopping = True
        for deadlines in self._under_way.values():
            for deadline in deadlines:
                if not deadline.expired():
                    deadline.reschedule(0)

    def _find(self, name: str) -> Tool:
        if tool := self.available.get(name):
            return tool
        if (tool := TOOLS.get(name)) and tool.provider:
            raise Refusal(f"{name} is not configured. Tell the operator to set {PROVIDER_KEYS[tool.provider]}.")
        raise unknown_tool(self.available)

    def _validate(self, tool: Tool, arguments: dict[str, Any]) -> Arguments:
        arguments = {name: value for name, value in arguments.items() if name not in ADDED_BY_CLIENTS}
        if (project := self.services.settings.project) and "project_slug" in tool.arguments.model_fields:
            arguments["project_slug"] = arguments.pop("projectSlug", arguments.get("project_slug")) or project.name
        # It would otherwise go to another provider, or into a record or a page.
        written = json.dumps(arguments)
        if self.services.redactor.text(written) != written:
            raise Refusal("An argument holds a provider key. Remove it: these tools add the keys themselves.")
        try:
            return tool.arguments.model_validate(arguments)
        except ValidationError as error:
            names = ", ".join(tool.arguments.model_fields)
            raise Refusal(f"Invalid arguments: {explain(error)}. {tool.name} takes {names}.") from None

    async def _run(self, tool: Tool, given: Arguments, progress: Progress) -> Result:
        under_way = self._under_way[tool.provider, tool.handles_files]
        most = MAX_FILE_CALLS if tool.handles_files else MAX_LOOKUPS
        if len(under_way) >= most:
            raise Refusal(f"The server is at its limit of {most} such calls at once. Repeat this one in 10 seconds.")
        # A process that ends with its call can leave no work behind for a repeat to join.
        seconds = None if tool.handles_files and self.services.one_call else tool.seconds
        under_way.add(deadline := asyncio.timeout(seconds))
        try:
            async with deadline:
                with current_call.set(CallUsage(tool.name)):
                    return await tool.run(given, self.services, progress)
        except TimeoutError:
            if self._stopping:
                raise Refusal("The server is stopping. Repeat the call in a minute; it is safe to repeat.") from None
            slow = "the provider is slow or the server is busy" if tool.provider else "the server is busy"
            raise Refusal(f"The call timed out after {tool.seconds:g} seconds: {slow}. It is safe to repeat.") from None
        finally:
            under_way.remove(deadline)
