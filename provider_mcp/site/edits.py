"""Carries provenance over to a file that was made from a recorded one."""

from provider_mcp.errors import Refusal
from provider_mcp.store import content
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

    parent = _parent(project, source)
    for stored in records_of(project, digests):
        if stored.record.relative_path == "/".join(edited) and stored.record.stock == parent.stock:
            return stored
    digest = parent.blake3 or _blake3_if_intact(project, source, parent)
    recipe = {"tool": "site_record_edit", "source": "/".join(source)}
    if not digest:  # A parent in the old layout that is gone is known by its SHA-256 alone.
        recipe["sourceSha256"] = parent.sha256
    return add_record(project, new_record(parent, edited, digests, derived_from=digest, recipe=recipe))


def _digests(project: Folder, parts: Parts) -> content.Digests | None:
    try:
        with project.read(*parts) as file:
            return content.digests(file)
    except FileNotFoundError:
        return None


def _blake3_if_intact(project: Folder, source: Parts, parent: Record) -> str | None:
    digests = _digests(project, source)
    return digests.blake3 if digests and digests.sha256 == parent.sha256 else None


def _parent(project: Folder, source: Parts) -> Record:
    """By its bytes; failing that by its path, since it may have been edited in place or removed."""
    digests = _digests(project, source)
    records = [stored.record for stored in records_of(project, digests)] if digests else []
    if not records:
        everything = (entry.record for entry in all_records(project) if isinstance(entry, Stored))
        records = [record for record in everything if record.relative_path == "/".join(source)]
    if not records:
        raise Refusal(
            f"{show(source)} has no provenance record. source_path must be a file that these tools installed "
            "or recorded; the owner's own photos need no record."
        )
    return newest(records)
