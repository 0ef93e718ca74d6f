"""Provenance records: their format, and reading them. docs/provenance.md describes both layouts."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Annotated, Literal, NamedTuple, Self

from blake3 import blake3
from pydantic import ConfigDict, Field, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from provider_mcp.core.errors import Refusal, explain
from provider_mcp.core.models import Model
from provider_mcp.store import content
from provider_mcp.store.content import Digests
from provider_mcp.store.folder import Folder
from provider_mcp.store.layout import Layout
from provider_mcp.store.paths import Parts, show

RECORDS: Parts = (".neural-labs", "media")
ORIGINALS: Parts = (".neural-labs", "originals")
ADD_TOOL, EDIT_TOOL = "site_add_media", "site_record_edit"
OWNER = "owner"  # In place of a provider.
SCHEMA_VERSION: Literal[3] = 3
MAX_RECORD_BYTES = 64 * 1024
MAX_RECORDS = 50_000
MERGE_CONFLICT = re.compile(b"^<{7} ", re.MULTILINE)
ITEM_ENDING = re.compile(r"(-\d+\.(webp|jpg)|-poster\.webp|\.mp4)$")  # Of a rendition in format 2.

Medium = Literal["photo", "video"]
Digest = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
WebUrl = Annotated[str, Field(pattern=r"^https?://[^\p{Cc}]+$", max_length=600)]
Recipe = dict[str, str | int | list[float]]


class Named(Model):
    name: str
    url: WebUrl | None = None


class Origin(Model):
    """Where media came from, and whom to credit. Renditions and edits inherit it."""

    model_config = ConfigDict(extra="ignore")

    provider: str
    kind: Literal["photo", "video", "image"]
    media_id: int | str
    query: str = ""
    page_url: WebUrl | None = None
    source_url: str | None = None
    creator: Named | None = None
    attribution_text: str  # For an owner's file: the words to credit it with, or none.
    license: Named | None = None
    # How the origin is known: by look, by a recorded edit, or by the owner's word. None for a download.
    basis: Literal["look", "edit", "own"] | None = None

    @model_validator(mode="after")
    def _stock_is_creditable(self) -> Self:
        for name in ("page_url", "source_url", "creator"):
            if self.is_stock and getattr(self, name) is None:
                raise ValueError(f"{to_camel(name)} is required")
        return self

    @property
    def is_stock(self) -> bool:
        return self.provider != OWNER

    @property
    def origin_key(self) -> str:
        """The same for every file made from the same stock, or from the same picture of the owner's."""
        return stock_key(self.provider, self.kind, self.media_id)

    @property
    def origin(self) -> Origin:
        """A copy without the further fields that a record has."""
        return Origin(**{name: getattr(self, name) for name in Origin.model_fields})

    @property
    def noun(self) -> str:
        return "Video" if self.kind == "video" else "Photo"


def stock_key(provider: str, kind: str, media_id: int | str) -> str:
    return f"{provider.lower()} {'video' if kind == 'video' else 'photo'} {media_id}"


class Record(Origin):
    schema_version: Literal[1, 2, 3]
    relative_path: str
    bytes: int
    blake3: Digest | None = None
    sha256: Digest
    media_type: str
    width: int | None = None
    height: int | None = None
    downloaded_at: str
    derived_from: Digest | None = None
    recipe: Recipe | None = None
    trimmed_to_seconds: float | None = None
    look: str | None = None  # A resized, converted or cropped copy is known by this.

    @property
    def digests(self) -> Digests:
        return Digests(self.bytes, self.blake3 or "", self.sha256)

    @property
    def first_place(self) -> Parts:
        return tuple(self.relative_path.split("/"))

    @property
    def is_original(self) -> bool:
        return self.first_place[: len(ORIGINALS)] == ORIGINALS

    @property
    def is_edit(self) -> bool:
        return (self.recipe or {}).get("tool") == EDIT_TOOL

    @property
    def item(self) -> str | None:
        """The name of the item that this is a file of. Format 2 has it only in the file's name."""
        recipe = self.recipe or {}
        if recipe.get("tool") != ADD_TOOL or self.is_original:
            return None
        return str(recipe.get("item") or ITEM_ENDING.sub("", self.relative_path).removeprefix("site/assets/"))

    def place(self, layout: Layout) -> Parts:
        """Where its file belongs now. The files of an item move with the project's assets folder."""
        return (*layout.assets, *self.first_place[-1 - self.item.count("/") :]) if self.item else self.first_place

    @property
    def parts(self) -> Parts:
        """Where the record is kept. Its id leaves out the time, so that a retry finds an earlier try's."""
        if self.schema_version == 1:
            return (*RECORDS, f"{self.sha256}.json")
        identity = {"relative_path", "provider", "kind", "media_id", "source_url", "derived_from", "recipe"}
        identity |= {"basis"} if self.basis else set()
        record_id = blake3(self.model_dump_json(include=identity).encode()).hexdigest(8)
        return (*RECORDS, str(self.blake3), f"{record_id}.json")


class Stored(NamedTuple):
    parts: Parts
    record: Record


class Damaged(NamedTuple):
    parts: Parts
    problem: str
    fix: str = "Restore it from a backup, or delete it and its file and add the media again."

    def refusal(self) -> Refusal:
        return Refusal(f"The record {show(self.parts)} is unusable: {self.problem}. {self.fix}")


def not_overruled(records: Sequence[Record]) -> list[Record]:
    """Leaves out those that take a picture for stock although it was later declared to be the owner's."""
    declared = {record.media_id for record in records if record.basis == "own"}
    return [
        each
        for each in records
        if each.is_edit or not each.is_stock or declared.isdisjoint((each.blake3, each.derived_from))
    ]


def stock_origins(records: Iterable[Record]) -> list[Origin]:
    """One for each piece of stock, for a new item to inherit."""
    origins = {
        each.origin_key: each.origin.model_copy(update={"basis": "edit"}) if each.is_edit else each.origin
        for each in records
        if each.is_stock
    }
    return [origins[key] for key in sorted(origins)]


def is_at(project: Folder, record: Record, place: Parts) -> bool:
    """Whether the file at `place` still has the record's bytes."""
    with suppress(OSError, Refusal, ValueError), project.read(*place) as file:
        return os.fstat(file.fileno()).st_size == record.bytes and content.digests(file).sha256 == record.sha256
    return False


def read_record(folder: Folder, name: str) -> Stored | Damaged:
    """A failing disk raises: it says nothing about the record, which nobody must then be told to delete."""
    parts = (*folder.parts, name)
    try:
        with folder.read(name) as file:
            raw = file.read(MAX_RECORD_BYTES + 1)
        if len(raw) > MAX_RECORD_BYTES:
            return Damaged(parts, "it is far too large")
        record = Record.model_validate_json(raw.decode("utf-8-sig"))
    except ValidationError as error:
        if MERGE_CONFLICT.search(raw):
            return Damaged(parts, "it has a merge conflict", "Keep either side, with git checkout --ours.")
        if version := _later_version(raw):
            problem = f"a later release wrote it, with schemaVersion {version}"
            return Damaged(parts, problem, "Keep it, and tell the operator to upgrade Neural Labs Tools.")
        return Damaged(parts, explain(error, most=2))
    except PermissionError:
        return _locked_away(parts)
    except Refusal, UnicodeDecodeError:
        return Damaged(parts, "it is not a UTF-8 file")
    address = parts[len(RECORDS)].removesuffix(".json")
    if address != (record.sha256 if len(parts) == len(RECORDS) + 1 else record.blake3):
        return Damaged(parts, "its digest is not the one that it is filed under")
    return Stored(parts, record)


def _later_version(raw: bytes) -> int | None:
    with suppress(ValueError, RecursionError, TypeError, KeyError):
        version = json.loads(raw)["schemaVersion"]
        if isinstance(version, int) and SCHEMA_VERSION < version < 10**6:
            return version
    return None


def _locked_away(parts: Parts) -> Damaged:
    return Damaged(parts, "this server's user may not read it", "Make it readable with chmod.")


def all_records(project: Folder) -> Iterator[Stored | Damaged]:
    try:
        media = project.descend(RECORDS)
    except FileNotFoundError:
        return
    except Refusal:
        yield Damaged(RECORDS, "it is not a real folder")
        return
    with media:
        found = (record for name in _names(media) for record in _filed_as(media, name))
        for count, record in enumerate(found, start=1):
            _check_count(count)
            yield record


def sound_records(project: Folder) -> Iterator[Record]:
    return (found.record for found in all_records(project) if isinstance(found, Stored))


def records_of(project: Folder, digests: Digests | str) -> tuple[list[Stored], list[Damaged]]:
    """The records of these bytes, in either layout. A BLAKE3 alone finds none of format 1."""
    names = [digests] if isinstance(digests, str) else [digests.blake3, f"{digests.sha256}.json"]
    found: list[Stored | Damaged] = []
    with suppress(FileNotFoundError), project.descend(RECORDS) as media:
        found = [each for name in names for each in _filed_as(media, name)]
    return [each for each in found if isinstance(each, Stored)], [each for each in found if isinstance(each, Damaged)]


def usable_records(project: Folder, digests: Digests | str) -> list[Record]:
    """All of them or a refusal, since to pass on only some would lose a credit."""
    sound, damaged = records_of(project, digests)
    if damaged:
        raise damaged[0].refusal()
    return not_overruled([stored.record for stored in sound])


def _filed_as(media: Folder, name: str) -> Iterator[Stored | Damaged]:
    """What one name in the records' folder holds: a digest's records, or one record in the old layout."""
    if not re.fullmatch("[0-9a-f]{64}", name):
        yield from _read_all(media, [name])
        return
    try:
        folder = media.child(name)
    except FileNotFoundError:
        return
    except PermissionError:
        yield _locked_away((*RECORDS, name))
    except Refusal:
        yield Damaged((*RECORDS, name), "it is not a real folder")
    else:
        with folder:
            yield from _read_all(folder, _names(folder))


def _read_all(folder: Folder, names: list[str]) -> Iterator[Stored | Damaged]:
    for name in filter(_is_record_name, names):
        with suppress(FileNotFoundError):  # A failed install takes its record back.
            yield read_record(folder, name)


def _names(folder: Folder) -> list[str]:
    entries = folder.entries(MAX_RECORDS + 1)
    _check_count(len(entries))
    return [entry.name for entry in entries]


def _check_count(count: int) -> None:
    if count > MAX_RECORDS:
        raise Refusal(f"The project is over the limit of {MAX_RECORDS:,} provenance records. Split it.")


def _is_record_name(name: str) -> bool:
    # Archives made on a Mac put a "._" twin beside every file.
    return name.endswith(".json") and not name.startswith(".")
