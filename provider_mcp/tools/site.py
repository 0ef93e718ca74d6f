"""The tools that check a site: credits and the audit."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from provider_mcp.core.concurrency import Progress
from provider_mcp.core.errors import Refusal
from provider_mcp.core.models import Result
from provider_mcp.core.settings import Settings
from provider_mcp.site.leaks import KeyFinder
from provider_mcp.sources.registry import KEY_VARIABLES, MARKS
from provider_mcp.tools.arguments import InProject, Listed, PageNumber, ProjectPath, SiteUrl, on_text
from provider_mcp.tools.definition import tool
from provider_mcp.tools.services import Services
from provider_mcp.workers.pool import OverTime
from provider_mcp.workers.remote import Remote

if TYPE_CHECKING:
    from provider_mcp.site import audit, credits
else:
    audit = Remote("provider_mcp.site.audit")
    credits = Remote("provider_mcp.site.credits")


class InPublished(InProject):
    directory: ProjectPath | None = None


class AuditRequest(InPublished):
    site_url: SiteUrl | None = None
    ignore: Annotated[
        list[Annotated[str, Field(max_length=300)]],
        Listed,
    ] = Field([], max_length=100, description="Host-served, as /api/*")


class CreditsRequest(InPublished):
    format: Annotated[
        Literal["html", "markdown", "json"], on_text(lambda text: "markdown" if text == "md" else text.lower())
    ] = "html"
    page: PageNumber = 1


@contextmanager
def _or_the_command(name: str, given: InPublished, settings: Settings) -> Iterator[None]:
    try:
        yield
    except OverTime:
        project = ["--project", str(settings.project)] if settings.project else [str(given.project_slug)]
        directory = ["--directory", given.directory] if given.directory else []
        command = shlex.join(("provider-mcp", name, *project, *directory))
        raise Refusal(f"The site needs more CPU seconds than a call has. With no such limit, run: {command}") from None


@tool("Write a site's media credits")
async def site_media_credits(given: CreditsRequest, services: Services, progress: Progress) -> Result:
    """The credits (attribution) for the stock media in a website, to paste into its footer."""
    path = services.settings.project_path(given.project_slug)
    with _or_the_command("credits", given, services.settings):
        return await services.workers.quick.run(
            credits.credits_for, project_path=path, directory=given.directory, format=given.format, page=given.page
        )


@tool("Audit a site's media")
async def site_media_audit(given: AuditRequest, services: Services, progress: Progress) -> Result:
    """Check a website's directory before publishing: credits, broken links and images, leaked keys. Each
    finding names its fix."""
    settings = services.settings
    with _or_the_command("audit", given, settings):
        return await services.workers.quick.run(
            audit.audit,
            project_path=settings.project_path(given.project_slug),
            projects_root=None if settings.project else settings.projects_root,
            keys=KeyFinder(settings.keys.values(), KEY_VARIABLES),
            marks=MARKS,
            directory=given.directory,
            site_url=given.site_url,
            ignore=given.ignore,
        )
