"""Which pages use an item's files."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from provider_mcp.items.item import Item, file_of
from provider_mcp.items.runtime import Runtime
from provider_mcp.store.paths import Parts
from provider_mcp.workers.remote import Remote

if TYPE_CHECKING:
    from provider_mcp.site import usage
else:
    usage = Remote("provider_mcp.site.usage")


async def pages_by_file(runtime: Runtime, slug: str, files: Iterable[Parts]) -> dict[Parts, list[str]]:
    if not (paths := ["/".join(parts) for parts in files]):
        return {}
    users, _ = await runtime.workers.quick.run(usage.find_uses, runtime.settings.project_path(slug), paths)
    return {tuple(path.split("/")): pages for path, pages in users.items()}


async def pages_by_item(runtime: Runtime, slug: str, items: Sequence[tuple[str, Item]]) -> list[list[str]]:
    """For each name and item."""
    files = [[file_of(name, ending) for ending in item.digests] for name, item in items]
    users: Mapping[Parts, list[str]] = await pages_by_file(runtime, slug, (each for own in files for each in own))
    return [sorted({page for parts in own for page in users[parts]}) for own in files]
