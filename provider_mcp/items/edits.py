"""Carries provenance over to a file, or a folder of files, made from recorded media."""

from provider_mcp.core.concurrency import in_thread
from provider_mcp.core.errors import Refusal
from provider_mcp.items.lineage import Lineage, Parent, is_folder
from provider_mcp.items.runtime import Runtime
from provider_mcp.site import origins
from provider_mcp.site.origins import Examined
from provider_mcp.store import content, paths
from provider_mcp.store.folder import Folder
from provider_mcp.store.installer import add_records, new_record
from provider_mcp.store.paths import Parts, show
from provider_mcp.store.project import open_project
from provider_mcp.store.records import EDIT_TOOL, RECORDS, Record, Stored

MAX_FILES = 500


async def record_edit(runtime: Runtime, slug: str, path: str, source_path: str) -> list[Stored]:
    folder, workers = runtime.settings.project_path(slug), runtime.workers
    edited = paths.in_project(path, folder, "relative_path")
    source = paths.in_project(source_path, folder, "source_path")
    if edited[:1] in ((), RECORDS[:1]) or not source:
        raise Refusal(f"Give two paths inside the project, with relative_path outside {RECORDS[0]}.")
    with open_project(folder) as project:
        files = await in_thread(_files_at, project, edited)
        lineage = await in_thread(Lineage, project, source, in_place=source == edited)
        lane = workers.quick if len(files) == 1 else workers.photos
        examined = await lane.run(origins.examine, folder, [*files, *lineage.to_examine])

        def record_all() -> list[Stored]:
            lineage.learn(examined[len(files) :])
            records = [
                _inherit(parts, file, parent, source)
                for parts, file in zip(files, examined, strict=False)
                for parent in lineage.parents_of(parts, file)
            ]
            return add_records(project, records)

        return await in_thread(record_all)


def _inherit(parts: Parts, file: Examined, parent: Parent, source: Parts) -> Record:
    recipe = {"tool": EDIT_TOOL, "source": "/".join(source)}
    if not parent.digest:  # A parent in the old layout that is gone is known by its SHA-256 alone.
        recipe["sourceSha256"] = parent.record.sha256
    return new_record(parent.record, parts, file.digests, derived_from=parent.digest, recipe=recipe, look=file.look)


def _files_at(project: Folder, edited: Parts) -> list[Parts]:
    try:
        files = _media_in(project, edited) if is_folder(project, edited) else [edited]
        for parts in files:
            _check_type(project, parts)
    except FileNotFoundError:
        raise Refusal(f"{show(edited)} does not exist. Make the edited file first, then record it.") from None
    return files


def _media_in(project: Folder, parts: Parts) -> list[Parts]:
    with project.descend(parts) as folder:
        names = [entry.name for entry in folder.entries() if not entry.name.startswith(".")]
    media = [name for name in names if content.extension(name) in content.MEDIA_TYPES]
    if not media:
        raise Refusal(f"The folder {show(parts)} holds no pictures or clips. Name the one they are directly in.")
    if len(media) > MAX_FILES:
        raise Refusal(f"The folder {show(parts)} is over the limit of {MAX_FILES} media files. Split it.")
    return [paths.in_project("/".join((*parts, name)), None, show((*parts, name))) for name in media]


def _check_type(project: Folder, parts: Parts) -> None:
    with project.read(*parts) as file:
        found = content.sniff(file)
    if not (expected := content.MEDIA_TYPES.get(content.extension(parts[-1]))):
        raise Refusal(f"relative_path must be a folder, or end in one of {', '.join(content.MEDIA_TYPES)}.")
    if found != expected:
        raise Refusal(f"{show(parts)} holds {found}, not {expected}. Give it the matching extension.")
