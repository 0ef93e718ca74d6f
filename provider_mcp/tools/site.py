"""The tools that check a site: credits and the audit."""

from typing import TYPE_CHECKING, Annotated, Literal

from provider_mcp.core.concurrency import Progress
from provider_mcp.core.models import Result
from provider_mcp.tools.arguments import InProject, PageNumber, on_text
from provider_mcp.tools.definition import tool
from provider_mcp.tools.services import Services
from provider_mcp.workers.remote import Remote

if TYPE_CHECKING:
    from provider_mcp.site import audit, credits
else:
    audit = Remote("provider_mcp.site.audit")
    credits = Remote("provider_mcp.site.credits")


class CreditsRequest(InProject):
    format: Annotated[
        Literal["html", "markdown", "json"], on_text(lambda text: "markdown" if text == "md" else text.lower())
    ] = "html"
    page: PageNumber = 1


@tool("Write a site's media credits")
async def site_media_credits(given: CreditsRequest, services: Services, progress: Progress) -> Result:
    """The photo and video credits (attribution) for all stock media that a website's pages use, ready to
    paste into its footer."""
    root, slug = services.settings.projects_root, given.project_slug
    return await services.workers.quick.run(
        credits.credits_for, root=root, slug=slug, format=given.format, page=given.page
    )


@tool("Audit a site's media")
async def site_media_audit(given: InProject, services: Services, progress: Progress) -> Result:
    """Check a website before publishing: missing credits, broken links and images, hotlinks, leaked API
    keys, changed, unused or oversized media, missing alt text. Each finding names its fix."""
    root, keys = services.settings.projects_root, list(services.settings.keys.values())
    return await services.workers.quick.run(audit.audit, root=root, slug=given.project_slug, keys=keys)
