"""Tools that need a project and no provider."""

from typing import Annotated, Literal

from pydantic import Field

from provider_mcp.core.concurrency import Progress, in_thread
from provider_mcp.core.models import Result
from provider_mcp.site.edits import record_edit
from provider_mcp.store import paths
from provider_mcp.store.folder import open_project
from provider_mcp.tools.arguments import Arguments, PageNumber, ProjectPath, Slug, on_text
from provider_mcp.tools.definition import tool
from provider_mcp.tools.services import Services


class _InProject(Arguments):
    project_slug: Slug


class Edit(_InProject):
    relative_path: Annotated[ProjectPath, Field(description="The new file, e.g. site/assets/crop.webp")]
    source_path: Annotated[ProjectPath, Field(description="The file it was made from; the same if edited in place")]


class Recorded(Result):
    provenance_path: str


@tool("Record an edited image or video", writes=True)
async def site_record_edit(given: Edit, services: Services, progress: Progress) -> Recorded:
    """After you crop, convert or edit a stock photo or video yourself, record the new file so that its
    credit and provenance follow it."""
    edited = paths.split(given.relative_path, paths.SITE, "relative_path")
    source = paths.split(given.source_path, paths.SITE, "source_path")
    with open_project(services.settings.projects_root, given.project_slug) as project:
        stored = await in_thread(record_edit, project, edited, source)
    return Recorded(provenance_path="/".join(stored.parts))


class CreditsRequest(_InProject):
    format: Annotated[
        Literal["html", "markdown", "json"], on_text(lambda text: "markdown" if text == "md" else text.lower())
    ] = "html"
    page: PageNumber = 1


@tool("Write a site's media credits")
async def site_media_credits(given: CreditsRequest, services: Services, progress: Progress) -> Result:
    """The photo and video credits (attribution) for all stock media that a website's pages use, ready to
    paste into its footer."""
    where = {"root": services.settings.projects_root, "slug": given.project_slug}
    credits: Result = await services.workers.run(
        "site.credits.credits_for", **where, format=given.format, page=given.page
    )
    return credits


@tool("Audit a site's media")
async def site_media_audit(given: _InProject, services: Services, progress: Progress) -> Result:
    """Check a website before publishing: missing credits, broken links and images, hotlinks, leaked API
    keys, changed, unused or oversized media, missing alt text. Each finding names its fix."""
    where = {"root": services.settings.projects_root, "slug": given.project_slug}
    audit: Result = await services.workers.run("site.audit.audit", **where, keys=list(services.settings.keys.values()))
    return audit
