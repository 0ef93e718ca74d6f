"""Carries provenance over to a file that was made from a recorded one."""

from provider_mcp.errors import Refusal
from provider_mcp.store import content
from provider_mcp.store.content import Digests
from provider_mcp.store.folder import Folder
from provider_mcp.store.installer import add_record, new_record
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

    origin = _digests(project, source)
    # A collage has a record for each piece of stock in it, and passes them all on.
    parents = _parents(project, source, origin)
    stored = [_inherit(project, edited, digests, parent, source, origin) for parent in parents]
    return stored[0]


def _inherit(
    project: Folder, edited: Parts, digests: Digests, parent: Record, source: Parts, origin: Digests | None
) -> Stored:
    for stored in records_of(project, digests):
        if stored.record.relative_path == "/".join(edited) and stored.record.stock == parent.stock:
            return stored
    recipe = {"tool": "site_record_edit", "source": "/".join(source)}
    derived_from = origin.blake3 if origin and origin.sha256 == parent.sha256 else parent.blake3
    if not derived_from:  # A parent in the old layout that is gone is known by its SHA-256 alone.
        recipe["sourceSha256"] = parent.sha256
    return add_record(project, new_record(parent, edited, digests, derived_from=derived_from, recipe=recipe))


def _digests(project: Folder, parts: Parts) -> Digests | None:
    try:
        with project.read(*parts) as file:
            return content.digests(file)
    except FileNotFoundError:
        return None


def _parents(project: Folder, source: Parts, origin: Digests | None) -> list[Record]:
    """By its bytes; failing that by its path, since it may have been edited in place or removed."""
    records = [stored.record for stored in records_of(project, origin)] if origin else []
    if not records:
        everything = (entry.record for entry in all_records(project) if isinstance(entry, Stored))
        records = [record for record in everything if record.relative_path == "/".join(source)]
        last = newest(records).sha256 if records else None
        records = [record for record in records if record.sha256 == last]
    if not records:
        raise Refusal(
            f"{show(source)} has no provenance record. source_path must be a file that these tools installed "
            "or recorded; the owner's own photos need no record."
        )
    return list({record.stock: record for record in records}.values())
