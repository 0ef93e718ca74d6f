"""The one pipeline: find the original, settle the cut, render, and commit."""

import shutil
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from provider_mcp.core.concurrency import in_thread
from provider_mcp.core.errors import Refusal
from provider_mcp.items import first_release, originals, succession
from provider_mcp.items.backlog import Backlog
from provider_mcp.items.commit import Made, commit, survey
from provider_mcp.items.history import History
from provider_mcp.items.item import TOOL, Family, Item, family_of, file_of
from provider_mcp.items.originals import Original, Place, Source
from provider_mcp.items.request import Request, shaping_for
from provider_mcp.items.workshop import Workshop
from provider_mcp.media import plan
from provider_mcp.media.cut import Cut, Rendered
from provider_mcp.site import attribution
from provider_mcp.store import content
from provider_mcp.store.folder import open_project
from provider_mcp.store.installer import new_record
from provider_mcp.store.records import Origin, Recipe
from provider_mcp.store.staging import Staged
from provider_mcp.workers.remote import Remote

if TYPE_CHECKING:
    from provider_mcp.items import render
else:
    render = Remote("provider_mcp.items.render")


class Added(NamedTuple):
    item: Item
    outdated: tuple[str, ...] = ()  # Pages whose markup no longer fits it.
    former_credit: str = ""  # That the item it replaced had, and it has not.


@dataclass(frozen=True)
class _Order:
    """A request, with what it left out filled in."""

    request: Request
    identity: str
    family: Family  # Of the item that it may take the place of.
    cut: Cut
    sizes: str | None
    alt: str | None
    credit: str | None

    def is_met_by(self, item: Item) -> bool:
        return item.is_from(self.identity) and item.cut == self.cut and self.credit in (None, item.credit)

    def gives_way(self, history: History) -> Item | None:
        old = history.meant(self.family)
        if not old or not (self.request.replace or (old.family == self.family and history.is_live(old))):
            return None
        if not (self.request.replace or self.is_met_by(old)):
            raise Refusal(
                f"An item named {history.name} already exists and differs from this one. Add replace: true to "
                "change it, or choose another name."
            )
        history.refuse_changes_to(old)
        return old


async def add_in_turn(workshop: Workshop, backlog: Backlog[Added], slug: str, request: Request) -> Added:
    """Joins the same request if it is under way. Earlier work on this item, or on its source, goes first."""

    async def work() -> Added:
        async with backlog.turn((slug, request.source)):
            pass
        async with backlog.turn((slug, request.name)):
            return await _add(workshop, slug, request)

    return await backlog.join((slug, request.key), work)


async def _add(workshop: Workshop, slug: str, request: Request) -> Added:
    with open_project(workshop.settings.projects_root, slug) as project, ExitStack() as held:
        place = Place(workshop, slug, project, held)
        history = await in_thread(survey, project, request.name)
        source = await in_thread(originals.find, place, request, history)
        if earlier := _from_first_release(request, source, history):
            alt = await source.alt() if request.alt is None else request.alt
            return Added(earlier.model_copy(update={"alt": alt, "sizes": request.shaping.get("sizes") or None}))
        order = _order(request, source, history)
        old = order.gives_way(history)
        if old and old.original and order.is_met_by(old) and history.is_whole(old):
            words = {"alt": old.alt if order.alt is None else order.alt, "sizes": order.sizes}
            added, made = Added(old.model_copy(update=words)), None
        else:
            workshop.workers.warm(render.files)
            added, made = await _make(place, order, source, old)
        await in_thread(commit, project, request.name, added.item, made, order.gives_way)
        return added


def _from_first_release(request: Request, source: Source, history: History) -> Item | None:
    item = history.meant(family := family_of(source.kind, request.role))
    if not item or item.original or item.family != family or request.replace or request.credit is not None:
        return None
    if not (item.is_from(source.identity) and history.is_whole(item)):
        return None
    return first_release.repeated(item, item.cut if source.item and not request.shaping else request.cut)


def _order(request: Request, source: Source, history: History) -> _Order:
    """A replacement keeps its place's role and shape. The same picture also keeps its focus, alt and credit."""
    place = source.item if source.item in history.items else None
    if request.replace and not place:
        place = history.meant(family_of(source.kind, request.role))
    picture = source.item or (place if place and place.is_from(source.identity) else None)
    cut, sizes = shaping_for(request, source.kind, place, picture)
    alt, credit = request.alt, request.credit
    if picture and picture.original:
        alt, credit = picture.alt if alt is None else alt, picture.credit or None if credit is None else credit
    if credit is not None and (request.selection or (picture and picture.origins[0].is_stock)):
        raise _not_the_owners()
    family = place.family if place and request.replace else family_of(source.kind, cut.role)
    if not place and "sizes" not in request.shaping and (same := history.meant(family)) and same.family == family:
        sizes = same.sizes if history.is_live(same) else None
    return _Order(request, source.identity, family, cut, sizes, alt, credit)


def _not_the_owners() -> Refusal:
    return Refusal("credit applies to the owner's files only. This is stock, which keeps its own: leave credit out.")


async def _make(place: Place, order: _Order, source: Source, old: Item | None) -> tuple[Added, Made]:
    name, original = order.request.name, await source.original()
    origins = original.origins
    if order.credit is not None:
        if origins[0].is_stock:
            raise _not_the_owners()
        origins = [origins[0].model_copy(update={"attribution_text": order.credit})]
    is_video, workers = source.kind == "video", place.workshop.workers
    staged = [place.stage(file_of(name, "")[:-1]) for _ in range(2 if is_video else plan.MOST_FILES)]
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
    aliases, outdated = await succession.between(place, name, old, order.cut, rendered)

    def finish() -> tuple[Added, Made]:
        for alias, twin in aliases.items():
            files[alias.ending] = _copy(files[twin], place.stage(file_of(name, "")[:-1]))
        whole = replace(rendered, files=(*rendered.files, *aliases))
        made, digests = _recorded(name, original, origins, whole, files, looks)
        item = Item(
            original=original.parts[-1],
            stock=original.stock,
            origins=origins,
            cut=order.cut,
            alt=original.alt or _words_of(name) if order.alt is None else order.alt,
            sizes=order.sizes,
            rendered=rendered,
            aliases=tuple(aliases),
            digests=digests,
        )
        credits = {each.attribution_text for each in old.origins} if old else set()
        return Added(item, outdated, "; ".join(sorted(credits - {each.attribution_text for each in origins}))), made

    return await in_thread(finish)


def _copy(source: Staged, target: Staged) -> Staged:
    source.file.seek(0)
    shutil.copyfileobj(source.file, target.file)
    target.file.flush()
    return target


def _words_of(name: str) -> str:
    words = name.rpartition("/")[2].replace("-", " ").replace("_", " ")
    return words[:1].upper() + words[1:]


def _recorded(
    name: str,
    original: Original,
    origins: list[Origin],
    rendered: Rendered,
    files: dict[str, Staged],
    looks: dict[str, str | None],
) -> tuple[Made, dict[str, str]]:
    """A record of each file for each origin; and the files' digests."""
    records = [new_record(each, original.parts, original.digests, look=looks.get("")) for each in original.origins]
    digests = {ending: content.digests(staged.file) for ending, staged in files.items()}
    for file in rendered.files:
        form = {"mp4": "h264", "jpg": "jpeg"}.get(kind := file.ending.rpartition(".")[2], kind)
        recipe: Recipe = {"tool": TOOL, "item": name, "slot": file.slot, "format": form, "width": file.width}
        records += (
            new_record(
                origin,
                file_of(name, file.ending),
                digests[file.ending],
                width=file.width,
                height=file.height,
                derived_from=original.digests.blake3,
                recipe=recipe,
                trimmed_to_seconds=rendered.trimmed_to_seconds if file.slot == "video" else None,
                look=looks.get(file.ending),
            )
            for origin in origins
        )
    return Made(original, files, records), {ending: each.blake3 for ending, each in digests.items()}
