"""Knows a file that has no record by its look. For workers only; the decoders load when they are first needed."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, NamedTuple

lazy from PIL import Image

from provider_mcp.store import content
from provider_mcp.store.content import Digests
from provider_mcp.store.paths import Parts
from provider_mcp.store.project import Project, open_project
from provider_mcp.store.records import Origin, Record, is_at, not_overruled, sound_records, stock_origins
lazy from provider_mcp.media import look
lazy from provider_mcp.media.gallery import Gallery, Known


class Resemblance(NamedTuple):
    closest: Sequence[Record] = ()  # One for each origin that the picture shows, the owner's pictures among them.
    tied: bool = False  # Some of those look the same, so the picture may show only one of them.
    origin_keys: frozenset[str] = frozenset()  # Of all that it resembles, also those that a closer one beat.


class Examined(NamedTuple):
    digests: Digests
    look: str | None
    resemblance: Resemblance


def stock_in(project_path: Path, file: BinaryIO) -> list[Origin]:
    """A job: the stock among `Origins.by_look`. Nothing is decoded in a project that has none."""
    with open_project(project_path) as project:
        records = list(sound_records(project))
        found = Origins(project, records).by_look(file) if any(record.is_stock for record in records) else []
    return [origin.model_copy(update={"basis": "look"}) for origin in stock_origins(found)]


def examine(project_path: Path, files: Sequence[Parts]) -> list[Examined]:
    """A job. The files' own records are left out, so that recording them does not change the answer."""
    with open_project(project_path) as project:
        seen = []
        for parts in files:
            with project.read(*parts) as file:
                seen.append((content.digests(file), look.thumbnail(file)))
        examined = {digests.sha256 for digests, _ in seen}
        origins = Origins(project, (record for record in sound_records(project) if record.sha256 not in examined))
        return [Examined(digests, look.packed(grey) if grey else None, origins.of(grey)) for digests, grey in seen]


class Origins:
    """`project` must stay open while this is in use."""

    def __init__(self, project: Project, records: Iterable[Record]) -> None:
        self._project = project
        self._files: dict[str, list[Record]] = defaultdict(list)
        for record in not_overruled(list(records)):
            self._files[record.sha256].append(record)

    def by_look(self, file: BinaryIO) -> list[Record]:
        """A record for each origin that this is a resized, converted, cropped or mirrored copy of."""
        return list(self.of(look.thumbnail(file)).closest)

    def of(self, thumbnail: Image.Image | None) -> Resemblance:
        if not thumbnail:
            return Resemblance()
        gallery, files = self._gallery
        matches, best, tied = gallery.find(thumbnail)
        closest = {record.origin_key: record for match in reversed(best) for record in files[match.number]}
        keys = frozenset(key for match in matches for key in match.makers)
        return Resemblance([closest[key] for key in sorted(closest)], tied, keys)

    @cached_property
    def _gallery(self) -> tuple[Gallery, list[list[Record]]]:
        """Also the records of each picture in it."""
        known: dict[object, tuple[Known, list[Record]]] = {}
        for records in sorted(self._files.values(), key=lambda records: (records[0].bytes, records[0].sha256)):
            makers = frozenset(record.origin_key for record in records)
            picture = makers, _picture(records[0])
            # A crop of a composite may show none of its stock, so only the whole composite is known by its look.
            is_composite = all(each.is_stock and (each.is_edit or each.basis) for each in records)
            if picture in known or (is_composite and records[0].item):
                continue
            if packed := next(filter(None, map(self._look_of, records)), None):
                is_declared = any(record.basis == "own" for record in records)
                known[picture] = Known(packed, makers, is_composite, is_declared), records
        return Gallery(each for each, _ in known.values()), [records for _, records in known.values()]

    def _look_of(self, record: Record) -> str | None:
        """Formats 1 and 2 keep no look, so it is taken from the file, if that is still as recorded."""
        place = record.place(self._project.layout)
        if record.schema_version < 3 and is_at(self._project, record, place):
            with suppress(FileNotFoundError), self._project.read(*place) as file:
                return look.look_of(file)
        return record.look


def _picture(record: Record) -> object:
    """The same for all widths of a crop in format 2, of which one is enough to decode."""
    recipe = record.recipe or {}
    if record.schema_version < 3 and "width" in recipe:
        return record.derived_from, str(recipe | {"width": 0})
    return record.look or record.sha256
