"""The numbered entries that a project keeps for each item's name. docs/provenance.md describes them."""

import re
from collections.abc import Iterator
from contextlib import suppress

from blake3 import blake3
from pydantic import ValidationError

from provider_mcp.core.errors import Refusal, explain
from provider_mcp.core.models import Model
from provider_mcp.store.folder import Folder
from provider_mcp.store.paths import Parts, show
from provider_mcp.store.records import MERGE_CONFLICT

ITEMS: Parts = (".neural-labs", "items")
MAX_ENTRY_BYTES = 256 * 1024


def entry_folder(name: str) -> Parts:
    return (*ITEMS, blake3(name.encode()).hexdigest(16))


def entry_folders(project: Folder) -> list[Parts]:
    with suppress(FileNotFoundError), project.descend(ITEMS) as folder:
        return [(*ITEMS, each.name) for each in folder.entries() if re.fullmatch("[0-9a-f]{32}", each.name)]
    return []


def read_entries[T: Model](project: Folder, parts: Parts, model: type[T]) -> Iterator[tuple[int, T]]:
    """Each with its number, the earliest first."""
    with suppress(FileNotFoundError), project.descend(parts) as folder:
        numbers = (re.fullmatch(r"([1-9][0-9]{0,8})\.json", each.name) for each in folder.entries())
        for number in sorted(int(found[1]) for found in numbers if found):
            with folder.read(f"{number}.json") as file:
                raw = file.read(MAX_ENTRY_BYTES)
            yield number, _parsed(raw, f"{show(parts)}/{number}.json", model)


def _parsed[T: Model](raw: bytes, path: str, model: type[T]) -> T:
    if MERGE_CONFLICT.search(raw):
        raise Refusal(
            f"{path} has a merge conflict: two branches changed one item. Keep one side whole: run git checkout "
            "--ours (or --theirs) on that file and on the item's files that conflict, and delete any later entries "
            "that the other side added to that folder."
        )
    try:
        return model.model_validate_json(raw.decode("utf-8-sig", "replace"))
    except ValidationError as error:
        raise Refusal(
            f"The item's entry {path} is unusable: {explain(error, most=1)}. If a later release wrote it, tell the "
            "operator to upgrade Neural Labs Tools; else restore it from a backup."
        ) from None
