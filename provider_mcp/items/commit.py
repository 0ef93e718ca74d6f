"""Brings a project's files into line with an item: records, original, entry, and only then the site."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from provider_mcp.core.errors import Refusal
from provider_mcp.items.history import History
from provider_mcp.items.item import Item, file_of
from provider_mcp.items.originals import Original, damaged
from provider_mcp.store import content
from provider_mcp.store.folder import Folder
from provider_mcp.store.paths import Parts
from provider_mcp.store.records import ORIGINALS, Record
from provider_mcp.store.staging import Staged, clear_leftovers
from provider_mcp.store.transaction import settle, taken, transaction


class Made(NamedTuple):
    original: Original
    files: Mapping[str, Staged]  # By ending.
    records: Sequence[Record]


def survey(project: Folder, name: str) -> History:
    """At a moment when no change is half done."""
    with project.locked():
        clear_leftovers(project)
        return History(project, name)


def commit(
    project: Folder, name: str, item: Item, made: Made | None, gives_way: Callable[[History], Item | None]
) -> None:
    """`gives_way` tells, under the lock, which item this one takes the place of; or it refuses."""
    files = made.files if made else {}
    for staged in (*files.values(), made and made.original.staged):
        if staged:
            staged.sync()
    with transaction(project) as steps:
        history = History(project, name)
        old = gives_way(history)
        items = [each for each in history.items if each is not old and each.family != item.family] + [item]
        missing = [ending for ending, digest in item.digests.items() if not history.holds(ending, digest)]
        if not files.keys() >= set(missing):
            raise Refusal("Another call changed this item meanwhile. Repeat this one.")
        ours = history.ours if old else {}
        new = {file_of(name, ending): files[ending] for ending in missing if ending not in ours}
        _refuse_taken(project, new)
        if made:
            original = _unless_kept(project, made.original)
            for record in made.records:
                steps.record(record)
            steps.link(original)
        history.append(steps, sorted(items, key=lambda each: each.family))
        wanted = {ending for each in items for ending in each.digests}
        swaps = [ending for ending in missing if ending in ours] + [ending for ending in ours if ending not in wanted]
        steps.link(new)
        steps.supersede({file_of(name, ending): (ours[ending].stat, files.get(ending)) for ending in swaps})
        if not missing and not swaps:
            settle(project, file_of(name, "")[:-1])


def remove(project: Folder, name: str) -> list[Item]:
    with transaction(project) as steps:
        clear_leftovers(project)
        history = History(project, name)
        if not history.items:
            raise Refusal(f"There is no item named {name}. site_list_media gives the names.")
        for item in history.items:
            history.refuse_changes_to(item)
        history.append(steps, history.items)
        steps.supersede({file_of(name, ending): (found.stat, None) for ending, found in history.ours.items()})
        if not history.ours:
            settle(project, file_of(name, "")[:-1])
        return history.items


def can_come_back(project: Folder, item: Item) -> bool:
    with suppress(OSError, Refusal), project.descend(ORIGINALS) as folder:
        return bool(item.original and folder.stat(item.original))
    return False


def _refuse_taken(project: Folder, paths: Iterable[Parts]) -> None:
    for parts in paths:
        with suppress(FileNotFoundError), project.descend(parts[:-1]) as folder:
            if folder.stat(parts[-1]):
                raise taken(parts)


def _unless_kept(project: Folder, original: Original) -> dict[Parts, Staged]:
    if original.staged:
        try:
            with project.read(*original.parts) as kept:
                if content.fast_digest(kept) != original.digests.blake3:
                    raise damaged(original.parts)
        except FileNotFoundError:
            return {original.parts: original.staged}
    settle(project, original.parts[:-1])
    return {}
