"""Checks a site before it is published. docs/audit.md describes each finding."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from provider_mcp.core.errors import Refusal
from provider_mcp.core.models import Model, Result
from provider_mcp.core.text import clean, megabytes
from provider_mcp.media.plan import VIDEO_BYTES
from provider_mcp.site import attribution
from provider_mcp.site.credits import GivenCredits
from provider_mcp.site.inventory import File, Inventory
from provider_mcp.store import content, paths
from provider_mcp.store.folder import Folder, open_project, open_root
from provider_mcp.store.records import Record, Stored, all_records

Severity = Literal["error", "warning", "note"]
SEVERITIES: dict[str, Severity] = {
    "leaked_key": "error",
    "missing_credit": "error",
    "modified": "error",
    "broken_reference": "error",
    "hotlink": "error",
    "wrong_type": "error",
    "bad_record": "error",
    "unused": "warning",
    "oversized": "warning",
    "missing_alt": "warning",
    "used_elsewhere": "warning",
    "untracked": "note",
}
IMAGE_BYTES = 1024 * 1024
_PEXELS_MEDIA = re.compile(r"(images|videos|static-videos)\.pexels\.com/")
_GOOGLE_PHOTO = re.compile(
    r"lh\d\.googleusercontent\.com/(place-photos|places|p|gps-[\w-]+|grass-cs|geougc[\w-]*)/"
    r"|places\.googleapis\.com/.*/media|maps\.googleapis\.com/maps/api/place/(js/)?photo"
)
_PASTE = "Paste the output of site_media_credits into a page."


class Finding(Model):
    code: str
    severity: Severity
    path: str
    fix: str


class Audit(Result):
    listing = "findings"
    how_to_get_the_rest = "Errors come first: fix these and audit again."

    ok: bool
    findings: list[Finding]

    def report(self) -> str:
        """For a person at a terminal."""
        counts = Counter(finding.severity for finding in self.findings)
        totals = ", ".join(f"{count} {severity}{'s' * (count > 1)}" for severity, count in counts.items())
        lines = [f"{each.severity}: {each.code}: {each.path}\n    {each.fix}" for each in self.findings]
        return "\n".join([*lines, f"Audit {'passed' if self.ok else 'failed'}: {totals or 'no findings'}."])


Found = Iterator[tuple[str, str, str]]  # Code, path, fix.


def audit(*, root: Path, slug: str, keys: Iterable[str]) -> Audit:
    with open_project(root, slug) as project:
        site = Inventory(project, keys)
    found = {*_credits(site), *_references(site), *_records(site), *_elsewhere(site, root, slug)}
    found.update(finding for file in site.files.values() for finding in _file(file))
    order = list(SEVERITIES)
    findings = [
        Finding(code=code, severity=SEVERITIES[code], path=clean(path, 300), fix=clean(fix, 500))
        for code, path, fix in sorted(found, key=lambda finding: (order.index(finding[0]), finding))
    ]
    return Audit(ok=all(finding.severity != "error" for finding in findings), findings=findings)


def _credits(site: Inventory) -> Found:
    given = GivenCredits(site)
    for file, record in site.used_stock().values():
        if not given.names(record):
            yield (
                "missing_credit",
                file.path,
                f"No page has a linked credit for {attribution.creator_name(record)}. {_PASTE}",
            )
        elif not given.links_to_pexels:
            yield "missing_credit", file.path, f"No page links to Pexels. {_PASTE}"


def _references(site: Inventory) -> Found:
    for page, written, path in site.broken:
        names = path.split("/", paths.MAX_DEPTH * 4)
        if any("/".join(names[: length + 1]) in site.symlinks for length in range(len(names))):
            fix = "leads through a symlink, which is not followed. Put the real file there."
        else:
            fix = "does not exist. Add the file, or correct the URL."
        yield "broken_reference", page.path, f"{clean(written)} {fix}"
    for page, url in site.outward:
        address = f"{url.hostname}{url.path[:1000]}"
        if _PEXELS_MEDIA.match(address):
            yield "hotlink", page.path, f"Replace {clean(address, 120)} with a copy from site_add_media."
        elif _GOOGLE_PHOTO.match(address.lower()):
            fix = "a Google photo URL expires and may not be stored. Use the owner's photos or stock."
            yield "hotlink", page.path, f"Remove {clean(address, 60)}: {fix}"


def _records(site: Inventory) -> Found:
    for parts, problem, fix in site.damaged:
        yield "bad_record", "/".join(parts), f"The record is unusable: {problem}. {fix}"
    for path in site.symlinks:
        yield ("untracked", path, "A symlink is not followed, so its target was not checked. Put the real file there.")


def _file(file: File) -> Found:
    if file.has_key:
        yield ("leaked_key", file.path, "Remove the API key from this file, and tell the operator to replace the key.")
    if file.document:
        for source in file.document.without_alt:
            yield ("missing_alt", file.path, f'Give the <img> of {clean(source, 120)} an alt (alt="" if decorative).')
    if file.modified:
        yield (
            "modified",
            file.path,
            "The file changed after it was recorded. If it is an edit, call site_record_edit with this path as "
            "both paths; if it is another picture, rename it.",
        )
    if file.records and not file.used:
        yield "unused", file.path, "No page uses it. Use it or delete it."
    if file.media_type:
        expected = content.MEDIA_TYPES[content.extension(file.path)]
        if file.media_type != expected:
            yield (
                "wrong_type",
                file.path,
                f"It holds {file.media_type}, not {expected}. Convert, rename or replace it.",
            )
        if not file.records:
            yield (
                "untracked",
                file.path,
                "Fine if it is the owner's. If it was made from stock, call site_record_edit.",
            )
        limit = VIDEO_BYTES if expected.startswith("video") else IMAGE_BYTES
        if file.size > limit and not any(map(_is_rendition, file.records)):
            fix = "Use site_add_media for stock; scale other files down."
            yield "oversized", file.path, f"It is {megabytes(file.size)}, over {megabytes(limit)}. {fix}"


def _is_rendition(record: Record) -> bool:
    return bool(record.recipe and record.recipe.get("tool") == "site_add_media")


def _elsewhere(site: Inventory, root: Path, slug: str) -> Found:
    ours: dict[str, str] = {}
    for file in site.files.values():
        for record in file.records:
            ours.setdefault(record.stock, file.path)
    if not ours:
        return
    sharing: dict[str, list[str]] = {}
    with open_root(root) as projects:
        for name in (entry.name for entry in projects.entries() if entry.name != slug and paths.is_slug(entry.name)):
            # Another project's faults are not this one's.
            with suppress(OSError, Refusal), Folder(projects.child(name).fd) as other:
                for stock in _shared(other, ours.keys()):
                    sharing.setdefault(stock, []).append(name)
    for stock, others in sharing.items():
        where = ", ".join(others[:3]) + (f" and {len(others) - 3} more" if len(others) > 3 else "")
        yield ("used_elsewhere", ours[stock], f"The same stock is in {where}. Pick another if the sites should differ.")


def _shared(other: Folder, wanted: Iterable[str]) -> set[str]:
    shared = set()
    for entry in all_records(other):
        if isinstance(entry, Stored) and (stock := entry.record.stock) in wanted and stock not in shared:
            # A record outlives its file, and a killed install leaves one that never had any.
            record = entry.record
            with suppress(OSError, Refusal), other.read(*paths.split(record.relative_path, paths.SITE, "")) as file:
                if os.fstat(file.fileno()).st_size == record.bytes and content.digests(file).sha256 == record.sha256:
                    shared.add(stock)
    return shared
