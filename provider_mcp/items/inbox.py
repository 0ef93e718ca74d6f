"""The owner's files in a folder of a project. Reads, and never writes to the project."""

import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import BinaryIO, NamedTuple

from provider_mcp.core.errors import Refusal
from provider_mcp.core.text import clean
from provider_mcp.items.facts import Facts, Unusable
from provider_mcp.items.history import all_histories
from provider_mcp.items.runtime import Runtime
from provider_mcp.items.sheets import Sheet, make_sheet
from provider_mcp.items.sorting import examined
from provider_mcp.media.cut import Tile
from provider_mcp.store.folder import Folder
from provider_mcp.store.paths import MAX_DEPTH, MAX_NAME_BYTES, Parts, show
from provider_mcp.store.project import Project
from provider_mcp.workers.mailbox import memory_file

MAX_ENTRIES = 20_000


class FoundFile(NamedTuple):
    parts: Parts
    length: int = 0
    reason: str | None = None  # Why it is skipped without being opened. A folder is an entry only then.


@dataclass
class Contents:
    entries: list[FoundFile] = field(default_factory=list)  # A folder's own files come before its subfolders' files.
    folders: list[Parts] = field(default_factory=list)


def contents(project: Folder, typed: Parts) -> Contents:
    """Everything in a folder and below it."""
    found = Contents()
    try:
        folder = project.descend(_as_saved(project, typed))
    except FileNotFoundError:
        raise Refusal(
            f'{show(typed)} does not exist. folder is a path from the project\'s folder, which is ".".'
        ) from None
    with folder:
        _walk(folder, found)
    return found


def _walk(folder: Folder, found: Contents) -> None:
    room = MAX_ENTRIES - len(found.entries) - len(found.folders)
    if len(entries := folder.entries(max(0, room) + 1)) > room:
        raise Refusal(f"The folder is over the limit of {MAX_ENTRIES:,} files. List one of its subfolders.")
    spellings = Counter(visible(entry.name) for entry in entries)
    for entry in sorted(entries, key=lambda entry: entry.is_dir(follow_symlinks=False)):
        parts = (*folder.parts, entry.name)
        reason = _reason_to_skip(entry, len(parts))
        if visible(entry.name) != entry.name and spellings[visible(entry.name)] > 1:
            reason = "Only hidden characters tell its name from another. Rename it."
        try:
            if reason:
                found.entries.append(FoundFile(parts, reason=reason))
            elif entry.is_file(follow_symlinks=False):
                found.entries.append(FoundFile(parts, entry.stat(follow_symlinks=False).st_size))
            else:
                with folder.child(entry.name) as child:
                    found.folders.append(parts)
                    _walk(child, found)
        except OSError as error:
            found.entries.append(FoundFile(parts, reason=f"It cannot be read: {error.strerror}."))


def _reason_to_skip(entry: os.DirEntry[str], depth: int) -> str | None:
    is_folder = entry.is_dir(follow_symlinks=False)
    if not (is_folder or entry.is_file(follow_symlinks=False)):
        return "A symlink or a special file. Copy the real file here."
    if entry.name.startswith(".") or entry.name in ("__MACOSX", "node_modules"):
        return "A hidden or system folder." if is_folder else "A hidden file."
    if depth + is_folder > MAX_DEPTH:
        return f"What it holds is over {MAX_DEPTH} levels deep. Move it up."
    if len(os.fsencode(entry.name)) > MAX_NAME_BYTES:
        return f"Its name is over {MAX_NAME_BYTES} bytes. Rename it."
    return None


def open_typed(project: Folder, typed: Parts) -> BinaryIO:
    """Opens the file that a typed path means. Raises FileNotFoundError if there is none."""
    try:
        return project.read(*_as_saved(project, typed))
    except PermissionError:
        raise Refusal(f"{show(typed)} cannot be read. Make it readable with chmod.") from None


def _as_saved(project: Folder, typed: Parts) -> Parts:
    """A Mac saves accents apart from their letters, and a narrow space before "AM". Nobody types either."""
    saved: Parts = ()
    for name in typed:
        with project.descend(saved) as folder:
            if not folder.stat(name):
                alike = [entry.name for entry in folder.entries() if _as_typed(entry.name) == _as_typed(name)]
                if len(alike) > 1:
                    raise Refusal(f"Several files look like {show((*saved, name))}. Rename the one that is meant.")
                name = alike[0] if alike else name
        saved += (name,)
    return saved


def _as_typed(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(visible(name).split()))


def visible(name: str) -> str:
    """Without controls and hidden characters. Its spaces stay as they are, so that a shell finds the file too."""
    return "".join(sign for sign in name if clean(sign) or unicodedata.category(sign) == "Zs")


def names_by_digest(project: Project) -> dict[str, list[str]]:
    """The items in the site, by the digests of their originals."""
    names = defaultdict(list)
    for history in all_histories(project)[0]:
        for digest in {version.original_digest for version in history.present if history.is_live(version)}:
            if digest:
                names[digest].append(history.name)
    return names


async def sheet_of(runtime: Runtime, project: Folder, entries: Sequence[tuple[str, Parts | None]]) -> Sheet:
    """Each entry is a caption and a file. One that cannot be shown has the reason on its tile."""
    found = await examined(runtime, project, [parts for _, parts in entries if parts])
    gone = Unusable("Its files are gone or have changed.")
    shown = [(caption, found[parts] if parts else gone, "") for caption, parts in entries]
    return await sheet_of_stills(runtime, shown)


async def sheet_of_stills(runtime: Runtime, entries: Sequence[tuple[str, Facts | Unusable, str]]) -> Sheet:
    """Each entry is a path or a name, what is known of its file, and a remark to write on it."""
    with ExitStack() as held:
        tiles = []
        for path, facts, remark in entries:
            still = held.enter_context(memory_file())
            if isinstance(facts, Facts):
                still.write(facts.still)
            caption = _as_typed(path.rpartition("/")[2])
            tiles.append(Tile(caption, [still], facts.reason if isinstance(facts, Unusable) else remark))
        return await make_sheet(runtime, tiles)
