"""All the versions that a name has had, and which of their files the site holds now.

Each change adds a numbered entry before it touches a file. So the entries together say which files these tools made,
and may therefore replace or remove.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Literal, NamedTuple

from blake3 import blake3
from pydantic import ValidationError

from provider_mcp.core.errors import Refusal, explain
from provider_mcp.core.models import Model
from provider_mcp.items import first_release
from provider_mcp.items.item import Kind, file_of
from provider_mcp.items.version import Version
from provider_mcp.store import content
from provider_mcp.store.paths import Parts, show
from provider_mcp.store.project import Project
from provider_mcp.store.records import is_at, records_of
from provider_mcp.store.transaction import Transaction, changed, settle

ITEMS: Parts = (".neural-labs", "items")
MAX_ENTRY_BYTES = 256 * 1024


class Entry(Model):
    schema_version: Literal[1, 2]
    name: str
    items: list[Version]  # One for each kind of item that has this name.


class SiteFile(NamedTuple):
    stat: os.stat_result
    digest: str | None  # None for a symlink or a folder.


class History:
    def __init__(self, project: Project, name: str) -> None:
        self.project, self.name = project, name
        self._folder = (*ITEMS, blake3(name.encode()).hexdigest(16))
        self.entries = dict(_entries(project, self._folder))
        self._states = [entry.items for entry in self.entries.values()] or [first_release.versions(project, name)]
        self.versions = [version for state in reversed(self._states) for version in state]  # The latest first.
        made = {each for version in self.versions for each in version.digests.items()}
        found = dict(self._look_for({ending for ending, _ in made}))
        self.ours = {ending: file for ending, file in found.items() if (ending, file.digest) in made}
        others = found.keys() - self.ours
        self._changed = {ending for ending in others if not self._is_anothers(ending, found[ending].digest)}
        self.present = max(reversed(self._states), key=self._support_in_site)
        if not self.ours:
            self._refuse_misplaced()

    def file(self, ending: str) -> Parts:
        return file_of(self.project.layout, self.name, ending)

    def entry_path(self, number: int) -> Parts:
        return (*self._folder, f"{number}.json")

    def is_live(self, version: Version) -> bool:
        """False once the item is removed."""
        return any(ending in self.ours or ending in self._changed for ending in version.digests)

    def is_whole(self, version: Version) -> bool:
        return not self.missing(version)

    def missing(self, version: Version) -> list[str]:
        """The endings of its files that are absent from the site, or hold other bytes there."""
        held = {ending: file.digest for ending, file in self.ours.items()}
        return [ending for ending, digest in version.digests.items() if held.get(ending) != digest]

    def of(self, kind: Kind) -> Version | None:
        return next((version for version in self.present if version.kind == kind), None)

    def meant(self, kind: Kind | None = None) -> Version | None:
        """The item of `kind`. Without one, a live item goes before a removed one, then a photo, then a clip."""
        return max(
            self.present,
            key=lambda each: (each.kind == kind, self.is_live(each), each.kind == "photo", each.kind == "video"),
            default=None,
        )

    def pictures(self) -> dict[str, Version]:
        """The latest version of each original, as hero#1, hero#2 and so on in the order of their first use."""
        latest = {version.original: version for version in reversed(self.versions) if version.original}
        return {f"{self.name}#{number}": version for number, version in enumerate(latest.values(), start=1)}

    def predecessor(self, version: Version) -> Version | None:
        for later, earlier in pairwise(reversed(self._states)):
            if version not in earlier:
                return next((each for each in earlier if each not in later), None)
        return None

    def refuse_changes_to(self, version: Version) -> None:
        for ending in version.digests:
            if ending in self._changed:
                raise changed(self.file(ending))

    def append(self, steps: Transaction, versions: list[Version], unless_present: bool = False) -> None:
        """What 0.1.0 made is entered first, so that its files stay known as ours."""
        settle(self.project, self._folder)
        if unless_present and versions == self.present:
            return
        for state in [versions] if self.entries or not self.present else [self.present, versions]:
            number = max(self.entries, default=0)
            if not number or self.entries[number].items != state:
                entry = self.entries[number + 1] = Entry(schema_version=2, name=self.name, items=state)
                steps.write(self.entry_path(number + 1), entry.model_dump_json(indent=2, exclude_none=True))

    def _support_in_site(self, state: list[Version]) -> tuple[int, bool]:
        """The last entry holds unless the site's files say otherwise, as they do after a restore from git.

        The state with the most whole versions wins. In a tie, one whose files the last change took away is back.
        """
        whole = [version for version in state if self.is_whole(version)]
        latest = {ending for version in self._states[-1] for ending in version.digests}
        return len(whole), any(version.digests.keys() - latest for version in whole)

    def _is_anothers(self, ending: str, digest: str | None) -> bool:
        """Whether another item owns this file. hero-phone-828.avif can belong to the item hero-phone."""
        records = [record for _, record in records_of(self.project, digest)[0]] if digest else []
        place, layout = self.file(ending), self.project.layout
        return any(each.item not in (None, self.name) and each.place(layout) == place for each in records)

    def _look_for(self, endings: set[str]) -> Iterator[tuple[str, SiteFile]]:
        with suppress(FileNotFoundError), self.project.descend(self.file("")[:-1]) as folder:
            for ending in sorted(endings):
                if stat := folder.stat(name := self.file(ending)[-1]):
                    digest = None
                    with suppress(Refusal, FileNotFoundError), folder.read(name) as file:
                        digest = content.fast_digest(file)
                    yield ending, SiteFile(stat, digest)

    def _refuse_misplaced(self) -> None:
        """An item whose files lie where an earlier layout had them is not a removed one."""
        for digest in (next(iter(version.digests.values())) for version in self.present):
            for _, record in records_of(self.project, digest)[0]:
                if record.item == self.name and is_at(self.project, record, record.first_place):
                    raise Refusal(
                        f"The files of {self.name} are in {show(record.first_place[:-1])}/, but neural-labs.toml "
                        f"now puts them in {show(self.file('')[:-1])}/. Move them there, or change that file back."
                    )


def all_histories(project: Project) -> tuple[list[History], list[Refusal]]:
    """In the order of their names, also of removed items; and what kept others from being read."""
    names, histories, faults = first_release.names(project), [], []
    with suppress(FileNotFoundError), project.descend(ITEMS) as folder:
        for child in (entry.name for entry in folder.entries() if re.fullmatch("[0-9a-f]{32}", entry.name)):
            try:
                if first := next(_entries(project, (*ITEMS, child)), None):
                    names.add(first[1].name)
            except Refusal as fault:
                faults.append(fault)
    for name in sorted(names):
        try:
            histories.append(History(project, name))
        except Refusal as fault:
            faults.append(fault)
    return [history for history in histories if history.present], faults


def _entries(project: Project, parts: Parts) -> Iterator[tuple[int, Entry]]:
    with suppress(FileNotFoundError), project.descend(parts) as folder:
        numbers = (re.fullmatch(r"([1-9][0-9]{0,8})\.json", entry.name) for entry in folder.entries())
        for number in sorted(int(found[1]) for found in numbers if found):
            with folder.read(f"{number}.json") as file:
                text = file.read(MAX_ENTRY_BYTES).decode("utf-8-sig", "replace")
            yield number, _parsed(text, f"{show(parts)}/{number}.json")


def _parsed(text: str, path: str) -> Entry:
    if re.search("^<{7} ", text, re.MULTILINE):
        raise Refusal(
            f"{path} has a merge conflict: two branches changed one item. Keep one side whole, with git checkout "
            "--ours (or --theirs) on that file and on each of the item's files that is in conflict."
        )
    try:
        return Entry.model_validate_json(text)
    except ValidationError as error:
        raise Refusal(
            f"The item's entry {path} is unusable: {explain(error, most=1)}. If a later release wrote it, tell the "
            "operator to upgrade Neural Labs Tools; else restore it from a backup."
        ) from None
