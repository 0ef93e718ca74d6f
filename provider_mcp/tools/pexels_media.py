"""Tools that act on Pexels selections."""

import asyncio
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from provider_mcp.core.concurrency import Progress
from provider_mcp.core.errors import Refusal, describe
from provider_mcp.core.models import Model, Result
from provider_mcp.core.text import clean
from provider_mcp.items import add_media
from provider_mcp.items.download import download
from provider_mcp.items.preview import contact_sheet
from provider_mcp.media.plan import Role
from provider_mcp.store.folder import Folder, open_project
from provider_mcp.tools.arguments import Arguments, Listed, Lower, ProjectPath, Slug, Token
from provider_mcp.tools.definition import tool
from provider_mcp.tools.services import Services

ITEM_SECONDS = 48.0  # Short of the call's deadline, so that finished items are still reported.


class Download(Arguments):
    download_token: Token
    project_slug: Slug
    relative_path: Annotated[ProjectPath, Field(description="site/assets/NAME.jpg, .webp, .png or .mp4")]
    max_width: int = Field(1920, ge=16, le=16000)


class Downloaded(Result):
    status: Literal["downloaded"] = "downloaded"
    relative_path: str
    bytes: int
    width: int | None
    height: int | None
    media_type: str
    blake3: str | None
    sha256: str
    attribution_text: str
    provenance_path: str
    note: str = "Credit it on the page: site_media_credits gives the HTML."


@tool("Download one stock photo or video", "pexels", writes=True)
async def pexels_download_media(given: Download, services: Services, progress: Progress) -> Downloaded:
    """Download and save one Pexels photo or video file into a project's site/assets, with its provenance.
    Never overwrites. For responsive images with HTML, use site_add_media."""
    parts, record = await download(
        services, given.download_token, given.project_slug, given.relative_path, given.max_width, progress
    )
    facts = dict(record) | {"attribution_text": clean(record.attribution_text), "provenance_path": "/".join(parts)}
    return Downloaded.model_validate(facts)


class Preview(Arguments):
    download_tokens: Annotated[list[Token], Field(min_length=1, max_length=20), Listed]


class Previewed(Result):
    path: str
    tokens: dict[int, str]
    unavailable: list[int] | None
    note: str = "Open path with view_image."


@tool("Preview stock photos and videos", "pexels", writes=True)
async def pexels_preview_media(given: Preview, services: Services, progress: Progress) -> Previewed:
    """See Pexels search results before choosing: makes one numbered contact sheet image of thumbnails
    (start, middle and end for a video) and returns its path."""
    tokens = dict(enumerate(given.download_tokens, start=1))
    selections = []
    for number, token in tokens.items():
        try:
            selections.append(services.selections.verify(token))
        except Refusal as error:
            raise Refusal(f"Token {number} of download_tokens: {error}") from None
    sheet = await contact_sheet(services, selections)
    return Previewed(path=str(sheet.path), tokens=tokens, unavailable=sheet.missing or None, jpeg=sheet.jpeg)


class Item(Arguments):
    download_token: Token
    name: str = Field(max_length=80, description="File name without extension, e.g. hero")
    role: Annotated[Role, Lower] = Field("content", description="card is 4:3; social is a 1200x630 og:image")
    alt: Annotated[str, Field(max_length=300), AfterValidator(lambda alt: clean(alt, 300))] | None = None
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
            selection, stem = services.selections.verify(item.download_token), add_media.stem_of(item.name)
            request = add_media.Request(selection, stem, item.role, (x, y), item.alt)
            if claimed.setdefault((stem, selection.kind, item.role == "social"), request) != request:
                raise Refusal("An earlier item in this call has the same name. Choose another name.")
            async with asyncio.timeout(ITEM_SECONDS):
                added = await add_media.add(services, project, request)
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
