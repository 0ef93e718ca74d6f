"""Settles which pictures already have an item, and names the items that the others need."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from provider_mcp.core.text import clean
from provider_mcp.media.cut import Format
from provider_mcp.pages.adoption.plan import CUT, Need, NewItem, Plan, Reason, Replacement, Scan
from provider_mcp.pages.catalog import Catalog, KnownItem
from provider_mcp.pages.files import stat_of
from provider_mcp.store import content
from provider_mcp.store.paths import Parts
from provider_mcp.store.project import Project
from provider_mcp.store.records import Damaged, Stored, all_records

_MOST_NAME_BYTES, _MOST_ALT_CHARACTERS = 60, 300
_ENDING = re.compile(r"-\d+\.\w+$")


def plan_items(project: Project, catalog: Catalog, scan: Scan, needs: dict[Parts, list[Need]]) -> None:
    plan = scan.plan
    copies: dict[str, list[Parts]] = {}
    for parts in sorted(needs):
        with suppress(FileNotFoundError), project.read(*parts) as file:
            copies.setdefault(content.fast_digest(file), []).append(parts)
    existing, taken = _uncropped_items(catalog), _taken_names(project, catalog)
    for digest, files in copies.items():
        asked = [need for parts in files for need in needs[parts]]
        kind: Format = "webp" if any(need.needs_webp for need in asked) else "avif"
        key = f"{digest}.{kind}"
        item = existing.get(key)
        replacement = item and _replacement(project, plan, item)
        if replacement and replacement.is_lighter_than(plan.pictures[files[0]]):
            plan.replacements |= dict.fromkeys(files, replacement)
        elif replacement:
            scan.leave(files, Reason.NOT_LIGHTER)
        else:
            free_names = (each for each in _names(files[0][len(plan.layout.site) :], digest) if each not in taken)
            name = item.name if item else next(free_names)
            taken.add(name)
            alt = clean(next((need.alt for need in asked if need.alt), ""), _MOST_ALT_CHARACTERS)
            scan.new_items.append(NewItem(files, name, alt, kind, key))
    scan.has_stock = bool(scan.new_items) and any(map(_may_be_stock, all_records(project)))


def _may_be_stock(entry: Stored | Damaged) -> bool:
    return isinstance(entry, Damaged) or entry.record.is_stock


def _uncropped_items(catalog: Catalog) -> dict[str, KnownItem]:
    """By their digest and format, as in `NewItem.key`. One that is not removed goes before one that is."""
    items = sorted(dict.fromkeys(catalog.owners.values()), key=lambda item: not item.is_removed)
    return {
        f"{item.present.original_digest}.{item.present.cut.format or 'avif'}": item
        for item in items
        if item.shape == "picture" and replace(item.present.cut, focus=CUT.focus, format=None) == CUT
    }


def _replacement(project: Project, plan: Plan, item: KnownItem) -> Replacement | None:
    """None if it lacks a file, as it does after a removal or a kill. Adding it again then brings the file back."""
    stats = {file.ending: stat_of(project, item.file(file.ending)) for file in item.present.rendered.files}
    byte_counts = {ending: stat.st_size for ending, stat in stats.items() if stat}
    return Replacement.of(plan, item.name, item.present, byte_counts) if all(stats.values()) else None


def _taken_names(project: Project, catalog: Catalog) -> set[str]:
    """A file such as hero-480.webp in the assets folder takes the name hero, whoever made it."""
    taken = {"", *(item.name.casefold() for item in catalog.owners.values())}
    with suppress(FileNotFoundError), project.descend(project.layout.assets) as assets:
        taken.update(_ENDING.sub("", entry.name).casefold() for entry in assets.entries())
    return taken


def _names(in_site: Parts, digest: str) -> Iterator[str]:
    """The best first: team/Ana B.jpg gives ana-b, then team-ana-b, then team-ana-b-3fa9c1."""
    stem = _plain(in_site[-1].rpartition(".")[0])
    with_folder = _plain(" ".join((*in_site[-2:-1], stem)))
    if not stem.isdigit():
        yield stem
    yield with_folder
    for length in range(6, len(digest)):
        yield f"{with_folder}-{digest[:length]}".lstrip("-")


def _plain(text: str) -> str:
    signs = unicodedata.normalize("NFC", text.casefold())
    words = "".join(sign if unicodedata.category(sign)[0] in "LNM" else " " for sign in signs).split()
    return "-".join(words).encode()[:_MOST_NAME_BYTES].decode(errors="ignore").rstrip("-")
