"""The listing of a folder of the owner's files, for site_list_media."""

import math
from collections.abc import Sequence
from typing import Literal

from provider_mcp.core.concurrency import in_thread
from provider_mcp.core.models import MAX_RESULT_CHARACTERS, Model
from provider_mcp.core.text import one_note
from provider_mcp.items import inbox, sorting
from provider_mcp.items.facts import Facts, Unusable
from provider_mcp.items.runtime import Runtime
from provider_mcp.items.sorting import COMPARED_AT_ONCE
from provider_mcp.store import paths
from provider_mcp.store.paths import Parts
from provider_mcp.store.project import Project
from provider_mcp.tools.listing import IN_A_LIST, ON_A_SHEET, File, Listing, first

WAIT_SECONDS = 30.0  # After which no further file is begun.
SMALL_SIDE = 800  # Below this, a picture is soft even across a phone.
_MOST_FOLDERS, _MOST_USES = 20, 6
_ROOM = MAX_RESULT_CHARACTERS - 600  # The rest is for the note and the sheet's path.
Flag = Literal["blurry", "small"]


class SourceFile(File):
    used_as: list[str] | None
    duplicate_of: str | None
    flags: list[Flag] | None


class Skipped(Model):
    path: str
    reason: str


class Files(Listing):
    listing = "files"

    status: Literal["working"] | None = None
    files: list[SourceFile] | None = None
    skipped: list[Skipped] | None = None
    folders: list[str] | None = None


async def list_folder(
    runtime: Runtime, project: Project, folder: str, skip: int, preview: bool, patient: bool
) -> Files:
    """A `patient` call waits for all the work."""
    contents = await in_thread(inbox.contents, project, paths.in_project(folder, project.path, "folder"))
    # All of a batch is examined for any page of it, since a file's best copy may be on a later page.
    start = skip - skip % COMPARED_AT_ONCE
    batch = contents.entries[start : start + COMPARED_AT_ONCE]
    lengths = {entry.parts: entry.length for entry in batch if not entry.reason}
    found = await sorting.examined(runtime, project, list(lengths), math.inf if patient else WAIT_SECONDS)
    if len(found) < len(lengths):
        return Files(status="working", note=f"{len(found)} of {len(lengths)} files are examined. Repeat this call.")
    usable = {parts: facts for parts in lengths if isinstance(facts := found[parts], Facts)}
    better = await sorting.duplicates(runtime, usable, lengths)
    used = await in_thread(inbox.names_by_digest, project)

    def described(entry: inbox.FoundFile) -> SourceFile | Skipped:
        facts = Unusable(entry.reason) if entry.reason else found[entry.parts]
        if isinstance(facts, Unusable):
            return Skipped(path=_path(entry.parts), reason=facts.reason)
        return _source(entry, facts, used.get(facts.digest, []), better.get(entry.parts))

    folders = first([_path(parts) for parts in contents.folders], _MOST_FOLDERS) if not skip else []
    room = _ROOM - len(Files(folders=folders).compact())
    sources_first = sorted(map(described, batch), key=lambda each: isinstance(each, Skipped))
    page = _page(sources_first[skip - start :], ON_A_SHEET if preview else IN_A_LIST, room)
    files, skipped = ([each for each in page if isinstance(each, kind)] for kind in (SourceFile, Skipped))
    note = _note(skip + len(page), len(contents.entries))
    result = Files(files=files, skipped=skipped or None, folders=folders or None, note=note)
    if preview and result.files:
        by_path = {_path(parts): facts for parts, facts in usable.items()}
        tiles = [(file.path, by_path[file.path], _remark(file, result.files)) for file in result.files]
        sheet = await inbox.sheet_of_stills(runtime, tiles)
        result.sheet, result.jpeg = str(sheet.path), sheet.jpeg
    return result


def _path(parts: Parts) -> str:
    return inbox.visible("/".join(parts))


def _source(entry: inbox.FoundFile, facts: Facts, names: list[str], better: Parts | None) -> SourceFile:
    flags: dict[Flag, bool] = {"blurry": facts.is_blurry, "small": max(facts.size) < SMALL_SIDE and not facts.is_vector}
    return SourceFile(
        path=_path(entry.parts),
        width=facts.size.width,
        height=facts.size.height,
        bytes=entry.length,
        used_as=first(names, _MOST_USES) or None,
        duplicate_of=_path(better) if better else None,
        flags=[flag for flag, applies in flags.items() if applies] or None,
    )


def _page(entries: Sequence[SourceFile | Skipped], most_sources: int, room: int) -> Sequence[SourceFile | Skipped]:
    """The first of them that fit, and at least one."""
    sources = 0
    for count, entry in enumerate(entries):
        sources += isinstance(entry, SourceFile)
        room -= len(entry.model_dump_json(exclude_none=True)) + 1
        if count and (sources > most_sources or room < 0):
            return entries[:count]
    return entries


def _note(end: int, total: int) -> str | None:
    """Skipped files count too, so that each is on exactly one page."""
    notes = [f"There are {total}: skip {end} for the next."] if end < total else []
    if total > COMPARED_AT_ONCE:
        notes.append(f"Duplicates are sought only within each {COMPARED_AT_ONCE} files.")
    return one_note(notes)


def _remark(file: SourceFile, on_sheet: Sequence[SourceFile]) -> str:
    remarks: list[str] = [*(file.flags or ())]
    if file.duplicate_of:
        numbers = {each.path: f" of {number}" for number, each in enumerate(on_sheet, start=1)}
        remarks.append("duplicate" + numbers.get(file.duplicate_of, ""))
    return ", ".join(remarks + ["used"] * bool(file.used_as))
