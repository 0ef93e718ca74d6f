"""All the versions that a name has had, and which of their files the site holds now.

Each change adds a numbered entry before it touches a file. So the entries together say which files these tools made,
and may therefore replace or remove.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise
from typing import Literal, NamedTuple

from provider_mcp.core.errors import Refusal
from provider_mcp.core.models import Model
from provider_mcp.items import first_release
from provider_mcp.items.item import Kind, file_of, name_in
from provider_mcp.items.version import Version
from provider_mcp.store import content
from provider_mcp.store.entries import entry_folder, entry_folders, read_entries
from provider_mcp.store.paths import Parts, show
from provider_mcp.store.project import Project
from provider_mcp.store.records import is_at, records_of
from provider_mcp.store.transaction import Transaction, changed, sync_folder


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
        self._folder = entry_folder(name)
        self.entries = dict(read_entries(project, self._folder, Entry))
        self._states = [entry.items for entry in self.entries.values()] or [first_release.versions(project, name)]
        self.versions = [version for state in reversed(self._states) for version in state]  # The latest first.
        made = {each for version in self.versions for each in version.digests.items()}
        found = dict(self._look_for({ending for ending, _ in made}))
        self.ours = {ending: file for ending, file in found.items() if (ending, file.digest) in made}
        others = found.keys() - self.ours
        self._changed = {ending for ending in others if not self._is_anothers(ending, found[ending].digest)}
        self.last_entered = self._states[-1]
        kinds = sorted({version.kind for version in self.versions})
        self.present = list(filter(None, map(self._present_version, kinds)))  # One for each item, also a removed one.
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
        """The latest version of each picture that an item showed: hero#1, hero#2 and so on, in order of first use."""
        latest = {(each.kind, each.original): each for each in reversed(self.versions) if each.original}
        return {f"{self.name}#{number}": version for number, version in enumerate(latest.values(), start=1)}

    def predecessor(self, version: Version) -> Version | None:
        """The version whose place it took."""
        for after, before in pairwise(reversed(self._states)):
            if version not in before:  # This change brought it in.
                return next((each for each in before if each not in after), None)
        return None

    def took_from_a_look(self, original: str | None) -> bool:
        """Whether 0.2.0 may have taken this original for stock by its look. It did not record that it had."""
        old = [each for entry in self.entries.values() if entry.schema_version == 1 for each in entry.items]
        stock_keys = {version.stock_key for version in old if version.original == original}
        return stock_keys == {None}

    def refuse_changes_to(self, version: Version) -> None:
        for ending in version.digests:
            if ending in self._changed:
                raise changed(self.file(ending))

    def append(self, steps: Transaction, versions: list[Version]) -> None:
        if self.present and not self.entries:  # What 0.1.0 made is entered first, so that its files stay known.
            self._enter(steps, self.present)
        self._enter(steps, versions)

    def sync(self) -> None:
        """Makes durable what an earlier run wrote, since it may have been killed just before it did."""
        for folder in self._folder, self.file("")[:-1]:
            sync_folder(self.project, folder)

    def _enter(self, steps: Transaction, versions: list[Version]) -> None:
        number = max(self.entries, default=0)
        if not number or self.entries[number].items != versions:
            entry = self.entries[number + 1] = Entry(schema_version=2, name=self.name, items=versions)
            steps.write(self.entry_path(number + 1), entry.model_dump_json(indent=2, exclude_none=True))

    def _present_version(self, kind: Kind) -> Version | None:
        """The one in the last entry, unless the site holds another whole, as it does after a restore from git."""
        last = next((version for version in self.last_entered if version.kind == kind), None)
        whole = [version for version in self.versions if version.kind == kind and self.is_whole(version)]
        # If several are whole, prefer one with files that the last lacks, since only a restore brings those back.
        return max(
            whole, key=lambda version: not last or not version.digests.keys() <= last.digests.keys(), default=last
        )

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


def version_named(project: Project, written: str, kind: Kind | None = None) -> Version | None:
    """`hero` is that item as it is now, and `hero#2` the second picture that it has had."""
    bare, mark, number = written.partition("#")
    if not (name := name_in(project.layout, bare)):
        return None
    history = History(project, name)
    return history.pictures().get(f"{name}#{number}") if mark else history.meant(kind)


def all_histories(project: Project) -> tuple[list[History], list[Refusal]]:
    """The histories by name, those of removed items included, and the faults that kept others from being read."""
    names, histories, faults = first_release.names(project), [], []
    for folder in entry_folders(project):
        try:
            names.update(entry.name for _, entry in islice(read_entries(project, folder, Entry), 1))
        except Refusal as fault:
            faults.append(fault)
    for name in sorted(names):
        try:
            histories.append(History(project, name))
        except Refusal as fault:
            faults.append(fault)
    return [history for history in histories if history.present], faults
