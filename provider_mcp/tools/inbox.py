"""The listing of a folder of the owner's files, for site_list_media."""

from provider_mcp.core.concurrency import in_thread
from provider_mcp.items import inbox
from provider_mcp.items.runtime import Runtime
from provider_mcp.store import paths
from provider_mcp.store.project import Project
from provider_mcp.tools.listing import IN_A_LIST, ON_A_SHEET, File, Listing, first

_MOST_FOLDERS = 40


class Files(Listing):
    listing = "files"

    files: list[File]
    folders: list[str] | None


async def list_folder(runtime: Runtime, project: Project, folder: str, skip: int, preview: bool) -> Files:
    found, folders = await in_thread(inbox.folder_contents, project, paths.in_project(folder, project.path, "folder"))
    shown = found[skip : skip + (ON_A_SHEET if preview else IN_A_LIST)]
    sizes = await inbox.sizes(runtime, project, [parts for parts, _ in shown])
    files = [
        File(path="/".join(parts), width=size and size.width, height=size and size.height, bytes=length)
        for (parts, length), size in zip(shown, sizes, strict=True)
    ]
    result = Files(files=files, folders=first(folders, _MOST_FOLDERS) or None)
    shown = shown[: result.fit(skip, len(found))]
    if preview and shown:
        sheet = await inbox.sheet_of(runtime, project, [(parts[-1], parts) for parts, _ in shown])
        result.sheet, result.jpeg = str(sheet.path), sheet.jpeg
    return result
