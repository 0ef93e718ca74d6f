"""Tools that act on Pexels selections."""

from typing import Annotated, Literal

from pydantic import Field

from provider_mcp.core.concurrency import Progress
from provider_mcp.core.errors import Refusal
from provider_mcp.core.models import Result
from provider_mcp.core.text import clean
from provider_mcp.items.download import download
from provider_mcp.items.preview import contact_sheet
from provider_mcp.tools.arguments import Arguments, Listed, ProjectPath, Slug, Token
from provider_mcp.tools.definition import tool
from provider_mcp.tools.services import Services


class Download(Arguments):
    download_token: Token
    project_slug: Slug
    relative_path: Annotated[ProjectPath, Field(description="E.g. site/assets/NAME.jpg, .webp, .png or .mp4")]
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
    """Download and save one Pexels photo or video file into a project's assets folder, with its provenance.
    Never overwrites. For responsive images with HTML, use site_add_media."""
    parts, record = await download(
        services.runtime, given.download_token, given.project_slug, given.relative_path, given.max_width, progress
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


@tool("Preview stock photos and videos", "pexels", handles_files=True)
async def pexels_preview_media(given: Preview, services: Services, progress: Progress) -> Previewed:
    """Compare stock from several searches on one numbered contact sheet image. For one search, use its
    preview."""
    tokens = dict(enumerate(given.download_tokens, start=1))
    selections = []
    for number, token in tokens.items():
        try:
            selections.append(services.library.selections.verify(token))
        except Refusal as error:
            raise Refusal(f"Token {number} of download_tokens: {error}") from None
    sheet = await contact_sheet(services.runtime, selections)
    return Previewed(path=str(sheet.path), tokens=tokens, unavailable=sheet.missing or None, jpeg=sheet.jpeg)
