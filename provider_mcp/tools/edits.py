"""The tool that records an edit made by hand."""

from typing import Annotated

from pydantic import Field

from provider_mcp.core.concurrency import Progress, in_thread
from provider_mcp.core.models import Result
from provider_mcp.items.edits import record_edit
from provider_mcp.store import paths
from provider_mcp.store.folder import open_project
from provider_mcp.tools.arguments import InProject, ProjectPath
from provider_mcp.tools.definition import tool
from provider_mcp.tools.services import Services


class Edit(InProject):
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
