"""The tools that add, list and remove a site's items."""

import asyncio
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from provider_mcp.core.concurrency import Progress
from provider_mcp.core.errors import Refusal, describe
from provider_mcp.core.models import Model, Result
from provider_mcp.core.text import clean
from provider_mcp.items import add_media
from provider_mcp.media.plan import Role
from provider_mcp.store.folder import Folder, open_project
from provider_mcp.tools.arguments import Arguments, Listed, Lower, MayBeEmpty, Slug, Token
from provider_mcp.tools.definition import tool
from provider_mcp.tools.services import Services

ITEM_SECONDS = 48.0  # Short of the call's deadline, so that finished items are still reported.


class Item(Arguments):
    download_token: Token
    name: str = Field(max_length=80, description="File name without extension, e.g. hero")
    role: Annotated[Role, Lower] = Field("content", description="card is 4:3; social is a 1200x630 og:image")
    alt: Annotated[str, Field(max_length=300), AfterValidator(lambda alt: clean(alt, 300)), MayBeEmpty] | None = None
    focus: Annotated[list[Annotated[float, Field(ge=0, le=1)]], Field(min_length=2, max_length=2), Listed] | None = (
        Field(None, description="[x, y] to keep when cropping")
    )


class Add(Arguments):
    project_slug: Slug
    items: Annotated[list[Item], Field(min_length=1, max_length=12), Listed]


class Outcome(Model):
    name: str
    status: Literal["added", "failed"]
    html: str | None = None
    credit_html: str | None = None
    note: str | None = None
    error: str | None = None


class Outcomes(Result):
    listing = "items"
    how_to_get_the_rest = "All were attempted: repeat the call with the others for their outcome."

    items: list[Outcome]
    note: str | None

    @property
    def failed(self) -> bool:
        return any(item.error for item in self.items)

    @property
    def outcome(self) -> str:
        errors = [item.error for item in self.items if item.error]
        return f"{len(errors)} of {len(self.items)} failed ({errors[0][:120]})" if errors else "ok"


@tool("Add stock media to a site", "pexels", writes=True)
async def site_add_media(given: Add, services: Services, progress: Progress) -> Outcomes:
    """Add up to 12 Pexels photos and videos to a website in one call: downloads, resizes and converts them
    to responsive WebP images or a silent MP4 loop in site/assets, and returns HTML (srcset) and credits to
    paste. Safe to repeat."""
    claimed: dict[object, add_media.Request] = {}
    finished = 0

    async def one(project: Folder, item: Item) -> Outcome:
        nonlocal finished
        try:
            x, y = item.focus or (0.5, 0.5)
            selection, stem = services.stock.verify(item.download_token), add_media.stem_of(item.name)
            request = add_media.Request(selection, stem, item.role, (x, y), item.alt)
            if claimed.setdefault((stem, selection.kind, item.role == "social"), request) != request:
                raise Refusal("An earlier item in this call has the same name. Choose another name.")
            async with asyncio.timeout(ITEM_SECONDS):
                added = await add_media.add(services.workshop, project, request)
        except TimeoutError:
            error = (
                f"Error: It timed out after {ITEM_SECONDS:g} seconds: Pexels is slow or the server is busy. "
                "Repeat the call to finish what is missing."
            )
            outcome = Outcome(name=clean(item.name), status="failed", error=error)
        except Exception as failure:
            outcome = Outcome(name=clean(item.name), status="failed", error=f"Error: {describe(failure)}")
        else:
            note = "og:image needs the site's address before this URL." if item.role == "social" else None
            if added.trimmed_to_seconds is not None:
                note = f"Trimmed to its first {added.trimmed_to_seconds:g} seconds to fit the limits."
            outcome = Outcome(name=item.name, status="added", html=added.html, credit_html=added.credit_html, note=note)
        finished += 1
        await progress(finished, len(given.items), f"{outcome.name}: {outcome.status}")
        return outcome

    with open_project(services.settings.projects_root, given.project_slug) as project:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(one(project, item)) for item in given.items]
    outcomes = [task.result() for task in tasks]
    note = "URLs are relative to site/. Style with max-width:100%;height:auto. Keep the credits."
    return Outcomes(items=outcomes, note=note if any(outcome.html for outcome in outcomes) else None)
