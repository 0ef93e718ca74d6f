"""Turns an order into staged files and their records. Nothing of it is in the project yet."""

import shutil
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from provider_mcp.core.concurrency import in_thread
from provider_mcp.items import succession
from provider_mcp.items.commit import Made
from provider_mcp.items.item import TOOL, Item, file_of, words_of
from provider_mcp.items.order import Order
from provider_mcp.items.originals import Original, Place
from provider_mcp.media import plan
from provider_mcp.site import attribution
from provider_mcp.store import content
from provider_mcp.store.content import Digests
from provider_mcp.store.installer import new_record
from provider_mcp.store.records import Record
from provider_mcp.store.staging import Staged
from provider_mcp.workers.remote import Remote

if TYPE_CHECKING:
    from provider_mcp.items import render
else:
    render = Remote("provider_mcp.items.render")

_FORMATS = {"mp4": "h264", "jpg": "jpeg"}  # Where a recipe's word is not the extension.


async def make(place: Place, order: Order, before: Item | None) -> tuple[Item, Made]:
    """`before` is what the pages may still be written for."""
    name, is_video, workers = order.request.name, order.source.kind == "video", place.runtime.workers
    folder = file_of(name, "")[:-1]
    workers.warm(render.files)
    original = await order.source.original()
    origins = order.credited(original.origins)
    staged = [place.stage(folder) for _ in range(2 if is_video else plan.MOST_FILES)]
    rendered, looks = await (workers.videos if is_video else workers.photos).run(
        render.files,
        original.file,
        [each.file for each in staged],
        is_video,
        order.cut,
        "; ".join(origin.attribution_text for origin in origins),
        attribution.xmp(origins[0]),
        origins[0].is_stock,
    )
    files = {file.ending: each for file, each in zip(rendered.files, staged, strict=False)}
    aliases = await succession.aliases(place, name, before, order.cut, rendered) if before else {}
    for alias, twin in aliases.items():
        files[alias.ending] = await in_thread(_copy, files[twin], place.stage(folder))
    digests = await in_thread(lambda: {ending: content.digests(each.file) for ending, each in files.items()})
    item = Item(
        original=original.parts[-1],
        stock=original.stock,
        origins=origins,
        cut=order.cut,
        alt=original.alt or words_of(name),
        rendered=rendered,
        aliases=tuple(aliases),
        digests={ending: each.blake3 for ending, each in digests.items()},
    )
    return item, Made(original, files, list(_records(name, item, original, digests, looks)))


def _copy(source: Staged, target: Staged) -> Staged:
    source.file.seek(0)
    shutil.copyfileobj(source.file, target.file)
    target.file.flush()
    return target


def _records(
    name: str, item: Item, original: Original, digests: Mapping[str, Digests], looks: Mapping[str, str | None]
) -> Iterator[Record]:
    """One of the original and of each file, for each origin."""
    for origin in original.origins:
        yield new_record(origin, original.parts, original.digests, look=looks.get(""))
    for file in item.files:
        extension = file.ending.rpartition(".")[2]
        form = _FORMATS.get(extension, extension)
        for origin in item.origins:
            yield new_record(
                origin,
                file_of(name, file.ending),
                digests[file.ending],
                width=file.width,
                height=file.height,
                derived_from=original.digests.blake3,
                recipe={"tool": TOOL, "item": name, "slot": file.slot, "format": form, "width": file.width},
                trimmed_to_seconds=item.rendered.trimmed_to_seconds if file.slot == "video" else None,
                look=looks.get(file.ending),
            )
