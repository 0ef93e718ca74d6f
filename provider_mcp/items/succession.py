"""What a replacement means for the pages that use the old item."""

import math
from dataclasses import replace

from provider_mcp.items.item import Item, file_of
from provider_mcp.items.originals import Place
from provider_mcp.items.uses import pages_by_file
from provider_mcp.media.cut import Cut, Rendered, Rendition


async def between(
    place: Place, name: str, old: Item | None, cut: Cut, new: Rendered
) -> tuple[dict[Rendition, str], tuple[str, ...]]:
    """The aliases to make, each with the ending of the file to copy; and the pages that need the new markup.

    A picture of the same shape but another size has other widths. A name that pages use then lives on as a copy.
    """
    if not old:
        return {}, ()
    before = (*old.rendered.files, *old.aliases)
    now = {file.ending: file for file in new.files}
    unfit = [file for file in before if file.ending not in now or not _same_shape(file, now[file.ending])]
    if not unfit:
        return {}, ()
    users = await pages_by_file(place.workshop, place.slug, [file_of(name, file.ending) for file in unfit])
    # 0.1.0 did not record whether a photo was a hero.
    same_use = cut.format == old.cut.format and (cut.role == old.cut.role or not old.original)
    aliases, outdated = {}, set()
    for file in unfit:
        pages = users[file_of(name, file.ending)]
        twins = [each for each in new.files if each.slot == file.slot and _same_shape(each, file)]
        if pages and twins and same_use and file.ending not in now:
            twin = next((each for each in twins if each.width >= file.width), twins[-1])
            aliases[replace(twin, ending=file.ending)] = twin.ending
        else:
            outdated.update(pages)
    return aliases, tuple(sorted(outdated))


def _same_shape(one: Rendition, other: Rendition) -> bool:
    return math.isclose(one.width * other.height, other.width * one.height, rel_tol=0.02)
