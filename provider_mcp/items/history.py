"""All that a name has stood for, and which of those files the site holds now.

Each change adds a numbered entry before it touches a file. So the last entry says what should be, and the
entries together say which files are ours to replace or remove.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Literal, NamedTuple

from blake3 import blake3
from pydantic import ValidationError

from provider_mcp.core.errors import Refusal, explain
from provider_mcp.core.models import Model
from provider_mcp.items import first_release
from provider_mcp.items.item import Family, Item, file_of, name_in
from provider_mcp.store import content
from provider_mcp.store.folder import Folder
from provider_mcp.store.paths import Parts, show
from provider_mcp.store.records import Record, records_of, usable_records
from provider_mcp.store.transaction import Transaction, changed, settle

ITEMS: Parts = (".neural-labs", "items")
MAX_ENTRY_BYTES = 256 * 1024


class Entry(Model):
    schema_version: Literal[1]
    name: str
    items: list[Item]


class Found(NamedTuple):
    stat: os.stat_result
    digest: str | None  # None: not a file.


class History:
    def __init__(self, project: Folder, name: str) -> None:
        self.name = name
        self._project = project
        self._folder = (*ITEMS, blake3(name.encode()).hexdigest(16))
        self._entries = dict(_entries(project, self._folder))
        states = [entry.items for entry in self._entries.values()] or [first_release.items_named(project, name)]
        self._states, self.items = states, states[-1]
        self.former = [item for items in reversed(states[:-1]) for item in items]
        made: dict[str, set[str]] = defaultdict(set)
        for item in (item for items in states for item in items):
            for ending, digest in item.digests.items():
                made[ending].add(digest)
        there = dict(self._look_for(list(made)))
        self.ours = {ending: found for ending, found in there.items() if found.digest in made[ending]}
        self._changed = {each for each in there.keys() - self.ours if not self._is_anothers(each, there[each].digest)}

    def is_live(self, item: Item) -> bool:
        """False once it is removed."""
        return any(ending in self.ours or ending in self._changed for ending in item.digests)

    def size(self, ending: str) -> int:
        return self.ours[ending].stat.st_size

    def is_whole(self, item: Item) -> bool:
        return all(self.holds(ending, digest) for ending, digest in item.digests.items())

    def holds(self, ending: str, digest: str) -> bool:
        return ending in self.ours and self.ours[ending].digest == digest

    def of(self, family: Family) -> Item | None:
        return next((item for item in self.items if item.family == family), None)

    def last_showing(self, identity: str, family: Family) -> Item | None:
        return next((it for it in (*self.items, *self.former) if it.family == family and it.is_from(identity)), None)

    def replaced_by(self, item: Item) -> Item | None:
        for later, earlier in pairwise(reversed(self._states)):
            if item not in earlier:
                return next((each for each in earlier if each not in later), None)
        return None

    def meant(self, family: Family | None = None) -> Item | None:
        """The item that the name alone means, or rather that of `family`."""
        return max(
            self.items,
            key=lambda item: (item.family == family, self.is_live(item), item.family != "social", item.kind == "photo"),
            default=None,
        )

    def refuse_changes_to(self, item: Item) -> None:
        for ending in item.digests:
            if ending in self._changed:
                raise changed(file_of(self.name, ending))

    def append(self, steps: Transaction, items: Sequence[Item]) -> None:
        """What 0.1.0 made is entered first, so that its files stay known as ours."""
        wanted = [list(items)] if self._entries or not self.items else [self.items, list(items)]
        settle(self._project, self._folder)
        for state in wanted:
            number = max(self._entries, default=0)
            if not number or self._entries[number].items != state:
                entry = self._entries[number + 1] = Entry(schema_version=1, name=self.name, items=state)
                steps.write((*self._folder, f"{number + 1}.json"), entry.model_dump_json(indent=2, exclude_none=True))

    def _is_anothers(self, ending: str, digest: str | None) -> bool:
        """As `hero-phone` may have a file name that `hero` has given up."""
        path = "/".join(file_of(self.name, ending))
        sound, _ = records_of(self._project, digest) if digest else ([], [])
        return any(record.relative_path == path and record.item not in (None, self.name) for _, record in sound)

    def _look_for(self, endings: list[str]) -> Iterator[tuple[str, Found]]:
        with suppress(FileNotFoundError), self._project.descend(file_of(self.name, "")[:-1]) as folder:
            for ending in endings:
                if stat := folder.stat(name := file_of(self.name, ending)[-1]):
                    digest = None
                    with suppress(Refusal, FileNotFoundError), folder.read(name) as file:
                        digest = content.fast_digest(file)
                    yield ending, Found(stat, digest)


def all_names(project: Folder) -> tuple[list[str], list[Refusal]]:
    """Also of removed items; and what kept others from being read."""
    names, faults = first_release.names(project), []
    with suppress(FileNotFoundError), project.descend(ITEMS) as folder:
        for child in (entry.name for entry in folder.entries() if re.fullmatch("[0-9a-f]{32}", entry.name)):
            try:
                if first := next(_entries(project, (*ITEMS, child)), None):
                    names.add(first[1].name)
            except Refusal as fault:
                faults.append(fault)
    return sorted(names), faults


def history_of(project: Folder, written: str) -> History | None:
    return History(project, name) if (name := name_in(written)) else None


def origins_of(project: Folder, name: str) -> tuple[list[Record], str | None]:
    """The records that an edit of this item inherits from, and the digest of its original."""
    if not (history := history_of(project, name)) or not (item := history.meant()):
        return [], None
    return usable_records(project, next(iter(item.digests.values()))), item.original_digest


def _entries(project: Folder, parts: Parts) -> Iterator[tuple[int, Entry]]:
    with suppress(FileNotFoundError), project.descend(parts) as folder:
        numbers = (re.fullmatch(r"([1-9][0-9]{0,8})\.json", entry.name) for entry in folder.entries())
        for number in sorted(int(found[1]) for found in numbers if found):
            with folder.read(f"{number}.json") as file:
                text = file.read(MAX_ENTRY_BYTES).decode("utf-8-sig", "replace")
            try:
                yield number, Entry.model_validate_json(text)
            except ValidationError as error:
                raise Refusal(
                    f"The item's entry {show(parts)}/{number}.json is unusable: {explain(error, most=1)}. If a later "
                    "release wrote it, tell the operator to upgrade Neural Labs Tools; else restore it from a backup."
                ) from None
