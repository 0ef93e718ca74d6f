"""What a new item means for the pages that were written for the one before it, also if that was removed."""

import math
from collections.abc import Iterable
from dataclasses import replace

from provider_mcp.items.item import Item, file_of
from provider_mcp.items.originals import Place
from provider_mcp.items.uses import pages_by_file
from provider_mcp.media.cut import Cut, Rendered, Rendition


async def aliases(place: Place, name: str, old: Item, cut: Cut, new: Rendered) -> dict[Rendition, str]:
    """Each with the ending of the file to copy.

    A picture of the same shape but another size has other widths. A name that pages use then lives on as a copy.
    """
    # 0.1.0 did not record whether a photo was a hero.
    if cut.format != old.cut.format or (old.original and cut.role != old.cut.role):
        return {}
    endings, copies = {file.ending for file in new.files}, {}
    for file in await _used(place, name, (file for file in old.files if file.ending not in endings)):
        if twins := [each for each in new.files if each.slot == file.slot and _same_shape(each, file)]:
            twin = next((each for each in twins if each.width >= file.width), twins[-1])
            copies[replace(twin, ending=file.ending)] = twin.ending
    return copies


async def outdated_pages(place: Place, name: str, old: Item, new: Item) -> tuple[str, ...]:
    now = {file.ending: file for file in new.files}
    unfit = (file for file in old.files if file.ending not in now or not _same_shape(file, now[file.ending]))
    return tuple(sorted({page for pages in (await _used(place, name, unfit)).values() for page in pages}))


def former_credit(old: Item, new: Item) -> str:
    before, now = ({origin.attribution_text for origin in item.origins} for item in (old, new))
    return "; ".join(sorted(before - now))


async def _used(place: Place, name: str, files: Iterable[Rendition]) -> dict[Rendition, list[str]]:
    """Those that pages use, with the pages."""
    paths = {file: file_of(name, file.ending) for file in files}
    users = await pages_by_file(place.runtime, place.slug, paths.values())
    return {file: users[parts] for file, parts in paths.items() if users[parts]}


def _same_shape(one: Rendition, other: Rendition) -> bool:
    return math.isclose(one.width * other.height, other.width * one.height, rel_tol=0.02)
