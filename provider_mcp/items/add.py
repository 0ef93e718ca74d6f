"""The one pipeline: find the original, settle the order, make the files, and commit."""

from contextlib import ExitStack
from typing import NamedTuple

from provider_mcp.core.concurrency import in_thread
from provider_mcp.items import first_release, originals, succession
from provider_mcp.items.commit import commit, survey
from provider_mcp.items.history import History
from provider_mcp.items.item import Item, family_of, name_in
from provider_mcp.items.jobs import Jobs
from provider_mcp.items.making import make
from provider_mcp.items.order import order_for
from provider_mcp.items.originals import Place, Source
from provider_mcp.items.request import Request
from provider_mcp.items.runtime import Runtime
from provider_mcp.store.project import open_project


class Added(NamedTuple):
    item: Item
    outdated: tuple[str, ...] = ()  # Pages whose markup no longer fits it.
    former_credit: str = ""  # That the item it replaced had, and it has not.
    unclaimed_credit: str = ""  # That its file names inside, while the item has none.


async def add_in_turn(runtime: Runtime, jobs: Jobs[Added], slug: str, request: Request) -> Added:
    """Joins the same request if it is under way."""

    async def work() -> Added:
        async with jobs.turn((slug, request.name), reads=(slug, name_in(request.source or request.name))):
            with open_project(runtime.settings.project_path(slug)) as project, ExitStack() as held:
                return await _add(Place(runtime, slug, project, held), request)

    return await jobs.join((slug, request.name, request.likely_family), request.key, work)


async def _add(place: Place, request: Request) -> Added:
    history = await in_thread(survey, place.project, request.name)
    source = await in_thread(originals.find, place, request, history)
    if item := _from_first_release(request, source, history):
        alt = await source.alt() if request.alt is None else request.alt
        return Added(item.model_copy(update={"alt": alt, "sizes": request.shaping.get("sizes") or None}))

    order = order_for(request, source, history)
    old, before = order.gives_way(history), history.of(order.family)
    if old and old.original and order.is_met_by(old) and history.is_whole(old):
        item, made = old, None
    else:
        item, made = await make(place, order, before)
    item = item.model_copy(update=order.words_for(item))

    if item == before and request.replace:  # A repeat: the first answer may never have been seen.
        before = history.replaced_by(item)
    outdated = await succession.outdated_pages(place, request.name, before, item) if before else ()
    await in_thread(commit, place.project, request.name, item, made, order.gives_way)
    former_credit = succession.former_credit(before, item) if before else ""
    return Added(item, outdated, former_credit, "" if item.origins[0].attribution_text else source.credit_inside)


def _from_first_release(request: Request, source: Source, history: History) -> Item | None:
    item = history.of(family_of(source.kind, request.role))
    if not item or item.original or request.replace or request.credit is not None:
        return None
    if not (item.is_from(source.identity) and history.is_whole(item)):
        return None
    return first_release.repeated(item, item.cut if source.item and not request.shaping else request.cut)
