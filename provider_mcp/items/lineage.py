"""Settles what an edited file was made from: by the source's bytes, else by a look, else not at all.

A path or a date proves nothing, since files are moved over each other. They only suggest whom to ask about.
"""

import stat
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from provider_mcp.core.errors import Refusal
from provider_mcp.core.text import clean
from provider_mcp.items.history import version_named
from provider_mcp.site.origins import Examined
from provider_mcp.store import content
from provider_mcp.store.folder import Folder
from provider_mcp.store.paths import Parts, show
from provider_mcp.store.project import Project
from provider_mcp.store.records import (
    RECORDS,
    Damaged,
    Record,
    read_record,
    records_of,
    sound_records,
    usable_records,
)

_MOST_NAMED = 5


class Parent(NamedTuple):
    record: Record
    digest: str | None  # The BLAKE3 of what the edit was made from.


class Lineage:
    """For the files of one call. `to_examine` holds the source if that has no record, so that its look must tell."""

    def __init__(self, project: Project, source: Parts, in_place: bool) -> None:
        self._project, self._source = project, source
        self.to_examine: list[Parts] = []
        self._named = [] if in_place else self._resolve()

    def learn(self, examined: Sequence[Examined]) -> None:
        """Takes what was found of `to_examine`."""
        for source in examined:
            self._named = [] if source.resemblance.tied else self._parents_in(source.resemblance.closest)

    def parents_of(self, parts: Parts, file: Examined) -> list[Parent]:
        """One for each origin: a collage has several."""
        recorded = usable_records(self._project, file.digests)
        closest, tied, resembled = file.resemblance
        # These tools made the file, so its bytes settle it.
        if recorded and not any(record.is_edit for record in recorded):
            closest, tied, resembled = recorded, False, _origin_keys(recorded)
        named = _origin_keys(parent.record for parent in self._named)
        in_edits = _origin_keys(record for record in recorded if record.is_edit)
        strangers = [record for record in closest if record.origin_key not in in_edits]
        if named and strangers and named.isdisjoint(resembled):
            raise self._mistaken(parts, strangers)

        # A killed call may have recorded only part of a collage, so the look still counts once there are records.
        settled = not tied and _origin_keys(recorded) | named <= _origin_keys(closest)
        parents = (self._parents_in(closest) if settled else []) + self._named or _as_parents(recorded)
        if not parents:
            raise self._unsettled(parts, closest)
        by_origin = {parent.record.origin_key: parent for parent in parents}
        return [by_origin[key] for key in sorted(by_origin)]

    def _resolve(self) -> list[Parent]:
        """The source may be a record, a file, an item's name, or a folder, which leaves it to each file's look."""
        source = self._source
        if is_folder(self._project, source):
            return self._of_item()
        try:
            if source[: len(RECORDS)] == RECORDS:
                with self._project.descend(source[:-1]) as folder:
                    stored = read_record(folder, source[-1])
                if isinstance(stored, Damaged):
                    raise stored.refusal()
                return self._parents_in([stored.record])
            with self._project.read(*source) as file:
                digests = content.digests(file)
        except FileNotFoundError:
            if not (parents := self._of_item()) and not self._once_at(source):
                raise Refusal(
                    f"{show(source)} is neither a file nor an item. Give source_path as a path from the project's "
                    "folder, or as a name from site_list_media."
                ) from None
            return parents
        if not (records := usable_records(self._project, digests)):
            self.to_examine.append(source)
        return [Parent(record, digests.blake3) for record in records]

    def _of_item(self) -> list[Parent]:
        if not (version := version_named(self._project, "/".join(self._source))):
            return []
        records = usable_records(self._project, next(iter(version.digests.values())))
        return [Parent(record, version.original_digest or record.blake3) for record in records]

    def _parents_in(self, records: Iterable[Record]) -> list[Parent]:
        """Every origin that the files of these records have."""
        files = dict.fromkeys(record.digests for record in records)
        return _as_parents(record for digests in files for record in usable_records(self._project, digests))

    def _once_at(self, *places: Parts) -> list[Record]:
        return [record for record in sound_records(self._project) if record.place(self._project.layout) in places]

    def _mistaken(self, parts: Parts, seen: Sequence[Record]) -> Refusal:
        return Refusal(
            f"{show(parts)} does not look like {show(self._source)}, but like other media. Repeat the call with the "
            f"source_path of that: {self._choices(seen)}. If it shows both, make this call again afterwards."
        )

    def _unsettled(self, parts: Parts, seen: Sequence[Record]) -> Refusal:
        if not (candidates := seen or self._once_at(self._source, parts)):
            return Refusal(
                f"{show(self._source)} has no provenance record, and looks like nothing that has one. Give the "
                "source_path of the file or item that it was made from. The owner's own photos need no record."
            )
        return Refusal(
            f"Neither the bytes nor the look of {show(parts)} settle what it was made from. Repeat the call with the "
            f"source_path of its item, or of one of these: {self._choices(candidates)}. If it is the owner's own, "
            "record nothing, and give it a file name that stock has not had."
        )

    def _choices(self, records: Iterable[Record]) -> str:
        """Each with a path that works as source_path, and passes on all the credits that are named."""
        choices: dict[frozenset[str], str] = {}
        for record in records:
            sound, _ = records_of(self._project, record.digests)
            together = [stored.record for stored in sound]
            words = credits_of(together) or "the owner's picture"
            choices.setdefault(
                _origin_keys(together),
                f"{show(sound[0].parts)} ({words}, at {clean(record.page_url or record.relative_path)})",
            )
        return "; ".join(list(choices.values())[:_MOST_NAMED])


def credits_of(records: Iterable[Record]) -> str:
    return clean("; ".join(sorted({record.attribution_text for record in records} - {""})))


def is_folder(project: Folder, parts: Parts) -> bool:
    return bool((entry := project.stat(*parts)) and stat.S_ISDIR(entry.st_mode))


def _origin_keys(records: Iterable[Record]) -> frozenset[str]:
    return frozenset(record.origin_key for record in records)


def _as_parents(records: Iterable[Record]) -> list[Parent]:
    return [Parent(record, record.blake3) for record in records]
