"""What a copy of an owner's picture owes. One picture can be in several items, each with a credit of its own."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from provider_mcp.core.errors import Refusal
from provider_mcp.core.models import Model
from provider_mcp.store.entries import entry_folders, read_entries
from provider_mcp.store.project import Project
from provider_mcp.store.records import Origin, Record, is_at


class _CreditedVersion(Model):
    origins: list[Origin]


class _CreditedEntry(Model):
    items: list[_CreditedVersion]


class OwnersCredits:
    def __init__(self, project: Project, records: Iterable[Record]) -> None:
        self._project = project
        self._of_items: dict[str, list[Record]] = defaultdict(list)  # By origin.
        for record in records:
            if record.item and not record.is_stock:
                self._of_items[record.origin_key].append(record)

    def owed_by_copy(self, resembled: Iterable[Record]) -> list[Record]:
        """The credits of the picture's items that are in the site, or else the last credit that each item gave it."""
        owed = []
        for record in resembled:
            records = self._of_items.get(record.origin_key, [])
            in_site = [each for each in records if is_at(self._project, each, each.place(self._project.layout))]
            last_given = (each for each in records if (each.origin_key, each.attribution_text) in self._last_given)
            owed += in_site or list(last_given) or records or [record]
        return owed

    @cached_property
    def _last_given(self) -> set[tuple[str, str]]:
        given: set[tuple[str, str]] = set()
        for folder in entry_folders(self._project):
            words: dict[str, set[str]] = {}
            with suppress(Refusal):
                for _, entry in read_entries(self._project, folder, _CreditedEntry):
                    origins = [origin for version in entry.items for origin in version.origins]
                    for key in {origin.origin_key for origin in origins}:
                        words[key] = {origin.attribution_text for origin in origins if origin.origin_key == key}
            given |= {(key, each) for key in words for each in words[key]}
        return given
