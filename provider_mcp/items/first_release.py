"""Items that 0.1.0 made. It kept records alone, so an item is read from those of the files that bear its name."""

from collections import defaultdict
from contextlib import suppress

from provider_mcp.core.errors import Refusal
from provider_mcp.items.item import file_of, words_of
from provider_mcp.items.version import Version
from provider_mcp.media.cut import Cut, Rendered, Rendition, Role, Slot
from provider_mcp.store import content
from provider_mcp.store.folder import Folder
from provider_mcp.store.layout import Layout
from provider_mcp.store.project import Project
from provider_mcp.store.records import ITEM_ENDING, Record, sound_records, usable_records

_HERO_WIDTH = 1920  # Only a hero has a wider file.


def names(project: Folder) -> set[str]:
    return {each.item for each in sound_records(project) if each.item and _is_of_an_item(each)}


def versions(project: Project, name: str) -> list[Version]:
    """Also where its files still lie in site/assets after a change of layout, so that they are not overlooked."""
    by_item: dict[tuple[str, bool], dict[str, Record]] = defaultdict(dict)
    for *path, stem in {file_of(layout, name, "") for layout in (project.layout, Layout())}:
        with suppress(FileNotFoundError), project.descend(tuple(path)) as folder:
            for entry in folder.entries():
                if entry.name.startswith(stem) and ITEM_ENDING.match(ending := entry.name[len(stem) :]):
                    for record in _records(project, folder, entry.name):
                        if record.first_place == file_of(Layout(), name, ending):
                            by_item[record.origin_key, ending.endswith(".jpg")][ending] = record
    return sorted((_version(name, records) for records in by_item.values()), key=lambda version: version.kind)


def _is_of_an_item(record: Record) -> bool:
    return record.schema_version == 2 and bool(record.item)


def _records(project: Folder, folder: Folder, name: str) -> list[Record]:
    try:
        with folder.read(name) as file:
            digests = content.digests(file)
    except Refusal:  # Not a file.
        return []
    return [record for record in usable_records(project, digests) if _is_of_an_item(record)]


def _version(name: str, records: dict[str, Record]) -> Version:
    slots: dict[str, Slot] = {".mp4": "video", "-poster.webp": "poster"}
    files = sorted(
        (
            Rendition(ending, slots.get(ending, "main"), each.width or 1, each.height or 1)
            for ending, each in records.items()
        ),
        key=lambda file: (file.slot == "poster", file.width),
    )
    first = records[files[0].ending]
    role: Role
    match first.recipe:
        case {"crop": "card" | "social" as role, "focus": list() as focus}:
            # The centre was the default, so nobody chose it.
            cut = Cut(role, focus=None if focus == [0.5, 0.5] else (focus[0], focus[1]), format="webp")
        case _ if first.kind == "video":
            cut = Cut()
        case _:
            cut = Cut("hero" if files[-1].width > _HERO_WIDTH else "content", format="webp")
    return Version(
        stock_key=first.origin_key,
        origins=[first.origin],
        cut=cut,
        alt=words_of(name),
        rendered=Rendered(tuple(files), trimmed_to_seconds=first.trimmed_to_seconds),
        digests={ending: str(record.blake3) for ending, record in records.items()},
    )
