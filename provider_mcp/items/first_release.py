"""Items that 0.1.0 made. It kept records alone, so an item is read from those of the files that bear its name."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

from provider_mcp.core.errors import Refusal
from provider_mcp.items.item import TOOL, Item, file_of, words_of
from provider_mcp.media.cut import Cut, Focus, Rendered, Rendition, Role, Slot
from provider_mcp.store import content
from provider_mcp.store.folder import Folder
from provider_mcp.store.records import ITEM_ENDING, Record, Stored, all_records, usable_records

_CROPPED = "card", "social"
_HERO_WIDTH = 1920  # Only a hero has a wider file.


def names(project: Folder) -> set[str]:
    records = (entry.record for entry in all_records(project) if isinstance(entry, Stored))
    return {each.item for each in records if each.item and _is_ours(each)}


def items_named(project: Folder, name: str) -> list[Item]:
    *path, stem = file_of(name, "")
    families: dict[tuple[str, bool], dict[str, Record]] = defaultdict(dict)
    with suppress(FileNotFoundError), project.descend(tuple(path)) as folder:
        for entry in folder.entries():
            if entry.name.startswith(stem) and ITEM_ENDING.match(ending := entry.name[len(stem) :]):
                for record in _records(project, folder, entry.name):
                    families[record.stock, ending.endswith(".jpg")][ending] = record
    return [_item(name, records) for records in families.values()]


def repeated(item: Item, asked: Cut) -> Item | None:
    """`item`, if 0.1.0 would have answered `asked` with it. A hero and a content photo shared their files."""
    crop = _cropped(asked.role, asked.focus) if asked.role in _CROPPED and item.kind == "photo" else None
    if (
        replace(asked, focus=None, format=None) != Cut(asked.role)
        or asked.format == "avif"
        or asked.role == "scrub"
        or crop != (item.cut if item.cut.role in _CROPPED else None)
        or (item.kind == "video" and len(item.digests) < 2)
    ):
        return None
    return item.model_copy(update={"cut": replace(item.cut, role=asked.role)})


def _cropped(role: Role, focus: Focus | None) -> Cut:
    """The centre was the default, and so is nobody's choice."""
    return Cut(role, focus=None if focus == (0.5, 0.5) else focus, format="webp")


def _is_ours(record: Record) -> bool:
    return record.schema_version == 2 and (record.recipe or {}).get("tool") == TOOL


def _records(project: Folder, folder: Folder, name: str) -> list[Record]:
    try:
        with folder.read(name) as file:
            digests = content.digests(file)
    except Refusal:  # Not a file.
        return []
    path = "/".join((*folder.parts, name))
    return [record for record in usable_records(project, digests) if _is_ours(record) and record.relative_path == path]


def _item(name: str, records: dict[str, Record]) -> Item:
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
            cut = _cropped(role, (focus[0], focus[1]))
        case _ if first.kind == "video":
            cut = Cut()
        case _:
            cut = Cut("hero" if files[-1].width > _HERO_WIDTH else "content", format="webp")
    return Item(
        stock=first.stock,
        origins=[first.origin],
        cut=cut,
        alt=words_of(name),
        rendered=Rendered(tuple(files), trimmed_to_seconds=first.trimmed_to_seconds),
        digests={ending: str(record.blake3) for ending, record in records.items()},
    )
