"""Carries provenance over to a file that was made from a recorded one."""

from provider_mcp.core.errors import Refusal
from provider_mcp.store import content
from provider_mcp.store.content import Digests
from provider_mcp.store.folder import Folder
from provider_mcp.store.installer import Same, add_records, new_record
from provider_mcp.store.paths import Parts, show
from provider_mcp.store.records import Record, Stored, all_records, newest, records_of


def record_edit(project: Folder, edited: Parts, source: Parts) -> Stored:
    expected = content.MEDIA_TYPES.get(content.extension(edited[-1]))
    if not expected:
        raise Refusal(f"relative_path must end in one of {', '.join(content.MEDIA_TYPES)}.")
    try:
        with project.read(*edited) as file:
            digests, found = content.digests(file), content.sniff(file)
    except FileNotFoundError:
        raise Refusal(f"{show(edited)} does not exist. Make the edited file first, then record it.") from None
    if found != expected:
        raise Refusal(f"{show(edited)} holds {found}, not {expected}. Give it the matching extension.")

    in_place = source == edited
    origin = digests if in_place else _digests(project, source)
    # A collage has a record for each piece of stock in it, and passes them all on.
    parents = {record.stock: record for record in _parents(project, source, origin, in_place)}
    wanted = [_inherit(edited, digests, parents[stock], source, origin) for stock in sorted(parents)]
    return add_records(project, wanted)[0]


def _inherit(
    edited: Parts, digests: Digests, parent: Record, source: Parts, origin: Digests | None
) -> tuple[Record, Same]:
    recipe = {"tool": "site_record_edit", "source": "/".join(source)}
    derived_from = origin.blake3 if origin and origin.sha256 == parent.sha256 else parent.blake3
    if not derived_from:  # A parent in the old layout that is gone is known by its SHA-256 alone.
        recipe["sourceSha256"] = parent.sha256
    record = new_record(parent, edited, digests, derived_from=derived_from, recipe=recipe)
    return record, lambda earlier: earlier.stock == parent.stock


def _digests(project: Folder, parts: Parts) -> Digests | None:
    try:
        with project.read(*parts) as file:
            return content.digests(file)
    except FileNotFoundError:
        return None


def _parents(project: Folder, source: Parts, origin: Digests | None, in_place: bool) -> list[Record]:
    """By its bytes; failing that by its path, since it may have been edited in place or removed."""
    records = _usable_records(project, origin) if origin else []
    if records and not in_place:
        return records
    at_path = [
        entry.record
        for entry in all_records(project)
        if isinstance(entry, Stored) and entry.record.relative_path == "/".join(source)
    ]
    if records:
        # A run that was killed may have passed on only some of the records of the bytes that were here before.
        before = [record.derived_from or (record.recipe or {}).get("sourceSha256") for record in records]
        return [record for record in at_path if (record.blake3 or record.sha256) in before] + records
    if not at_path:
        raise Refusal(
            f"{show(source)} has no provenance record. source_path must be a file that these tools installed "
            "or recorded; the owner's own photos need no record."
        )
    last = newest(at_path)
    return _usable_records(project, Digests(last.bytes, last.blake3 or "", last.sha256))


def _usable_records(project: Folder, digests: Digests) -> list[Record]:
    """All or a refusal, since to pass on only some would lose a credit."""
    sound, damaged = records_of(project, digests)
    if damaged:
        raise damaged[0].refusal()
    return [stored.record for stored in sound]
