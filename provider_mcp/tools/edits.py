"""The tool that records an edit made by hand."""

from typing import Annotated

from pydantic import Field

from provider_mcp.core.concurrency import Progress
from provider_mcp.core.models import Result
from provider_mcp.items.edits import record_edit
from provider_mcp.items.lineage import credits_of
from provider_mcp.tools.arguments import InProject, ProjectPath
from provider_mcp.tools.definition import tool
from provider_mcp.tools.services import Services


class Edit(InProject):
    relative_path: Annotated[
        ProjectPath, Field(description="The new file, e.g. site/assets/crop.webp, or a folder of frames")
    ]
    source_path: Annotated[
        ProjectPath, Field(description="The file or item name it was made from; the same if edited in place")
    ]


class Recorded(Result):
    provenance_path: str
    attribution_text: str | None
    file_count: int | None


@tool("Record an edited image or video", writes=True)
async def site_record_edit(given: Edit, services: Services, progress: Progress) -> Recorded:
    """After you crop, convert or edit a stock photo or video yourself, record the new file so that its
    credit and provenance follow it."""
    stored = await record_edit(services.runtime, given.project_slug, given.relative_path, given.source_path)
    files = len({record.relative_path for _, record in stored})
    return Recorded(
        provenance_path="/".join(stored[0].parts),
        attribution_text=credits_of(record for _, record in stored) or None,
        file_count=files if files > 1 else None,
    )
